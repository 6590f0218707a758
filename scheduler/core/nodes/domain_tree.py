"""Nodes grouped by some levels of topology, such as zones and then racks."""

from scheduler.core.api.objects.selectors import Requirement
from scheduler.core.nodes.columns import Grouping, Mask
from scheduler.core.nodes.table import NodeTable

# A domain is a path of label values, so racks of the same name in two zones are two racks.
Path = tuple[str | None, ...]


class DomainTree:
    """Valid until a node comes, goes or is relabelled. Level 0 is the widest."""

    def __init__(self, nodes: NodeTable, labels: tuple[str, ...]) -> None:
        self.labels = labels
        self._nodes = nodes
        self.paths: list[Path] = [
            tuple(map(node.labels.get, labels)) if node else () for node in nodes.nodes
        ]
        self.groupings = [
            Grouping([path[: level + 1] or None for path in self.paths])
            for level in range(len(labels))
        ]

    def labelled(self, level: int) -> Mask:
        """The nodes that are in a domain at that level."""
        return self._nodes.domains(self.labels[level]).labelled

    def domain_of(self, slot: int, level: int) -> Mask:
        column = self.groupings[level].column
        same: Mask = column == column[slot]
        return same & self.labelled(level)

    def sort_key(self, slot: int) -> list[str]:
        """Sorts nodes so that those of each domain are side by side."""
        return [value or "" for value in self.paths[slot]]

    def requirements(self, slot: int, level: int) -> tuple[Requirement, ...]:
        """Those that select the nodes of one domain."""
        return tuple(
            Requirement(key, "DoesNotExist") if value is None else Requirement(key, "In", (value,))
            for key, value in zip(self.labels, self.paths[slot][: level + 1], strict=False)
        )
