"""Checks a node's free resources, including its limit on the number of pods."""

from collections.abc import Sequence

from scheduler.core.api.resources import PODS
from scheduler.core.nodes.cluster_events import ROOM
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.plugins import FilterPlugin, Refusal
from scheduler.core.nodes.shape import Shape
from scheduler.core.nodes.table import NodeTable


class NodeResourcesFit(FilterPlugin):
    reports_all = True

    def __init__(self, nodes: NodeTable) -> None:
        super().__init__(nodes)
        self._too_small = nodes.cached(self._find_too_small, reads_sizes=True)

    def refusals(self, shape: Shape) -> Sequence[Refusal]:
        refusals = []
        # The device filter judges these on the nodes that do not list them.
        served = dict(shape.devices.extended) if shape.devices else ()
        for resource, amount in shape.pod_requests:
            reason = "Too many pods" if resource == PODS else f"Insufficient {resource}"
            short = self.nodes.free_of_listed(resource) < amount
            if is_served := resource in served:
                short &= self.nodes.listed(resource) > 0
            if (too_small := self._too_small(resource, amount, is_served)) is not None:
                refusals.append(Refusal(reason, too_small, lifted_by_node_edit=True))
                short &= ~too_small
            refusals.append(
                Refusal(reason, short, (ROOM,), lifted_by_eviction=True, lifted_by_node_edit=True)
            )
        return refusals

    def admits(self, shape: Shape, slot: int) -> bool:
        free = self.nodes.free_of_listed
        return all(free(resource)[slot] >= amount for resource, amount in shape.pod_requests)

    def _find_too_small(self, resource: str, amount: int, is_served: bool) -> Mask | None:
        """The nodes that would lack room even if they were empty, if there are any."""
        listed = self.nodes.listed(resource)
        too_small = (listed > 0 if is_served else self.nodes.present) & (listed < amount)
        return too_small if too_small.any() else None
