"""The flavor of each node, as masks."""

from collections.abc import Collection

import numpy as np

from scheduler.core.api.config import Flavor
from scheduler.core.api.flavors import flavor_of
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.selectors import Requirement
from scheduler.core.nodes.columns import Column, Domains, Mask
from scheduler.core.nodes.table import NodeTable


class NodeFlavors:
    """A node that has no flavor is listed under the empty name."""

    def __init__(self, nodes: NodeTable) -> None:
        self._nodes = nodes
        self.declared: tuple[Flavor, ...] = ()
        self._grouping = nodes.cached(self._group)
        self._positions = nodes.cached(self._find_positions)
        self.mask = nodes.cached(self._find_mask)
        self.selectable = nodes.cached(self._find_selectable)

    def of(self, name: str) -> str:
        node = self._nodes.get(name)
        return flavor_of(self.declared, node.labels) if node else ""

    def among(self, nodes: Mask) -> list[str]:
        """The flavors that some nodes have, in the listed order, and then the empty name."""
        grouping = self._grouping()
        counts = np.bincount(grouping.column[nodes], minlength=len(grouping.numbers))
        return self._in_order({name or "" for name, n in grouping.numbers.items() if counts[n]})

    def usable(self, constraints: Constraints, possible: Mask) -> list[str]:
        """The flavors of the possible nodes, and then those that an autoscaler might add."""
        if not (present := self.among(possible)):
            return self.selectable(constraints)
        return present + [name for name in self.allowed(constraints) if not self.mask(name).any()]

    def allowed(self, constraints: Constraints) -> list[str]:
        """The declared flavors whose labels a pod's node selector and affinity do not rule out."""
        ways = _ways_to_match(constraints)
        return [each.name for each in self.declared if any(_allows(way, each) for way in ways)]

    def first_listed(self, candidates: Mask) -> Mask:
        """The candidates of the first listed flavor that has any, and those that have no flavor."""
        positions = self._positions()
        flavored = positions[candidates & (positions >= 0)]
        return candidates & (positions <= flavored.min()) if flavored.size else candidates

    def _group(self) -> Domains:
        nodes = self._nodes.nodes
        return Domains([(node and flavor_of(self.declared, node.labels)) or None for node in nodes])

    def _find_mask(self, flavor: str) -> Mask:
        grouping = self._grouping()
        return grouping.among([flavor]) if flavor else self._nodes.present & ~grouping.labelled

    def _find_positions(self) -> Column:
        positions = np.full(len(self._nodes), -1)
        for position, flavor in enumerate(self.declared):
            positions[self.mask(flavor.name)] = position
        return positions

    def _find_selectable(self, constraints: Constraints) -> list[str]:
        """The flavors that a pod's node selector and affinity allow, those with no nodes too."""
        selected = self._nodes.selected(constraints.node_selector, constraints.node_affinity)
        names = set(self.among(selected))
        for name in self.allowed(constraints):
            if not selected.any() or not self.mask(name).any():
                names.add(name)
        ways = _ways_to_match(constraints)
        pinned = all(any(_implies(way, flavor) for flavor in self.declared) for way in ways)
        return self._in_order(names if names and (pinned or selected.any()) else {*names, ""})

    def _in_order(self, names: Collection[str]) -> list[str]:
        positions = {flavor.name: position for position, flavor in enumerate(self.declared)}
        return sorted(names, key=lambda name: (not name, positions.get(name, 0), name))


def _ways_to_match(constraints: Constraints) -> list[tuple[Requirement, ...]]:
    selector = constraints.node_selector.requirements
    return [selector + term.labels for term in constraints.node_affinity or ()] or [selector]


def _allows(requirements: tuple[Requirement, ...], flavor: Flavor) -> bool:
    labels = flavor.node_labels
    return all(each.accepts(labels[each.key]) for each in requirements if each.key in labels)


def _implies(requirements: tuple[Requirement, ...], flavor: Flavor) -> bool:
    pins = (Requirement(key, "In", (value,)) for key, value in flavor.node_labels.items())
    return all(pin in requirements for pin in pins)
