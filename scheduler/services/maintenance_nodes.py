"""Which of the stored nodes each maintenance window selects."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import msgspec
from django.db.models import TextField
from django.db.models.functions import Cast

from scheduler.core.api.objects.selectors import Requirement
from scheduler.models import MaintenanceWindow, Node
from scheduler.models.maintenance import Phase

_decode_labels = msgspec.json.Decoder(dict[str, str]).decode


class NodeSelection:
    """Reads the nodes' labels once, and only if it is asked about a window."""

    def __init__(self) -> None:
        self._names_by_label: dict[str, dict[str | None, list[str]]] = {}

    def of(self, window: MaintenanceWindow) -> set[str]:
        return set.intersection(*map(self._meeting, window.node_selector.requirements))

    def of_any(self, windows: Iterable[MaintenanceWindow]) -> set[str]:
        return {name for window in windows for name in self.of(window)}

    def _meeting(self, requirement: Requirement) -> set[str]:
        """Most labels have few values, so each value is tested once for all of its nodes."""
        groups = self._names_by_value(requirement.key).items()
        return {name for value, names in groups if requirement.accepts(value) for name in names}

    def _names_by_value(self, key: str) -> dict[str | None, list[str]]:
        if key not in self._names_by_label:
            groups = self._names_by_label[key] = defaultdict(list)
            for name, labels in self._labels.items():
                groups[labels.get(key)].append(name)
        return self._names_by_label[key]

    @cached_property
    def _labels(self) -> dict[str, dict[str, str]]:
        rows = Node.objects.values_list("name", Cast("labels", TextField()))
        return {name: _decode_labels(labels) for name, labels in rows}


def nodes_in_maintenance() -> set[str]:
    return NodeSelection().of_any(MaintenanceWindow.objects.active())


def windows_over(node: Node, windows: Iterable[MaintenanceWindow]) -> list[MaintenanceWindow]:
    return [window for window in windows if window.node_selector.matches(node.labels)]


def count_nodes_by_phase() -> dict[Phase, int]:
    """A node in several windows is counted once, under the phase that refuses the most pods."""
    windows, selection = list(MaintenanceWindow.objects.in_force()), NodeSelection()
    counts: dict[Phase, int] = {}
    counted: set[str] = set()
    for phase in (Phase.ACTIVE, Phase.LEAD, Phase.PLANNED):
        nodes = selection.of_any(window for window in windows if window.phase is phase)
        counts[phase] = len(nodes - counted)
        counted |= nodes
    return counts
