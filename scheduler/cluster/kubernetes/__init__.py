"""The `Cluster` port on a Kubernetes API server."""

from scheduler.cluster.kubernetes.cluster import KubernetesCluster
from scheduler.cluster.kubernetes.connection import Connection, connect
from scheduler.cluster.kubernetes.credentials import ClusterError
from scheduler.cluster.kubernetes.lease import LeaseTimings
from scheduler.cluster.kubernetes.shadow import WatchedCluster

__all__ = [
    "ClusterError",
    "Connection",
    "KubernetesCluster",
    "LeaseTimings",
    "WatchedCluster",
    "connect",
]
