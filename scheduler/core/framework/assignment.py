"""What the scheduling pass decides for pods that can start, and the nodes that it may use."""

from enum import Enum, auto

from scheduler.core.nodes.columns import Mask
from scheduler.core.state import pricing
from scheduler.core.state.allocation import Allocation
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# The pods that start together: one pod, or the members of a gang.
Assignment = dict[Task, Allocation]


class Nodes(Enum):
    ALL = auto()
    UNLIMITED = auto()  # As if an autoscaler added a suitable node for every pod.


NodeSet = Nodes | Mask


def allocate(state: State, task: Task, node: str) -> Allocation:
    return Allocation(node, pricing.cost_on(state, task, node))


def nodes_of(assignment: Assignment) -> dict[Task, str]:
    return {task: allocation.node for task, allocation in assignment.items()}
