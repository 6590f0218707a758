import pytest

from scheduler.cluster.simulator import SimulatedCluster
from scheduler.cluster.simulator.manifests import node
from tests.support.stepping import FakeClock


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def cluster(clock):
    cluster = SimulatedCluster(clock)
    cluster.create(node("n1"))
    cluster.start()
    cluster.receive(0)
    return cluster


@pytest.fixture
def after(cluster, clock):
    """The updates once some seconds have passed."""

    def after(seconds):
        updates = list(cluster.receive(0))
        clock.now += seconds
        return [*updates, *cluster.receive(0)]

    return after
