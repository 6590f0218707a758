# Serving goes first and is never a victim. Inside batch, a higher PriorityClass displaces a
# lower one. The sandbox's priorities count only among its own pods.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: serving
            resources:
              guaranteed: {vcore: 12, memory: 48Gi}
            properties:
              priority.offset: "1000"
              preemption.policy: disabled
          - name: batch
            properties:
              preemption.withinqueue: priority
              reservation.delay: 2m
          - name: sandbox
            resources:
              max: {vcore: 7500m, memory: 30Gi}
            properties:
              priority.policy: fence
              priority.offset: "-100"
