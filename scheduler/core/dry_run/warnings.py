"""What is amiss with a configuration on this cluster, although it is valid."""

from collections.abc import Iterator

from scheduler.core.api.quantity import show
from scheduler.core.api.resources import in_order, total
from scheduler.core.state.queue import Queue
from scheduler.core.state.state import State


def overcommitted_guarantees(state: State) -> Iterator[str]:
    promised, cluster = _promised(state.queues.root), state.node_cache.nodes.capacity
    for resource in in_order(promised):
        if promised[resource] > (capacity := cluster.get(resource, 0)):
            yield (
                f"The guarantees of {resource} add up to {show(resource, promised[resource])}, but"
                f" the cluster has {show(resource, capacity)}. They cannot all be met at once."
            )


def _promised(queue: Queue) -> dict[str, int]:
    """What a queue and those below it are guaranteed. A parent's guarantee includes theirs."""
    below, own = total(map(_promised, queue.children.values())), queue.quota.guaranteed
    return {r: max(below.get(r, 0), own.get(r, 0)) for r in {*below, *own}}
