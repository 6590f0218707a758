# A driver that holds room for two executors, which it would create itself. They would carry the
# same app-id and task-group-name: executors. Runs under examples/queues/teams.yaml.
apiVersion: v1
kind: Pod
metadata:
  name: report-driver
  labels:
    berthline/queue: root.analytics
    berthline/app-id: report
  annotations:
    yunikorn.apache.org/task-group-name: driver
    yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=120 gangSchedulingStyle=Soft
    yunikorn.apache.org/task-groups: |
      [{"name": "driver", "minMember": 1, "minResource": {"cpu": "1", "memory": "256Mi"}},
       {"name": "executors", "minMember": 2, "minResource": {"cpu": "1", "memory": "512Mi"}}]
spec:
  schedulerName: berthline
  restartPolicy: Never
  containers:
    - name: driver
      image: busybox
      command: [sleep, "60"]
      resources:
        requests: {cpu: "1", memory: 256Mi}
