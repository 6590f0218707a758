"""Finds the pods on a node whose claims keep a pod from the devices that it needs.

Counting devices is usually enough. This search is for when it is not: a selector accepts only some
of them, a constraint ties them together, or several pods share the claim that holds one.
"""

from collections.abc import Callable, Sequence

from scheduler.core.framework.simulation import Simulation
from scheduler.core.policies.preemption.units import EvictionUnit
from scheduler.core.policies.step_counter import StepCounter
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

_STEPS_PER_UNIT = 5


class DeviceHolders:
    def __init__(self, state: State, task: Task, node: str, step_counter: StepCounter) -> None:
        assert task.shape.devices
        self._state = state
        self._needs = task.shape.devices
        self._node = node
        self._step_counter = step_counter

    def fits_without(self, units: Sequence[EvictionUnit]) -> bool:
        node_cache = self._state.node_cache
        self._step_counter.steps += 1 + _STEPS_PER_UNIT * len(units)
        with Simulation(self._state) as simulation:
            for task in (task for unit in units for task in unit.tasks):
                simulation.free_devices(task.pod)
            return bool(node_cache.devices.fitting(self._needs)[node_cache.nodes.slots[self._node]])

    def to_evict(
        self, on_node: list[EvictionUnit], allowed: Callable[[Sequence[EvictionUnit]], bool]
    ) -> list[EvictionUnit] | None:
        """Add units from the cheapest up until the pod fits, and then spare all that can be."""
        users = self._state.node_cache.devices.pods_in_the_way(self._needs, self._node)
        chosen: list[EvictionUnit] = []
        for unit in (u for u in on_node if any(task.pod.uid in users for task in u.tasks)):
            more = [*(each for each in chosen if not unit.includes(each)), unit]
            if allowed(more) and self.fits_without(chosen := more):
                break
        else:
            return None
        for unit in reversed(chosen[:-1]):
            if self.fits_without([each for each in chosen if each is not unit]):
                chosen.remove(unit)
        return chosen
