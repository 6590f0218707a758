# Berthline admits this pod, and kube-scheduler places it. Runs under examples/queues/teams.yaml.
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  labels:
    berthline/queue: root.research
spec:
  schedulingGates:
    - name: berthline/quota
  restartPolicy: Never
  containers:
    - name: notebook
      image: busybox
      command: [sleep, "60"]
      resources:
        requests: {cpu: "1", memory: 256Mi}
