# Three nodes as `kubectl get nodes -o yaml` prints them, without the fields that are not read.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-1
      labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    status:
      allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-2
      labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    status:
      allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-3
      labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    status:
      allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
