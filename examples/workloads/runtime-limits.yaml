# Three pods for examples/queues/runtime-limits.yaml.
---
# It keeps its own run-time limit.
apiVersion: v1
kind: Pod
metadata:
  name: brief
  labels:
    berthline/queue: root.batch
spec:
  schedulerName: berthline
  restartPolicy: Never
  activeDeadlineSeconds: 600
  containers:
    - name: main
      image: busybox
      command: [sleep, "300"]
      resources:
        requests: {cpu: 100m, memory: 64Mi}
---
# It gets the queue's runtime.default.
apiVersion: v1
kind: Pod
metadata:
  name: usual
  labels:
    berthline/queue: root.batch
spec:
  schedulerName: berthline
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "300"]
      resources:
        requests: {cpu: 100m, memory: 64Mi}
---
# It asks for a week, which is more than runtime.max, so it waits.
apiVersion: v1
kind: Pod
metadata:
  name: long
  labels:
    berthline/queue: root.batch
spec:
  schedulerName: berthline
  restartPolicy: Never
  activeDeadlineSeconds: 604800
  containers:
    - name: main
      image: busybox
      command: [sleep, "300"]
      resources:
        requests: {cpu: 100m, memory: 64Mi}
