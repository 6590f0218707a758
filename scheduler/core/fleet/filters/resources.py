"""Room on the node, for every resource and for the pod itself."""

from collections.abc import Sequence

from scheduler.core.fleet.columns import Mask
from scheduler.core.fleet.filters.base import ROOM, Filter, Refusal
from scheduler.core.fleet.nodes import NodeTable
from scheduler.core.fleet.shape import Shape
from scheduler.core.resources import PODS


class Room(Filter):
    reports_all = True

    def __init__(self, nodes: NodeTable) -> None:
        super().__init__(nodes)
        self._too_small = nodes.cached(self._find_too_small, reads_sizes=True)

    def refusals(self, shape: Shape) -> Sequence[Refusal]:
        refusals = []
        for resource, amount in shape.requests:
            reason = "Too many pods" if resource == PODS else f"Insufficient {resource}"
            short = self.nodes.free(resource) < amount
            if (too_small := self._too_small(resource, amount)) is not None:
                refusals.append(Refusal(reason, too_small, by_settings=True))
                short &= ~too_small
            refusals.append(Refusal(reason, short, (ROOM,), by_occupants=True, by_settings=True))
        return refusals

    def admits(self, shape: Shape, slot: int) -> bool:
        return all(self.nodes.free(resource)[slot] >= amount for resource, amount in shape.requests)

    def _find_too_small(self, resource: str, amount: int) -> Mask | None:
        """The nodes that would lack room even if they were empty, if there are any."""
        too_small = self.nodes.present & (self.nodes.allocatable(resource) < amount)
        return too_small if too_small.any() else None
