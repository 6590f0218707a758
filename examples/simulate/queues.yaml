# The queues of trace.csv. docs/tasks/capacity-planning.md replays it.
partitions:
  - name: default
    flavors:
      - name: h100
        nodelabels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: research
          - name: product
