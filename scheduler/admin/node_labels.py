"""What flavors and topology levels make of the nodes that the scheduler last stored."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from scheduler.core.api.config import Flavor
from scheduler.core.api.flavors import PRODUCT_LABELS, flavor_of
from scheduler.core.api.objects.selectors import Labels
from scheduler.models import Node


class LabelledNode(NamedTuple):
    name: str
    labels: Labels
    accelerators: Collection[str]  # Their resource names.


class Model(NamedTuple):
    """A model of accelerator, as the flavor that would declare it."""

    flavor: Flavor
    nodes: int


class TopologyLevel(NamedTuple):
    label: str
    domains: int
    unlabelled: int  # How many nodes lack the label.


def stored_nodes() -> list[LabelledNode]:
    rows = Node.objects.order_by("name").values_list("name", "labels", "accelerators")
    return [LabelledNode(*row) for row in rows]


def by_flavor(
    nodes: Sequence[LabelledNode], flavors: Sequence[Flavor]
) -> dict[str, list[LabelledNode]]:
    """The nodes of each declared flavor, in order, and last under "" those that match none."""
    found: dict[str, list[LabelledNode]] = {flavor.name: [] for flavor in flavors} | {"": []}
    for node in nodes:
        found[flavor_of(flavors, node.labels) if flavors else ""].append(node)
    return found


def models_of(nodes: Sequence[LabelledNode]) -> list[Model]:
    """Each is named like its automatic flavor, so that declaring it continues its history."""
    counts: Counter[tuple[str, str]] = Counter()
    for node in nodes:
        if key := next(filter(node.labels.get, PRODUCT_LABELS), None):
            counts[key, node.labels[key]] += 1
    return [
        Model(Flavor(flavor_of((), {key: value}), {key: value}), count)
        for (key, value), count in sorted(counts.items())
    ]


def topology_levels(nodes: Sequence[LabelledNode], topology: Sequence[str]) -> list[TopologyLevel]:
    levels = []
    for depth, label in enumerate(topology, 1):
        labelled = [node.labels for node in nodes if label in node.labels]
        domains = {tuple(map(labels.get, topology[:depth])) for labels in labelled}
        levels.append(TopologyLevel(label, len(domains), len(nodes) - len(labelled)))
    return levels
