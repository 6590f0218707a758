# A head and two workers that start together or not at all, for the KubeRay operator.
# Runs under examples/queues/teams.yaml.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: tune
spec:
  rayVersion: "2.46.0"
  headGroupSpec:
    rayStartParams: {}
    template:
      metadata: &member
        labels:
          berthline/queue: root.research
          berthline/app-id: tune
        annotations:
          berthline/gang-size: "3" # The head, and each group's minReplicas.
      spec:
        schedulerName: berthline
        containers:
          - name: head
            image: rayproject/ray:2.46.0
            resources:
              requests: {cpu: "1", memory: 2Gi}
              limits: {cpu: "1", memory: 2Gi}
  workerGroupSpecs:
    - groupName: workers
      replicas: 2
      minReplicas: 2
      maxReplicas: 8
      rayStartParams: {}
      template:
        metadata: *member
        spec:
          schedulerName: berthline
          containers:
            - name: worker
              image: rayproject/ray:2.46.0
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {cpu: "2", memory: 4Gi}
