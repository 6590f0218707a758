"""The cluster behind `berthline demo`: busy enough that every page has something to show."""

from collections.abc import Callable
from importlib.resources import files
from random import Random

from scheduler.cluster.simulator.cluster import SimulatedCluster
from scheduler.cluster.simulator.demo import machines, workload

QUEUES = files(__name__).joinpath("queues.yaml").read_bytes()


def demo_cluster(clock: Callable[[], float]) -> SimulatedCluster:
    cluster = SimulatedCluster(clock)
    cluster.write_delay = 0.05
    cluster.create(*machines.nodes(), *machines.devices())
    # The workload goes on the timeline, so that it starts with the scheduler's first `receive`.
    cluster.timeline.after(0, lambda: workload.begin(cluster, Random(0)))
    return cluster
