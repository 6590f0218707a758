"""How many devices each node can reach through claims, by resource."""

import numpy as np

from scheduler.core.api.resources import Resources
from scheduler.core.nodes.columns import Column


class DeviceCounts:
    def __init__(self) -> None:
        self.total: dict[str, Column] = {}
        self.free: dict[str, Column] = {}
        self.total_by_slot: dict[int, Resources] = {}

    def put(self, slot: int, total: Resources, free: Resources, slots: int) -> None:
        for resource in total.keys() - self.total.keys():
            self.total[resource], self.free[resource] = np.zeros((2, slots), np.int64)
        for resource in {*self.total_by_slot.pop(slot, ()), *total}:
            self.total[resource][slot] = total.get(resource, 0)
            self.free[resource][slot] = free.get(resource, 0)
        if total:
            self.total_by_slot[slot] = total

    def grow(self, more: int) -> None:
        for columns in (self.total, self.free):
            for resource, column in columns.items():
                columns[resource] = np.pad(column, (0, more))
