# Each namespace gets a queue of its own, made on first use from the template.
# A pod may instead name root.shared.
partitions:
  - name: default
    nodesortpolicy:
      type: binpacking
    placementrules:
      - name: provided
      - name: tag
        value: namespace
        create: true
        parent:
          name: fixed
          value: root.namespaces
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: shared
            resources:
              max: {vcore: 16, memory: 64Gi}
          - name: namespaces
            parent: true
            resources:
              max: {vcore: 100, memory: 400Gi}
            childtemplate:
              maxapplications: 10
              resources:
                max: {vcore: 8, memory: 32Gi}
