"""Keeps Spark drivers from filling a queue and leaving no room for any of their executors."""

from scheduler.core.nodes.cluster_events import NODES
from scheduler.core.state import waits
from scheduler.core.state.drivers import DRIVERS_SHARE_FREED, needs_share
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def check_drivers_share(state: State, task: Task) -> Blocked | None:
    """Why a driver may not start, if the share at some level of the tree is used up."""
    if not needs_share(task) or task.charged:
        return None
    cluster = state.node_cache.nodes.capacity
    for queue in task.app.queue.path_to_root:
        share = queue.policy.drivers_share
        # One driver may always start, however large it is.
        if share == 1 or not (held := state.drivers.held.get(queue)):
            continue
        for resource, wanted in task.cost.items():
            most = int(share * queue.effective_max.get(resource, cluster.get(resource, 0)))
            if resource in held and held[resource] + wanted > most:
                wait = waits.over_drivers_share(queue, resource, most, held[resource], wanted)
                return Blocked(wait, frozenset({DRIVERS_SHARE_FREED, NODES}))
    return None
