# One pod that needs an L4. Runs under examples/queues/gpus.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: evaluate
spec:
  template:
    metadata:
      labels:
        berthline/queue: root.research
    spec:
      schedulerName: berthline
      restartPolicy: Never
      nodeSelector:
        nvidia.com/gpu.product: NVIDIA-L4
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: worker
          image: busybox
          command: [sleep, "60"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {nvidia.com/gpu: 1}
