# Two replicas of a model that spans two pods, for the LeaderWorkerSet controller. Each replica
# starts whole or not at all. Runs under examples/queues/teams.yaml.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: model
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    workerTemplate: # With no leaderTemplate, the leader uses this too.
      metadata:
        labels:
          berthline/queue: root.research
      spec:
        schedulerName: berthline
        containers:
          - name: shard
            image: busybox
            command: [httpd, -f, -p, "8080"]
            resources:
              requests: {cpu: "1", memory: 256Mi}
