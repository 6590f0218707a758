# Six pods, each of which starts when there is quota for it. Runs under examples/queues/teams.yaml,
# where four of them fit root.default at a time.
apiVersion: batch/v1
kind: Job
metadata:
  name: render
spec:
  parallelism: 6
  completions: 6
  template:
    metadata:
      labels:
        berthline/queue: root.default
        berthline/app-id: render
    spec:
      schedulerName: berthline
      restartPolicy: Never
      containers:
        - name: frame
          image: busybox
          command: [sleep, "60"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
