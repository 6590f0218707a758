"""Which devices are free on each node, and so on which nodes some claims can be allocated.

The answer for a set of claims is kept as columns. Only the nodes that have changed since it was
last asked for are searched again, so placing one pod of a backlog costs one node's search.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

import numpy as np
from msgspec import Struct

from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.devices import ClaimSpec, DeviceId, DeviceRequest
from scheduler.core.api.resources import Resources, add
from scheduler.core.nodes.columns import Column, Mask
from scheduler.core.nodes.devices.allocator import Allocator, NodeProblem, charges
from scheduler.core.nodes.devices.claims import Claims
from scheduler.core.nodes.devices.inventory import NO_DEVICES, Inventory, NodeDevices
from scheduler.core.nodes.devices.search import solve
from scheduler.core.nodes.table import NodeTable

CANNOT_ALLOCATE = "cannot allocate all claims"
_GAVE_UP = "timed out trying to allocate devices"
_CACHED_ANSWERS = 256
# A note may name a node's own pool, and a message must not list thousands of them.
_MAX_REASONS = 8
# Searches that run into their bound are costly, so one answer may spend only this many steps on
# them at a time. Identical nodes share one search, and so count once.
_MAX_FAILED_STEPS = 100_000


class Demand(Struct, frozen=True, cache_hash=True):
    """The part of a pod's needs that is still to be allocated."""

    specs: tuple[ClaimSpec, ...]
    extended: tuple[tuple[str, DeviceRequest], ...]
    is_forecast: bool

    @property
    def is_empty(self) -> bool:
        return not self.specs and not self.extended

    def extended_on(self, node: Node) -> list[tuple[str, DeviceRequest]]:
        return [each for each in self.extended if not node.allocatable.get(each[0])]

    def specs_on(self, node: Node) -> tuple[ClaimSpec, ...]:
        """With one more claim for the extended resources that the node does not list, if any."""
        requests = tuple(request for _, request in self.extended_on(node))
        return (*self.specs, ClaimSpec(requests)) if requests else self.specs


class Answer:
    """For one demand, by slot. Its columns change in place."""

    def __init__(self) -> None:
        self.fits: Mask = np.zeros(0, np.bool_)
        self.fits_when_empty: Mask = np.zeros(0, np.bool_)
        self.reason_numbers: Column = np.zeros(0, np.int64)
        self.reasons = {CANNOT_ALLOCATE: 0}
        # What the devices add to the pod's requests. If they do not fit, on the node when empty.
        self.price_numbers: Column = np.zeros(0, np.int64)
        self.prices: dict[tuple[tuple[str, int], ...], int] = {(): 0}
        self.as_of = 0
        self.problems: dict[int, tuple[NodeDevices, Node, NodeProblem]] = {}
        self.distinct: dict[
            NodeProblem, NodeProblem
        ] = {}  # So that identical nodes share one object.

    def grow(self, slots: int) -> None:
        if more := slots - len(self.fits):
            self.fits = np.pad(self.fits, (0, more))
            self.fits_when_empty = np.pad(self.fits_when_empty, (0, more))
            self.reason_numbers = np.pad(self.reason_numbers, (0, more))
            self.price_numbers = np.pad(self.price_numbers, (0, more))


class Availability:
    def __init__(self, nodes: NodeTable, inventory: Inventory, claims: Claims) -> None:
        self._nodes = nodes
        self._inventory = inventory
        self._claims = claims
        self.allocator = Allocator(inventory.classes)
        self.devices: dict[str, NodeDevices] = {}  # Only for nodes that have any.
        self.taken: dict[str, int] = {}
        self._slots: dict[str, int] = {}  # A node's slot is still needed once the node has gone.
        self._changed_at: dict[int, int] = {}  # By slot, in the order of the changes.
        self._clock = 0
        self._answers = lru_cache(_CACHED_ANSWERS)(lambda _: Answer())

    def rebuild(self, name: str) -> None:
        """Call this when a node has come, gone or changed, or a slice that reaches it has."""
        slot = self._slots.pop(name, None)
        if self._nodes.get(name):
            slot = self._slots[name] = self._nodes.slots[name]
        if slot is None:
            return
        if (found := self._inventory.on_node(name)) is not NO_DEVICES:
            self.devices[name], self.taken[name] = found, self._count_taken(found)
        elif self.devices.pop(name, None):
            del self.taken[name]
        self._note_change(name, slot)

    def rebuild_all(self) -> None:
        self.allocator = Allocator(self._inventory.classes)
        self._answers.cache_clear()
        for name in list(self.devices):
            self.rebuild(name)

    def update(self, devices: Sequence[DeviceId]) -> list[str]:
        """Call this when claims have taken or given up devices. Returns the nodes affected."""
        affected: dict[str, None] = {}
        for device in devices:
            is_taken = device in self._claims.by_device
            for name in self._inventory.nodes_with(device):
                if bit := self.devices.get(name, NO_DEVICES).bits.get(device):
                    taken = self.taken[name]
                    self.taken[name] = taken | bit if is_taken else taken & ~bit
                    affected[name] = None
        for name in affected:
            self._note_change(name, self._slots[name])
        return list(affected)

    def answer(self, demand: Demand) -> Answer:
        answer = self._answers(demand)
        answer.grow(len(self._nodes))
        if answer.as_of < self._clock:
            newest_first = reversed(self._changed_at.items())
            gave_up: dict[tuple[NodeProblem, int], int] = {}
            for slot, _ in takewhile(lambda change: change[1] > answer.as_of, newest_first):
                self._search(demand, answer, slot, gave_up)
            answer.as_of = self._clock
        return answer

    def problem_on(self, demand: Demand, node: Node) -> tuple[NodeDevices, NodeProblem]:
        answer, slot = self._answers(demand), self._slots[node.name]
        devices = self.devices.get(node.name, NO_DEVICES)
        known = answer.problems.get(slot)
        if not known or known[0] is not devices or known[1] is not node:
            specs = demand.specs_on(node)
            on_node = self.allocator.problem_on(
                specs, node.name, devices, is_forecast=demand.is_forecast
            )
            known = answer.problems[slot] = (
                devices,
                node,
                answer.distinct.setdefault(on_node, on_node),
            )
        return devices, known[2]

    def recount(self) -> Iterator[str]:
        for name, devices in list(self.devices.items()):
            if self.taken[name] != self._count_taken(devices):
                yield f"the devices that are taken on node {name} were miscounted"
                self.rebuild(name)

    def _search(
        self, demand: Demand, answer: Answer, slot: int, gave_up: dict[tuple[NodeProblem, int], int]
    ) -> None:
        if not (node := self._nodes.nodes[slot]):
            answer.fits[slot] = answer.fits_when_empty[slot] = False
            answer.problems.pop(slot, None)
            return
        devices, on_node = self.problem_on(demand, node)
        taken = self.taken.get(node.name, 0) & on_node.candidates
        if sum(gave_up.values()) > _MAX_FAILED_STEPS:
            answer.fits[slot] = answer.fits_when_empty[slot] = False
            answer.reason_numbers[slot] = answer.reasons.setdefault(_GAVE_UP, len(answer.reasons))
            return
        now = solve(on_node.problem, taken)
        at_best = now if now.choices is not None else solve(on_node.problem, 0)
        if now.gave_up or at_best.gave_up:
            gave_up[on_node, taken] = now.steps + at_best.steps
        answer.fits[slot] = now.choices is not None
        answer.fits_when_empty[slot] = at_best.choices is not None
        reason = f"{CANNOT_ALLOCATE}: {on_node.note}" if on_node.note else CANNOT_ALLOCATE
        reason = _GAVE_UP if now.gave_up else reason
        if len(answer.reasons) < _MAX_REASONS:
            answer.reasons.setdefault(reason, len(answer.reasons))
        answer.reason_numbers[slot] = answer.reasons.get(reason, 0)
        if at_best.choices is not None:
            price = _less_extended(charges(on_node.problem, devices, at_best.choices), demand, node)
            key = tuple(sorted(price.items()))
            answer.price_numbers[slot] = answer.prices.setdefault(key, len(answer.prices))

    def _count_taken(self, devices: NodeDevices) -> int:
        return sum(bit for device, bit in devices.bits.items() if device in self._claims.by_device)

    def _note_change(self, name: str, slot: int) -> None:
        self._clock += 1
        self._changed_at.pop(slot, None)
        self._changed_at[slot] = self._clock
        by_resource = self.devices.get(name, NO_DEVICES).by_resource.items()
        taken = self.taken.get(name, 0)
        self._nodes.set_devices(
            slot,
            {resource: devices.bit_count() for resource, devices in by_resource},
            {resource: (devices & ~taken).bit_count() for resource, devices in by_resource},
        )


def _less_extended(price: Resources, demand: Demand, node: Node) -> Resources:
    """Devices that serve an extended resource are charged in place of the request for it."""
    rest = dict(price)
    for resource, request in demand.extended_on(node):
        add(rest, {resource: request.alternatives[0].count or 0}, -1)
    return rest
