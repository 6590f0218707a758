# A driver and two executors, for Kubeflow's Spark operator. Runs under examples/queues/teams.yaml.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: pi
spec:
  type: Python
  mode: cluster
  sparkVersion: 4.0.0
  image: apache/spark:4.0.0
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  sparkConf:
    spark.kubernetes.scheduler.name: berthline
  driver:
    cores: 1
    memory: 1g
    serviceAccount: spark-operator-spark # An account that may create pods.
    labels:
      berthline/queue: root.analytics
  executor:
    instances: 2
    cores: 1
    memory: 1g
