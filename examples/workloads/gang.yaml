# Four workers that start together or not at all. Runs under examples/queues/teams.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  parallelism: 4
  completions: 4
  completionMode: Indexed
  template:
    metadata:
      labels:
        berthline/queue: root.research
      annotations:
        berthline/gang-size: all
    spec:
      schedulerName: berthline
      restartPolicy: Never
      activeDeadlineSeconds: 600 # Here it runs from the pod's start, not from the Job's creation.
      containers:
        - name: worker
          image: busybox
          command: [sleep, "60"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
