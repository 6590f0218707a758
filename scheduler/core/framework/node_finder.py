"""What packing needs to know of the nodes, whether they have room now or will have."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from scheduler.core.api.resources import Resources
from scheduler.core.framework.layout import MemberCounts
from scheduler.core.nodes.columns import Column, Mask, Scores
from scheduler.core.nodes.plugins import Refusal
from scheduler.core.state.allocation import Allocation
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.quota import Shortfall
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.task import Application, Task

_HOSTNAME = "kubernetes.io/hostname"


class NodeFinder(Protocol):
    @property
    def reservation(self) -> Reservation | None:
        """The gang's reservation, whose order of members is kept."""

    def shortfall(self, app: Application, cost: Resources) -> Shortfall | None: ...

    def needs_a_node(self, task: Task) -> bool: ...

    def without_a_node(self, task: Task) -> Allocation | Blocked: ...

    def available_nodes(self, task: Task, refusals: Sequence[Refusal] = ()) -> Mask | Blocked: ...

    def member_counts(self, task: Task, available: Mask) -> MemberCounts:
        """An estimate of how many pods like the task each of those nodes holds."""

    def choose(self, task: Task, candidates: Mask, preferred: Sequence[Mask] = ()) -> str: ...


def count_fitting(task: Task, nodes: Mask, room: Callable[[str], Column | Scores]) -> Column:
    """How many pods like the task fit in the given room on each of some nodes."""
    counts = np.min([room(resource) // amount for resource, amount in task.shape.requests], axis=0)
    constraints = task.pod.constraints
    repels_its_like = constraints.host_ports or any(
        term.topology_key == _HOSTNAME and term.selector and term.selector.matches(task.pod.labels)
        for term in constraints.anti_affinity
    )
    fitting: Column = np.clip(counts, 0, 1 if repels_its_like else None).astype(np.int64)
    return fitting * nodes
