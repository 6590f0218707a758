"""Finds nodes for all of a gang's members together: of one flavor, and as close as can be."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
from msgspec import Struct

from scheduler.core.api.objects.pod import Topology
from scheduler.core.framework import layout
from scheduler.core.framework.assignment import Assignment
from scheduler.core.framework.domains import Levels, levels_of
from scheduler.core.framework.node_finder import NodeFinder
from scheduler.core.framework.placing import Guidance, Outcome, hardest_first, place
from scheduler.core.framework.simulation import Simulation
from scheduler.core.nodes.cluster_events import NODES, ROOM, ClusterEvent
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.plugins import Refusal
from scheduler.core.nodes.shape import Shape
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# A domain that passes the estimate can still fail the filters. This many are tried at each level,
# and for a required topology as many again from the roomiest down.
_MAX_TRIED, _MAX_TRIED_IF_REQUIRED = 4, 32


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
    assignment: Assignment = {}
    blocked = None
    *earlier, last = by_topology(members)
    with Simulation(state) as simulation:
        for group in (*earlier, last):
            placed, refused = _GroupPacker(state, group, finder).pack()
            assignment |= in_rank_order(state, placed)
            blocked = blocked or refused
            for task in placed if group is not last else ():
                simulation.start(task, assignment[task])
    cluster_events = {ANY_CHANGE}
    if _are_alike(members):
        # Identical members fill the nodes in any order, so only more room or quota helps them.
        cluster_events = {NODES, ROOM, *state.quota_tracker.limit_keys(members[0].app)}
    return Packing(assignment, blocked, frozenset(cluster_events))


def by_topology(members: list[Task]) -> list[list[Task]]:
    """The members that ask for the same topology, those that require one first."""
    groups: defaultdict[Topology, list[Task]] = defaultdict(list)
    for task in members:
        groups[task.pod.topology].append(task)
    order = sorted(groups, key=lambda each: (not each.required, not each.preferred))
    return [groups[each] for each in order] or [[]]


def in_rank_order(state: State, assignment: Assignment) -> Assignment:
    """Swap like members' nodes, so that neighbours in rank are neighbours in the topology."""
    placed = [task for task, allocation in assignment.items() if allocation.node]
    if not placed or not (levels := levels_of(state, placed[0])):
        return assignment
    slots, paths = state.node_cache.nodes.slots, levels.tree.paths
    alike: defaultdict[tuple[Shape, Topology], list[Task]] = defaultdict(list)
    for task in placed:
        alike[task.shape, task.pod.topology].append(task)
    ordered = dict(assignment)
    for tasks in alike.values():
        allocations = sorted(
            (assignment[task] for task in tasks),
            key=lambda each: ([value or "" for value in paths[slots[each.node]]], each.node),
        )
        tasks.sort(key=lambda task: (task.pod.gang_rank, task.rank))
        ordered.update(zip(tasks, allocations, strict=True))
    return ordered


def main_members(state: State, members: list[Task]) -> list[Task]:
    """The members that ask for accelerators, if any do. A launcher need not be beside them."""
    asked_for = state.node_cache.accelerators.asked_for
    return [task for task in members if asked_for(task.shape)] or members


class _GroupPacker:
    """Packs members that ask for the same topology."""

    def __init__(self, state: State, members: list[Task], finder: NodeFinder) -> None:
        self._state = state
        self._members = members
        self._finder = finder
        self._levels = levels_of(state, members[0]) if members else None
        self._main = main_members(state, members)

    def pack(self) -> Outcome:
        attempt = partial(place, self._state, self._members, self._finder)
        has_a_choice = self._levels or self._state.node_cache.accelerators.resources()
        if not has_a_choice or not any(map(self._finder.needs_a_node, self._members)):
            return attempt(Guidance())
        if (reserved := self._on_reserved_nodes()) and not (outcome := attempt(reserved))[1]:
            return outcome
        # If all fail, the last has the reasons to report, as it was the least restricted.
        for guidance in self._guidances():
            if not (outcome := attempt(guidance))[1]:
                break
        return outcome

    def _guidances(self) -> Iterator[Guidance]:
        """The ways to try, best first. The last is the least strict that is allowed."""
        levels, members = self._levels, self._members
        if not (found := self._reference()):
            yield Guidance()  # No member has any node, and this attempt finds the reasons.
            return
        task, available = found
        capacity = self._finder.capacity(task, available)
        least = sum(each.shape == task.shape for each in members)
        for pool in self._pools(task, available):
            if (within := capacity.within(pool)).possible.sum() >= least:
                yield from self._in_one_domain(pool, within, least)
                if not self._is_required:
                    yield self._guidance(pool, None, within)
        yield from self._in_one_domain(None, capacity, least)
        if levels and levels.required is not None:
            roomiest = layout.roomiest_domain(levels, levels.required, capacity.possible)
            yield self._guidance(None, (levels.required, roomiest), capacity)
        else:
            yield self._guidance(None, None, capacity)

    @property
    def _is_required(self) -> bool:
        return self._levels is not None and self._levels.required is not None

    def _on_reserved_nodes(self) -> Guidance | None:
        nodes, reservation = self._state.node_cache.nodes, self._finder.reservation
        names = [reservation.node_by_task.get(t, "") for t in self._members] if reservation else []
        if not names or not all(map(nodes.get, names)):
            return None
        reserved = nodes.only(*names)
        if (levels := self._levels) and levels.required is not None:
            reserved &= levels.tree.domain_of(nodes.slots[names[0]], levels.required)
        refusal = Refusal("node(s) were not reserved for its gang", ~reserved)
        return Guidance(dict.fromkeys(self._members, (refusal,)))

    def _reference(self) -> tuple[Task, Mask] | None:
        """The commonest kind of member that has nodes, by which the nodes' capacity is measured."""
        counts = Counter(task.shape for task in self._main)
        kinds = {task.shape: task for task in self._members}
        for shape in sorted(kinds, key=lambda each: -counts[each]):
            if not isinstance(available := self._finder.available_nodes(kinds[shape]), Blocked):
                return kinds[shape], available
        return None

    def _pools(self, task: Task, available: Mask) -> Iterator[Mask]:
        """The nodes of one flavor after another, in the order in which the pod prefers them.

        Members work in step, so a gang on two models of GPU runs at the pace of the slower.
        """
        node_cache, left = self._state.node_cache, available.copy()
        if not self._levels and not node_cache.accelerators.asked_for(task.shape):
            return
        without = node_cache.accelerators.nodes_without()
        while left.any():
            node = self._finder.choose(task, left)
            pool = node_cache.flavors.mask(node_cache.flavors.of(node))
            if node_cache.packs:
                pool = pool & (without == without[node_cache.nodes.slots[node]])
            if not (available & ~pool).any():
                return
            yield pool
            left &= ~pool

    def _in_one_domain(
        self, pool: Mask | None, capacity: layout.Capacity, least: int
    ) -> Iterator[Guidance]:
        if not (levels := self._levels):
            return
        for level in levels.narrowest_first:
            domains = layout.domains_that_hold(levels, level, capacity, least, len(self._main))
            for domain in _to_try(domains, is_required=level == levels.required):
                yield self._guidance(pool, (level, domain), capacity)

    def _guidance(
        self, pool: Mask | None, domain: tuple[int, Mask] | None, capacity: layout.Capacity
    ) -> Guidance:
        """Keep the main members to a pool and a domain, and share them among its narrower ones."""
        levels = self._levels
        refusals: defaultdict[Task, list[Refusal]] = defaultdict(list)
        if pool is not None:
            other_flavors = Refusal("node(s) had another flavor than its gang", ~pool)
            refusals.update({task: [other_flavors] for task in self._main})
        if not levels:
            return Guidance(refusals)
        level, nodes = domain or (-1, self._state.node_cache.nodes.present)
        slots = np.flatnonzero(nodes & (capacity.possible > 0))
        if domain and slots.size:
            self._confine(levels, level, int(slots[0]), refusals)
        parts = layout.spread(levels.tree, level + 1, slots, capacity.possible, len(self._main))
        masks = [(self._state.node_cache.nodes.only_slots(part), count) for part, count in parts]
        used = np.logical_or.reduce([nodes & False, *(mask for mask, _ in masks)])
        preferred = {task: [nodes, used] for task in self._members}
        in_turn = (mask for mask, count in masks for _ in range(count))
        for task, mask in zip(self._main, in_turn, strict=False):
            preferred[task].append(mask)
        return Guidance(refusals, preferred)

    def _confine(
        self, levels: Levels, level: int, slot: int, refusals: dict[Task, list[Refusal]]
    ) -> None:
        """Keep the main members to a domain, and all members to the required one around it."""
        confined = [(self._main, level)]
        if levels.required is not None:
            main = set(self._main)
            confined.append(([t for t in self._members if t not in main], levels.required))
        for tasks, at in confined:
            reason = f"node(s) were outside the best domain of {levels.tree.labels[at]}"
            refusal = Refusal(reason, ~levels.tree.domain_of(slot, at))
            for task in tasks:
                refusals[task].append(refusal)


def _to_try(domains: Iterator[Mask], *, is_required: bool) -> Iterator[Mask]:
    yield from islice(domains, _MAX_TRIED_IF_REQUIRED if is_required else _MAX_TRIED)
    if is_required:
        yield from reversed(deque(domains, _MAX_TRIED_IF_REQUIRED))


def _are_alike(members: list[Task]) -> bool:
    shapes = {task.shape for task in members}
    if len(shapes) != 1:
        return False
    constraints = shapes.pop().constraints
    return not (constraints.affinity or constraints.anti_affinity or constraints.spread)
