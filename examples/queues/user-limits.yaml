# Staff and interns share one queue. No one user can fill it, and interns share a small pool.
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.notebooks
    queues:
      - name: root
        queues:
          - name: notebooks
            submitacl: " staff,interns" # The leading space makes these groups.
            resources:
              max: {vcore: 40, memory: 160Gi}
            limits:
              - limit: nightly reports
                users: [reports]
                maxresources: {vcore: 16, memory: 64Gi}
              - limit: each other user
                users: ["*"]
                maxresources: {vcore: 4, memory: 16Gi}
                maxapplications: 3
              - limit: all interns together
                groups: [interns]
                maxresources: {vcore: 6}
