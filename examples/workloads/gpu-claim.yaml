# One pod that gets a GPU through a device claim. It needs NVIDIA's DRA driver, which provides the
# class gpu.nvidia.com. Runs under examples/queues/gpus.yaml, and counts as one nvidia.com/gpu.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: one-gpu
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.nvidia.com
---
apiVersion: batch/v1
kind: Job
metadata:
  name: probe
spec:
  template:
    metadata:
      labels:
        berthline/queue: root.research
    spec:
      schedulerName: berthline
      restartPolicy: Never
      resourceClaims:
        - {name: gpu, resourceClaimTemplateName: one-gpu}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: worker
          image: busybox
          command: [sleep, "60"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
            claims: [{name: gpu}]
