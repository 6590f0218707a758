"""The node selector and required node affinity."""

from collections.abc import Sequence

from scheduler.core.fleet.filters.base import Filter, Refusal
from scheduler.core.fleet.nodes import Mask, NodeTable
from scheduler.core.fleet.shape import Shape
from scheduler.core.objects.constraints import Constraints


def selected_nodes(nodes: NodeTable, constraints: Constraints) -> Mask:
    selected = nodes.matching(constraints.node_selector)
    if constraints.node_affinity is None:
        return selected
    return selected & nodes.matching(constraints.node_affinity)


class NodeAffinity(Filter):
    def refusals(self, shape: Shape) -> Sequence[Refusal]:
        constraints = shape.constraints
        if constraints.node_affinity is None and not constraints.node_selector.requirements:
            return ()
        reason = "node(s) didn't match Pod's node affinity/selector"
        return (Refusal(reason, ~selected_nodes(self.nodes, constraints)),)
