"""Finds the victims whose going lets one pod start, and proves it with the real filters."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from scheduler.core.fleet.fit import Fit
from scheduler.core.fleet.friction import may_repel
from scheduler.core.fleet.shape import Shape
from scheduler.core.policies.effort import Effort
from scheduler.core.policies.preemption.cover import cover
from scheduler.core.policies.preemption.grounds import Ground
from scheduler.core.policies.preemption.victims import Harm, Unit, Victims, harm_of, tasks_of
from scheduler.core.resources import total
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial

_STEPS_PER_FIT = 10


class Search:
    """Keeps its ranking of nodes, so that a wave of like pods costs little more than one."""

    def __init__(self, state: State, victims: Victims, ground: Ground, effort: Effort) -> None:
        self._state = state
        self._victims = victims
        self._ground = ground
        self._effort = effort
        self._rankings: dict[Shape, list[tuple[Harm, str]]] = {}

    @cached_property
    def units(self) -> list[Unit]:
        return self._victims.units(self._ground.opens, self._ground.admits)

    def make_room(self, task: Task) -> tuple[str, list[Unit]] | None:
        """The task's node, which is empty in gate mode, and who must go."""
        found = ("", []) if task.gated else self._clear_a_node(task)
        if not found:
            return None
        node, units = found
        if (more := self._clear_quota(task, units)) is None:
            return None
        if more:
            units = [*units, *more]
            for unit in sorted(units, key=lambda unit: unit.harm, reverse=True):
                if self._fits_without([each for each in units if each is not unit], task, node):
                    units.remove(unit)
        return (node, units) if self._fits_without(units, task, node) else None

    def _clear_a_node(self, task: Task) -> tuple[str, list[Unit]] | None:
        fleet, fit = self._state.fleet, self._fit(task)
        if fit.feasible.any():
            return fleet.choose(task.shape, fit.feasible), []
        if task.shape not in self._rankings:
            self._rankings[task.shape] = self._rank_nodes(task, fit)
        ranking, unhindered = self._rankings[task.shape], fit.but_for_room()
        while ranking:
            expected, node = heapq.heappop(ranking)
            hindering = [] if unhindered[fleet.nodes.slots[node]] else self._hindering(task, node)
            units = None if hindering is None else self._cover(task, node, hindering)
            if not units:
                continue
            # The ranking is an estimate, and earlier plans may have changed the node since.
            harm = harm_of(units)
            if harm > expected:
                heapq.heappush(ranking, (harm, node))
            elif self._fits_without(units, task, node, within_limits=False):
                heapq.heappush(ranking, (harm, node))
                return node, units
        return None

    def _rank_nodes(self, task: Task, fit: Fit) -> list[tuple[Harm, str]]:
        nodes, hopeful = self._state.fleet.nodes, fit.but_for_occupants()
        for resource, amount in task.shape.requests:
            hopeful &= nodes.allocatable(resource) >= amount
        if not hopeful.any():
            return []
        # No eviction on a node can do less harm than that of its least harmful unit.
        return sorted(
            (units[0].harm, node)
            for node, units in self._by_node.items()
            if node in nodes.slots and hopeful[nodes.slots[node]]
        )

    @cached_property
    def _by_node(self) -> dict[str, list[Unit]]:
        by_node = defaultdict(list)
        for unit in self.units:
            for node in {task.node for task in unit.tasks}:
                by_node[node].append(unit)
        return by_node

    def _cover(self, task: Task, node: str, going: list[Unit]) -> list[Unit] | None:
        nodes = self._state.fleet.nodes
        freed = total(unit.frees(node) for unit in going)
        lacking = {
            resource: gap
            for resource, amount in task.shape.requests
            if (
                gap := amount
                - freed.get(resource, 0)
                - int(nodes.free(resource)[nodes.slots[node]])
            )
            > 0
        }
        frees = {unit: unit.frees(node) for unit in self._by_node[node] if unit not in going}
        self._effort.steps += 2 * len(frees)
        more = cover(lacking, frees, lambda units: self._allowed([*going, *units]))
        return [*going, *more] if more is not None and self._allowed(going) else None

    def _hindering(self, task: Task, node: str) -> list[Unit] | None:
        """The units on a node that repel the task, by a port or a rule, whatever room there is."""
        slot = self._state.fleet.nodes.slots[node]

        def suits_without(units: list[Unit]) -> bool:
            with Trial(self._state) as trial:
                self._victims.take(units, trial)
                return bool(self._fit(task).but_for_room()[slot])

        going = [
            unit
            for unit in self._by_node[node]
            if any(may_repel(each.pod, task.pod) for each in unit.tasks) and self._allowed([unit])
        ]
        self._effort.steps += len(self._by_node[node])
        if not going or not suits_without(going):
            return None
        for unit in reversed(going.copy()):
            if suits_without([each for each in going if each is not unit]):
                going.remove(unit)
        return going

    def _clear_quota(self, task: Task, going: list[Unit]) -> list[Unit] | None:
        more: list[Unit] = []
        with Trial(self._state) as trial:
            self._victims.take(going, trial)
            while short := self._state.ledger.shortfall(task.app, task.cost):
                if not short.resource:
                    return None
                lacking = {short.resource: short.used + short.wanted - short.limit}
                frees = {
                    unit: total(victim.cost for victim in unit.tasks)
                    for unit in self.units
                    if short.ceiling.covers(unit.tasks[0].app)
                }
                self._effort.steps += len(frees)
                if not (units := cover(lacking, frees, self._allowed)):
                    return None
                self._victims.take(units, trial)
                more += units
        return more

    def _fits_without(
        self, units: list[Unit], task: Task, node: str, *, within_limits: bool = True
    ) -> bool:
        state = self._state
        with Trial(state) as trial:
            self._victims.take(units, trial)
            if within_limits and state.ledger.shortfall(task.app, task.cost):
                return False
            return not node or bool(self._fit(task).feasible[state.fleet.nodes.slots[node]])

    def _allowed(self, units: Sequence[Unit]) -> bool:
        tasks = tasks_of(units)
        return self._victims.allow(tasks) and self._ground.tolerates(tasks)

    def _fit(self, task: Task) -> Fit:
        self._effort.steps += _STEPS_PER_FIT
        return self._state.fleet.fit(task.shape)
