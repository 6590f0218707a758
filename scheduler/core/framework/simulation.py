"""Applies hypothetical changes to the live quota usage and node cache, then undoes them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Self

from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import Resources, add, total
from scheduler.core.nodes.devices import simulated
from scheduler.core.state import pricing
from scheduler.core.state.allocation import Allocation
from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Task


class Simulation:
    """Undone when its `with` block ends. It never requeues, journals or emits a decision."""

    def __init__(self, state: State) -> None:
        self._state, self._devices = state, state.node_cache.devices
        self._node_cache, self._quota_tracker = state.node_cache, state.quota_tracker
        self._reservations, self._drivers = state.reservations, state.drivers
        self._undo: list[Callable[[], object]] = []
        # A scheduling pass may start thousands of pods, so amounts are undone once per application.
        self._charged: defaultdict[Application, dict[str, int]] = defaultdict(dict)
        self._pending: defaultdict[Application, dict[str, int]] = defaultdict(dict)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()

    def undo(self) -> None:
        while self._undo:
            self._undo.pop()()
        while self._charged:
            self._quota_tracker.discharge(*self._charged.popitem())
        while self._pending:
            self._quota_tracker.adjust_pending(*self._pending.popitem(), -1)

    def start(self, task: Task, allocation: Allocation) -> None:
        """Charge the task to its quotas, and place it on the allocation's node, if there is one."""
        if task.charged:
            self._offset_guarantees(task, allocation.cost, 1)
            self._offset_guarantees(task, task.held, -1)
        else:
            self._quota_tracker.charge(task.app, allocation.cost)
            add(self._charged[task.app], allocation.cost)
        if undo := self._drivers.simulate_start(task):
            self.on_undo(undo)
        if node := allocation.node:
            self.occupy(task.pod, node)
            if task.pod.constraints.claims:
                self.on_undo(self._node_cache.simulate_reserve(task.pod, node))
            if self._devices.concerns(task.pod):
                simulated.set_charged(self._devices.store, self._undo, task.pod, True)

    def end(self, task: Task) -> None:
        """Release a started task's quota and remove it from its node."""
        self._quota_tracker.discharge(task.app, task.cost)
        self.on_undo(partial(self._quota_tracker.charge, task.app, task.cost))
        if self._devices.concerns(task.pod):
            self._pass_on_claims(task)
        if task.node:
            self.vacate(task.pod, task.node)
        if task.guarantee_offset:
            self._offset_guarantees(task, task.guarantee_offset, -1)
        if provisional := task.provisional:
            self._quota_tracker.adjust_provisional(task.app, provisional, -1)
            self.on_undo(partial(self._quota_tracker.adjust_provisional, task.app, provisional, 1))

    def adjust_pending(self, task: Task, sign: int) -> None:
        """Add the task's cost to the pending demand of its queues, or with -1 take it off."""
        self._quota_tracker.adjust_pending(task.app, task.added_cost, sign)
        add(self._pending[task.app], task.added_cost, sign)

    def set_reservation(self, holder: EquivalenceClass, reservation: Reservation | None) -> None:
        self.on_undo(self._reservations.checkpoint())
        self._reservations.put(holder, reservation)

    def occupy_existing_nodes(self, pods: Iterable[tuple[Pod, str]]) -> None:
        """Place nominated pods on their nodes, without charging quota."""
        for pod, node in pods:
            if self._node_cache.nodes.get(node):
                self.occupy(pod, node)

    def occupy(self, pod: Pod, node: str) -> None:
        self._node_cache.occupy(pod, node)
        self.on_undo(partial(self._node_cache.vacate, pod, node))
        self.hold_devices(pod, node)

    def hold_devices(self, pod: Pod, node: str) -> None:
        """Allocate the pod's claims on a node, from devices that are taken if too few are free."""
        if (devices := self._devices).concerns(pod):
            is_forecast = not devices.is_ours(pod)
            simulated.hold(devices.store, self._undo, pod, node, is_forecast=is_forecast)

    def vacate(self, pod: Pod, node: str) -> None:
        self._node_cache.vacate(pod, node)
        self.on_undo(partial(self._node_cache.occupy, pod, node))
        self.free_devices(pod)

    def free_devices(self, pod: Pod) -> None:
        """Free the devices that no pod uses but this one."""
        if self._devices.concerns(pod):
            simulated.end(self._devices.store, self._undo, pod)

    def clear_unused_claims(self) -> None:
        """Free the devices of pods that have ended, as the claim controller is about to."""
        simulated.clear(self._devices.store, self._undo, self._devices.clearing)

    def take_devices_from_claims(self, node: str, resource: str, count: int) -> None:
        simulated.free_some(self._devices.store, self._undo, node, resource, count)

    def replace_node(self, node: Node) -> None:
        """Replace an existing node in the cache."""
        self.on_undo(
            partial(self._node_cache.put_node, node.name, self._node_cache.nodes.get(node.name))
        )
        self._node_cache.put_node(node.name, node)

    def set_attribute(self, target: object, name: str, value: object) -> None:
        self.on_undo(partial(setattr, target, name, getattr(target, name)))
        setattr(target, name, value)

    def on_undo(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    def _pass_on_claims(self, task: Task) -> None:
        """A claim that other pods still use is charged to the next of them."""
        state, claims = self._state, self._devices.claims
        paid = [key for key in claims.keys_of(task.pod) if claims.payer(key) == task.pod.uid]
        simulated.set_charged(self._devices.store, self._undo, task.pod, False)
        for key in paid:
            if (heir := state.pods.tasks.get(claims.payer(key))) and heir.charged:
                devices = Counter(claims.get(key).resources.values())
                more = pricing.on_flavor(state, devices, heir.flavor)
                self.set_attribute(heir, "cost", total([heir.cost, more]))
                self._quota_tracker.charge(heir.app, more)
                self.on_undo(partial(self._quota_tracker.discharge, heir.app, more))

    def _offset_guarantees(self, task: Task, amounts: Resources, sign: int) -> None:
        adjust = partial(self._quota_tracker.adjust_guarantee_offset, task.app, amounts)
        adjust(sign)
        self.on_undo(partial(adjust, -sign))
