"""Nodes as NumPy columns, so that one operation asks a question of all of them."""

from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Generic, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from scheduler.core.config import NodeSort
from scheduler.core.objects.cluster import Node
from scheduler.core.objects.pod import Pod
from scheduler.core.objects.selectors import NodeTerm, Requirement, Selector
from scheduler.core.resources import add

Mask = NDArray[np.bool_]
Column = NDArray[np.int64]
T = TypeVar("T", bound=Hashable)
P = ParamSpec("P")
R = TypeVar("R")

# Sums are exact in `used`; a column holds them clamped, which changes no comparison.
_EDGE = 2**63 - 1
_CACHED_MASKS = 1024


class Grouping(Generic[T]):
    """Slots numbered by some value of their node. Zero is for no value, or no node."""

    def __init__(self, values: list[T | None]) -> None:
        self.numbers: dict[T | None, int] = {None: 0}
        numbers = (self.numbers.setdefault(value, len(self.numbers)) for value in values)
        self.column: Column = np.fromiter(numbers, np.int64, len(values))

    def where(self, holds: Callable[[T | None], bool]) -> Mask:
        return np.fromiter(map(holds, self.numbers), np.bool_, len(self.numbers))[self.column]


class NodeTable:
    """A slot for each node, and for each absent node that pods still name.

    Masks from `matching` and `cached` are shared: never write to them.
    """

    def __init__(self) -> None:
        self.slots: dict[str, int] = {}
        self.names: list[str] = []
        self.nodes: list[Node | None] = []
        self.occupants: list[dict[str, Pod]] = []
        self.used: list[dict[str, int]] = []
        self.capacity: dict[str, int] = {}
        self.present: Mask = np.zeros(0, np.bool_)
        self.count = 0
        self.usage = np.zeros(0)
        self._sort = NodeSort()
        self._allocatable: dict[str, Column] = {}
        self._free: dict[str, Column] = {}
        self._vacant: list[int] = []
        self._clears: list[Callable[[], None]] = []
        self.domains = self.cached(self._domains)
        self.matching = self.cached(self._matching)
        self.name_ranks = self.cached(self._name_ranks)

    def __len__(self) -> int:
        return len(self.nodes)

    def get(self, name: str) -> Node | None:
        return self.nodes[self.slots[name]] if name in self.slots else None

    def allocatable(self, resource: str) -> Column:
        return self._allocatable[resource] if resource in self._free else self._zeros()

    def free(self, resource: str) -> Column:
        return self._free[resource] if resource in self._free else self._zeros()

    def only(self, name: str) -> Mask:
        mask = np.zeros(len(self), np.bool_)
        if name in self.slots:
            mask[self.slots[name]] = True
        return mask

    def cached(self, compute: Callable[P, R]) -> Callable[P, R]:
        """Remember a function of the nodes' own fields until a node comes, goes or changes."""
        remembered = lru_cache(_CACHED_MASKS)(compute)
        self._clears.append(remembered.cache_clear)
        return cast(Callable[P, R], remembered)

    def grouped(self, value: Callable[[Node], T | None]) -> Grouping[T]:
        return Grouping([node and value(node) for node in self.nodes])

    def put(self, name: str, node: Node | None) -> None:
        slot = self._slot(name)
        old, self.nodes[slot] = self.nodes[slot], node
        self.present[slot] = node is not None
        self.count += (node is not None) - (old is not None)
        before, after = (each.allocatable if each else {} for each in (old, node))
        add(self.capacity, before, -1)
        add(self.capacity, after)
        for resource in {*before, *after}:
            if resource not in self._free:
                self._add_columns(resource)
            self._allocatable[resource][slot] = min(after.get(resource, 0), _EDGE)
        self.refresh(slot, self._free)
        self._forget_masks()
        self._free_if_unused(slot)

    def occupy(self, pod: Pod, name: str) -> int:
        slot = self._slot(name)
        self.occupants[slot][pod.uid] = pod
        add(self.used[slot], pod.requests)
        self.refresh(slot, pod.requests)
        return slot

    def vacate(self, pod: Pod, name: str) -> int:
        slot = self.slots[name]
        del self.occupants[slot][pod.uid]
        add(self.used[slot], pod.requests, -1)
        self.refresh(slot, pod.requests)
        self._free_if_unused(slot)
        return slot

    def sort_by(self, sort: NodeSort) -> None:
        if sort != self._sort:
            self._sort = sort
            for slot in self.slots.values():
                self.refresh(slot, ())

    def first(self, candidates: Mask) -> int:
        """The candidate that the node sort policy prefers; of equals, the first by name."""
        cost = np.where(candidates, self.usage, np.inf)
        ties = np.flatnonzero(cost == cost.min())
        return int(ties[self.name_ranks()[ties].argmin()])

    def refresh(self, slot: int, resources: Iterable[str]) -> None:
        """Bring a slot's columns in line with its node and `used`."""
        node, used = self.nodes[slot], self.used[slot]
        room = node.allocatable if node else {}
        for resource in resources:
            if (column := self._free.get(resource)) is not None:
                column[slot] = max(-_EDGE, min(room.get(resource, 0) - used.get(resource, 0), _EDGE))
        share = weights = 0.0
        for resource, weight in self._sort.weights.items():
            if size := room.get(resource):
                share += weight * used.get(resource, 0) / size
                weights += weight
        usage = share / weights if weights else 0.0
        self.usage[slot] = -usage if self._sort.binpacking else usage

    def _domains(self, key: str) -> Grouping[str]:
        return self.grouped(lambda node: node.labels.get(key))

    def _matching(self, rule: Selector | tuple[NodeTerm, ...]) -> Mask:
        """The nodes that a selector matches, or that any of some terms does."""
        if isinstance(rule, Selector):
            return self._meeting(rule.requirements)
        mask = np.zeros(len(self), np.bool_)
        for term in rule:
            if term.labels or term.names:
                met = self._meeting(term.labels)
                for each in term.names:
                    named = self.only(each.values[0])
                    met &= named if each.operator == "In" else ~named
                mask |= met
        return mask

    def _meeting(self, requirements: tuple[Requirement, ...]) -> Mask:
        mask = self.present.copy()
        for each in requirements:
            mask &= self.domains(each.key).where(each.accepts)
        return mask

    def _name_ranks(self) -> Column:
        return np.argsort(sorted(range(len(self)), key=self.names.__getitem__))

    def _slot(self, name: str) -> int:
        if name not in self.slots:
            if not self._vacant:
                self._grow()
            slot = self.slots[name] = self._vacant.pop()
            self.names[slot] = name
        return self.slots[name]

    def _free_if_unused(self, slot: int) -> None:
        if self.nodes[slot] is None and not self.occupants[slot]:
            del self.slots[self.names[slot]]
            self._vacant.append(slot)

    def _grow(self) -> None:
        more = max(8, len(self) // 8)
        self._vacant.extend(reversed(range(len(self), len(self) + more)))
        self.names.extend([""] * more)
        self.nodes.extend([None] * more)
        self.occupants.extend({} for _ in range(more))
        self.used.extend({} for _ in range(more))
        self.present = np.pad(self.present, (0, more))
        self.usage = np.pad(self.usage, (0, more))
        for columns in (self._allocatable, self._free):
            for resource, column in columns.items():
                columns[resource] = np.pad(column, (0, more))
        self._forget_masks()

    def _add_columns(self, resource: str) -> None:
        self._allocatable[resource] = self._zeros()
        self._free[resource] = self._zeros()
        for slot, used in enumerate(self.used):
            if resource in used:
                self.refresh(slot, (resource,))

    def _zeros(self) -> Column:
        return np.zeros(len(self), np.int64)

    def _forget_masks(self) -> None:
        for clear in self._clears:
            clear()
