# Two teams share a cluster. Each may borrow what the other leaves idle, and takes its own
# guarantee back by preemption. A pod chooses with the label berthline/queue: root.research.
partitions:
  - name: default
    preemption:
      enabled: true
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: research
            resources:
              guaranteed: {vcore: 24, memory: 96Gi, nvidia.com/gpu: 4}
              max: {vcore: 64, memory: 256Gi, nvidia.com/gpu: 8}
            properties:
              preemption.delay: 15s
              preemption.minruntime: 5m
          - name: analytics
            resources:
              guaranteed: {vcore: 16, memory: 64Gi}
              max: {vcore: 48, memory: 192Gi, nvidia.com/gpu: 0}
            properties:
              application.sort.policy: fair
          # Takes pods that name no queue, or one that does not exist.
          - name: default
            resources:
              max: {vcore: 4, memory: 16Gi}
