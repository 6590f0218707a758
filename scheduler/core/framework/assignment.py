"""What the scheduling pass decides for pods that can start, and the nodes that it may use."""

from enum import Enum, auto

from msgspec import Struct

from scheduler.core.api.resources import Resources
from scheduler.core.nodes.columns import Mask
from scheduler.core.state.task import Task


class Allocation(Struct, frozen=True, gc=False):
    """Where one pod will run, and what its queue, user and group will be charged there."""

    node: str  # In gate mode this is a forecast, and is empty if no node fits.
    cost: Resources


# The pods that start together: one pod, or the members of a gang.
Assignment = dict[Task, Allocation]


class Nodes(Enum):
    ALL = auto()
    UNLIMITED = auto()  # As if an autoscaler added a suitable node for every pod.


NodeSet = Nodes | Mask


def allocate(task: Task, node: str) -> Allocation:
    """The one place that prices a pod on a node. At present a pod costs the same on all."""
    return Allocation(node, task.cost)


def nodes_of(assignment: Assignment) -> dict[Task, str]:
    return {task: allocation.node for task, allocation in assignment.items()}
