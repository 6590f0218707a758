# A runtime whose TrainJobs are gangs, and a TrainJob of two nodes, for Kubeflow Trainer 2. It needs
# the PodGroup CRD of scheduler-plugins. Runs under examples/queues/teams.yaml.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: research
spec:
  mlPolicy:
    numNodes: 1
  podGroupPolicy:
    coscheduling: {scheduleTimeoutSeconds: 60} # Berthline does not read the timeout.
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                metadata:
                  labels:
                    berthline/queue: root.research
                spec:
                  schedulerName: berthline
                  containers:
                    - name: node
                      image: busybox
                      command: [sleep, "60"]
                      resources:
                        requests: {cpu: "1", memory: 256Mi}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: finetune
spec:
  runtimeRef: {kind: TrainingRuntime, name: research}
  trainer:
    numNodes: 2
