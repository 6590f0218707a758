"""How many devices each node can reach through claims, by resource."""

import numpy as np

from scheduler.core.api.resources import Resources, add
from scheduler.core.nodes.columns import Column


class DeviceCounts:
    def __init__(self) -> None:
        self.total: dict[str, Column] = {}
        self.free: dict[str, Column] = {}
        self.total_by_slot: dict[int, Resources] = {}
        self._owed: dict[int, dict[str, int]] = {}

    def put(self, slot: int, total: Resources, free: Resources, slots: int) -> None:
        for resource in total.keys() - self.total.keys():
            self.total[resource], self.free[resource] = np.zeros((2, slots), np.int64)
        owed = self._owed.get(slot, {})
        for resource in {*self.total_by_slot.pop(slot, ()), *total}:
            self.total[resource][slot] = total.get(resource, 0)
            self.free[resource][slot] = free.get(resource, 0) - owed.get(resource, 0)
        if total:
            self.total_by_slot[slot] = total

    def owe(self, slot: int, amounts: Resources, sign: int) -> None:
        """In a simulation, count devices that have been given out a second time."""
        add(self._owed.setdefault(slot, {}), amounts, sign)
        for resource, amount in amounts.items():
            self.free[resource][slot] -= sign * amount

    def grow(self, more: int) -> None:
        for columns in (self.total, self.free):
            for resource, column in columns.items():
                columns[resource] = np.pad(column, (0, more))
