# Two teams share H100s and L4s in racks. docs/tasks/gpus.md builds this file step by step.
partitions:
  - name: default
    flavors: # A node has the first flavor whose labels it matches.
      - name: h100
        nodelabels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
      - name: l4
        nodelabels: {nvidia.com/gpu.product: NVIDIA-L4}
    topology: [topology.kubernetes.io/zone, example.com/rack] # Widest first.
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: research
            resources:
              guaranteed: {nvidia.com/gpu@h100: 16}
              max: {nvidia.com/gpu: 40, nvidia.com/gpu@h100: 32}
          - name: serving
            resources:
              guaranteed: {nvidia.com/gpu@l4: 4}
              max: {nvidia.com/gpu@h100: 0}
