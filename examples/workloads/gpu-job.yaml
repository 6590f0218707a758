# Two pods with one GPU each, of any model that their queue may use. Runs under
# examples/queues/gpus.yaml, which keeps root.serving off the H100s.
apiVersion: batch/v1
kind: Job
metadata:
  name: embed
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      labels:
        berthline/queue: root.serving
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
            limits: {nvidia.com/gpu: 1}
