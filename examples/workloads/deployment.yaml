# Two servers, whose rolling update needs no spare quota. Runs under examples/queues/teams.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: serve
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: serve}
  template:
    metadata:
      labels:
        app: serve
        berthline/queue: root.research
    spec:
      schedulerName: berthline
      containers:
        - name: server
          image: busybox
          command: [httpd, -f, -p, "8080"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
