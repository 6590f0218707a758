"""Builders for tests in which queue `a` takes its guarantee back from queue `b`."""

from scheduler.core.api.decisions import Evict
from tests.support.core.world import World, config, pod, queue

QUICK = {"preemption.delay": "1s", "reservation.delay": "1h"}


def tree(*queues, **fields):
    return config(*queues or (queue("a", guaranteed=4), queue("b")), properties=QUICK, **fields)


def borrowed(name, cpu=1, node="n1", **fields):
    return pod(name, cpu, node=node, running=True, ready=True, **{"queue": "b", **fields})


def evicted(configuration, *objects):
    world = World(configuration, *objects)
    world.wait(2)
    return sorted(world.names(Evict))
