# A coordinator and two workers, in two Jobs that start together or not at all, for the JobSet
# controller. Runs under examples/queues/teams.yaml.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
spec:
  replicatedJobs:
    - name: coordinator
      template:
        spec:
          parallelism: 1
          completions: 1
          template: &member
            metadata:
              labels:
                berthline/queue: root.research
                berthline/app-id: pretrain
              annotations:
                berthline/gang-size: "3" # The pods of all its Jobs.
            spec:
              schedulerName: berthline
              restartPolicy: Never
              containers:
                - name: main
                  image: busybox
                  command: [sleep, "60"]
                  resources:
                    requests: {cpu: "1", memory: 256Mi}
    - name: workers
      template:
        spec:
          parallelism: 2
          completions: 2
          template: *member
