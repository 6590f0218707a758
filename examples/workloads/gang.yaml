# Four workers that start together or not at all. Runs under examples/queues/teams.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  parallelism: 4
  completions: 4
  template:
    metadata:
      labels:
        berthline/queue: root.research
      annotations:
        berthline/gang-size: "4"
    spec:
      schedulerName: berthline
      restartPolicy: Never
      containers:
        - name: worker
          image: busybox
          command: [sleep, "60"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
