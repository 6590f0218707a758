"""Finds the pods that exclude a pod from a node by a port, a volume or an inter-pod rule.

They may run on other nodes of the same zone or rack.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable

from scheduler.core.framework.simulation import Simulation
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.conflicts import WHOLE_CLUSTER, conflict_domains, may_conflict
from scheduler.core.policies.preemption.units import EvictionUnit, VictimCost
from scheduler.core.policies.preemption.victims import Victims
from scheduler.core.policies.step_counter import STEPS_PER_FIT, StepCounter
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# Proving that a victim is needed runs the filters again, so it is done only for this many.
_MAX_CHECKED = 64


class ConflictSearch:
    """Searches for pods of one shape."""

    def __init__(
        self,
        state: State,
        victims: Victims,
        task: Task,
        units: list[EvictionUnit],
        step_counter: StepCounter,
    ) -> None:
        self._state = state
        self._victims = victims
        self._task = task
        self._step_counter = step_counter
        self._suitable: dict[frozenset[EvictionUnit], Mask] = {}
        # By topology key and then by value, the units that may conflict there, cheapest first.
        self._by_domain: defaultdict[str, defaultdict[str, list[EvictionUnit]]] = defaultdict(
            lambda: defaultdict(list)
        )
        step_counter.steps += len(units)
        for unit in units:
            for running in unit.tasks:
                for key in conflict_domains(task.pod, running.pod):
                    if (value := self._domain(running.node, key)) is not None:
                        self._by_domain[key][value].append(unit)

    def forget(self) -> None:
        """Call this when pods have been evicted or placed in the simulation."""
        self._suitable.clear()

    def least_cost(self, node: str) -> VictimCost | None:
        """That of the cheapest unit that may conflict with the pod from another node."""
        return min((units[0].victim_cost for units in self._in_domains_of(node)), default=None)

    def to_clear(
        self, node: str, on_node: list[EvictionUnit], allowed: Callable[[EvictionUnit], bool]
    ) -> list[EvictionUnit] | None:
        """The units to evict so that nothing but resources keeps the pod off a node."""
        pod, slot = self._task.pod, self._state.node_cache.nodes.slots[node]
        local = (u for u in on_node if any(may_conflict(each.pod, pod) for each in u.tasks))
        remote = (unit for units in self._in_domains_of(node) for unit in units)
        candidates = list(dict.fromkeys([*local, *remote]))
        self._step_counter.steps += 1 + len(candidates) + len(on_node)
        candidates = sorted(filter(allowed, candidates), key=lambda unit: unit.victim_cost)

        def is_enough(units: list[EvictionUnit]) -> bool:
            return bool(self._suitable_without(units)[slot])

        if not candidates or not is_enough(candidates):
            return None
        count = bisect_left(range(len(candidates)), True, key=lambda n: is_enough(candidates[:n]))
        gangs = [unit for unit in candidates[:count] if len(unit.tasks) > 1]
        evicted = [u for u in candidates[:count] if not any(g.includes(u) for g in gangs)]
        for unit in reversed(evicted[-_MAX_CHECKED - 1 : -1]):
            if is_enough([each for each in evicted if each is not unit]):
                evicted.remove(unit)
        return evicted

    def _suitable_without(self, units: list[EvictionUnit]) -> Mask:
        """The answer is kept, because the nodes of one zone all ask the same question."""
        if (key := frozenset(units)) not in self._suitable:
            self._step_counter.steps += STEPS_PER_FIT
            with Simulation(self._state) as simulation:
                self._victims.take(units, simulation)
                fit = self._state.node_cache.fit(self._task.shape)
                self._suitable[key] = fit.feasible_ignoring_resources()
        return self._suitable[key]

    def _in_domains_of(self, node: str) -> list[list[EvictionUnit]]:
        return [
            by_value[value]
            for key, by_value in self._by_domain.items()
            if (value := self._domain(node, key)) is not None and value in by_value
        ]

    def _domain(self, name: str, key: str) -> str | None:
        if not (node := self._state.node_cache.nodes.get(name)):
            return None
        return "" if key == WHOLE_CLUSTER else node.labels.get(key)
