"""Finds nodes for all of a gang's members at once, on trial."""

from collections.abc import Callable, Iterator

import numpy as np
from msgspec import Struct

from scheduler.core.fleet.columns import Mask
from scheduler.core.fleet.filters.base import NODES, ROOM, Topic
from scheduler.core.fleet.shape import Shape
from scheduler.core.seating import Seating
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial
from scheduler.core.waiting.backlog import ANY_CHANGE, Blocked

Chooser = Callable[[Task, Mask], str]
_MOST_DOMAINS_TRIED = 64


class Packing(Struct, frozen=True):
    places: dict[Task, str]  # The members that fit, within their limits too.
    blocked: Blocked | None  # Why the first member that found no node did not.
    topics: frozenset[Topic]  # What could change either.


def pack(state: State, members: list[Task], seating: Seating) -> Packing:
    members = hardest_first(state, members)
    if seating.own and seating.own.places.keys() == set(members):
        members = list(seating.own.places)
    best: tuple[dict[Task, str], Blocked | None] | None = None
    for places, blocked in _attempts(state, members, seating):
        if not best or len(places) > len(best[0]):
            best = places, blocked
        if not blocked or not places:
            break
    assert best
    places, blocked = best
    topics = {ANY_CHANGE}
    if _are_alike(members):
        # Identical members fill the nodes in any order, so only more room or quota helps them.
        topics = {NODES, ROOM, *state.ledger.ceiling_keys(members[0].app)}
    return Packing(places, blocked, frozenset(topics))


def hardest_first(state: State, members: list[Task]) -> list[Task]:
    """Members with the fewest possible nodes go first, and of those the largest."""
    if len(shapes := {task.shape for task in members}) < 2:
        return members
    cluster = state.fleet.nodes.capacity

    def ease(shape: Shape) -> tuple[int, float]:
        size = max(amount / (cluster.get(resource) or 1) for resource, amount in shape.requests)
        return int(np.count_nonzero(state.fleet.fit(shape).feasible)), -size

    eases = {shape: ease(shape) for shape in shapes}
    return sorted(members, key=lambda task: eases[task.shape])


def _attempts(
    state: State, members: list[Task], seating: Seating
) -> Iterator[tuple[dict[Task, str], Blocked | None]]:
    """Packing is greedy, so where its first choices matter it gets further tries."""
    nodes = state.fleet.nodes
    places, blocked = _fill(state, members, seating, seating.choose)
    yield places, blocked
    if len({task.shape for task in members}) > 1:
        yield _fill(state, members, seating, lambda task, open_: _snuggest(state, task, open_))

    # Members that must be near each other follow the first, whose zone may be too small.
    untried = nodes.present.copy()

    def elsewhere(task: Task, candidates: Mask) -> str:
        fresh = candidates & untried
        return seating.choose(task, fresh if fresh.any() else candidates)

    for _ in range(_MOST_DOMAINS_TRIED):
        first = next((task for task in places if task.pod.constraints.affinity), None)
        if not first or not places[first] or not untried[slot := nodes.slots[places[first]]]:
            return
        domains = nodes.domains(first.pod.constraints.affinity[0].topology_key).column
        untried &= domains != domains[slot]
        places, blocked = _fill(state, members, seating, elsewhere)
        yield places, blocked


def _fill(
    state: State, members: list[Task], seating: Seating, choose: Chooser
) -> tuple[dict[Task, str], Blocked | None]:
    places: dict[Task, str] = {}
    with Trial(state) as trial:
        while True:
            before, refused = len(places), dict[Shape, Blocked]()
            for task in members:
                if task in places or task.shape in refused:
                    continue
                if seating.shortfall(task.app, task.cost):
                    continue
                candidates = None if task.gated else seating.open_nodes(task)
                if isinstance(candidates, Blocked):
                    refused[task.shape] = candidates
                    continue
                places[task] = "" if candidates is None else choose(task, candidates)
                trial.start(task, places[task])
            # A member may have been refused for want of a partner that has since been placed.
            if not refused or len(places) == before:
                return places, next(iter(refused.values()), None)


def _snuggest(state: State, task: Task, candidates: Mask) -> str:
    nodes = state.fleet.nodes
    left = np.zeros(len(nodes))
    for resource, amount in task.shape.requests:
        left += (nodes.free(resource) - float(amount)) / nodes.capacity[resource]
    return nodes.names[nodes.first(candidates & (left == left[candidates].min()))]


def _are_alike(members: list[Task]) -> bool:
    shapes = {task.shape for task in members}
    if len(shapes) != 1:
        return False
    wants = shapes.pop().constraints
    return not (wants.affinity or wants.anti_affinity or wants.spread)
