# Two workers with eight GPUs each, which start together in one rack or wait.
# Runs under examples/queues/gpus.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: finetune
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata:
      labels:
        berthline/queue: root.research
      annotations:
        berthline/gang-size: all
        berthline/topology-required: example.com/rack
    spec:
      schedulerName: berthline
      restartPolicy: Never
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: worker
          image: busybox
          command: [sleep, "60"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {nvidia.com/gpu: 8}
