"""Finds nodes for all of a gang's members together, in a simulation."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol, TypeVar

import numpy as np
from msgspec import Struct

from scheduler.core.api.resources import Resources
from scheduler.core.framework.assignment import Assignment, allocate
from scheduler.core.framework.simulation import Simulation
from scheduler.core.nodes.cluster_events import NODES, ROOM, ClusterEvent
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.shape import Shape
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.quota import Shortfall
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Task

Refusal = TypeVar("Refusal")
Chooser = Callable[[Task, Mask], str]

_MAX_DOMAINS_TRIED = 64


class NodeFinder(Protocol):
    """Finds nodes for a member, among the resources that are free now or that will be."""

    @property
    def reservation(self) -> Reservation | None:
        """The gang's reservation, whose order of members is kept."""

    def shortfall(self, app: Application, cost: Resources) -> Shortfall | None: ...

    def needs_a_node(self, task: Task) -> bool: ...

    def available_nodes(self, task: Task) -> Mask | Blocked: ...

    def choose(self, task: Task, candidates: Mask) -> str: ...


class Packing(Struct, frozen=True):
    assignment: Assignment  # The members that fit, within their limits too.
    blocked: Blocked | None  # Why the first member without a node found none.
    cluster_events: frozenset[ClusterEvent]  # The events that could change this result.


def pack(state: State, members: list[Task], finder: NodeFinder) -> Packing:
    """Place as many of the members as possible, and return the best packing that was found."""
    if finder.reservation and finder.reservation.node_by_task.keys() == set(members):
        members = list(finder.reservation.node_by_task)
    elif any(map(finder.needs_a_node, members)):
        members = hardest_first(state, members)
    best: tuple[Assignment, Blocked | None] | None = None
    for assignment, blocked in _attempts(state, members, finder):
        if not best or len(assignment) > len(best[0]):
            best = assignment, blocked
        if not blocked or not assignment:
            break
    assert best
    cluster_events = {ANY_CHANGE}
    if _are_alike(members):
        # Identical members fill the nodes in any order, so only more room or quota helps them.
        cluster_events = {NODES, ROOM, *state.quota_tracker.limit_keys(members[0].app)}
    return Packing(*best, frozenset(cluster_events))


def place_one_by_one(
    state: State, members: list[Task], find_node: Callable[[Task, Simulation], str | Refusal]
) -> tuple[Assignment, list[Refusal]]:
    """Give each member the node that `find_node` names while the earlier members are in place.

    Returns those that got one, and one refusal for each shape of the others. All is then undone.
    """
    assignment: Assignment = {}
    with Simulation(state) as simulation:
        while True:
            before, refused = len(assignment), dict[Shape, Refusal]()
            for task in members:
                if task in assignment or task.shape in refused:
                    continue
                if isinstance(found := find_node(task, simulation), str):
                    assignment[task] = allocate(task, found)
                    simulation.start(task, assignment[task])
                else:
                    refused[task.shape] = found
            # A member's pod affinity may be met by a member that was placed after it, so repeat.
            if not refused or len(assignment) == before:
                return assignment, list(refused.values())


def hardest_first(state: State, members: list[Task]) -> list[Task]:
    """Members with the fewest possible nodes go first, and of those the largest."""
    if len(shapes := {task.shape for task in members}) < 2:
        return members

    def sort_key(shape: Shape) -> tuple[int, float]:
        feasible = state.node_cache.fit(shape).feasible
        return int(np.count_nonzero(feasible)), -relative_size(state, shape)

    sort_keys = {shape: sort_key(shape) for shape in shapes}
    return sorted(members, key=lambda task: sort_keys[task.shape])


def relative_size(state: State, shape: Shape) -> float:
    """The largest part of the cluster that the shape asks for, of any one resource."""
    cluster = state.node_cache.nodes.capacity
    return max(amount / (cluster.get(resource) or 1) for resource, amount in shape.requests)


def place_in_order(state: State, members: list[Task], finder: NodeFinder) -> Assignment:
    """Those members that fit if they are placed in the given order."""
    return _attempt(state, members, finder, finder.choose)[0]


def _attempt(
    state: State, members: list[Task], finder: NodeFinder, choose: Chooser
) -> tuple[Assignment, Blocked | None]:
    def find_node(task: Task, _: Simulation) -> str | Blocked | Shortfall:
        if short := finder.shortfall(task.app, task.added_cost):
            return short
        if not finder.needs_a_node(task):
            return ""
        candidates = finder.available_nodes(task)
        return candidates if isinstance(candidates, Blocked) else choose(task, candidates)

    assignment, refusals = place_one_by_one(state, members, find_node)
    return assignment, next((each for each in refusals if isinstance(each, Blocked)), None)


def _attempts(
    state: State, members: list[Task], finder: NodeFinder
) -> Iterator[tuple[Assignment, Blocked | None]]:
    """Yield one packing after another. Packing is greedy, so other first choices may do better."""
    nodes, attempt = state.node_cache.nodes, partial(_attempt, state, members, finder)
    assignment, blocked = attempt(finder.choose)
    yield assignment, blocked
    if len({task.shape for task in members}) > 1:
        yield attempt(partial(_tightest_fit, state))

    # Members with pod affinity follow the first one, whose zone may be too small for all.
    untried = nodes.present.copy()

    def choose_in_untried_domain(task: Task, candidates: Mask) -> str:
        fresh = candidates & untried
        return finder.choose(task, fresh if fresh.any() else candidates)

    for _ in range(_MAX_DOMAINS_TRIED):
        first = next((task for task in assignment if task.pod.constraints.affinity), None)
        if not first or not (node := assignment[first].node) or not untried[nodes.slots[node]]:
            return
        domains = nodes.domains(first.pod.constraints.affinity[0].topology_key).column
        untried &= domains != domains[nodes.slots[node]]
        assignment, blocked = attempt(choose_in_untried_domain)
        yield assignment, blocked


def _tightest_fit(state: State, task: Task, candidates: Mask) -> str:
    nodes = state.node_cache.nodes
    left = np.zeros(len(nodes))
    for resource, amount in task.shape.requests:
        left += (nodes.free(resource) - float(amount)) / nodes.capacity[resource]
    return nodes.names[nodes.first(candidates & (left == left[candidates].min()))]


def _are_alike(members: list[Task]) -> bool:
    shapes = {task.shape for task in members}
    if len(shapes) != 1:
        return False
    constraints = shapes.pop().constraints
    return not (constraints.affinity or constraints.anti_affinity or constraints.spread)
