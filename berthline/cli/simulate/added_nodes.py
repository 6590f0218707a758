"""`--add-nodes`: copies of a node that the cluster already has."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count, islice

import click
from msgspec import Struct
from msgspec.structs import replace

from berthline.cli.simulate.node_file import MAX_NODES
from scheduler.config.problems import join_names, quoted
from scheduler.core.api.config import Config
from scheduler.core.api.flavors import flavor_of
from scheduler.core.api.objects.cluster import Node

_HOSTNAME = "kubernetes.io/hostname"
_CONDITION_TAINTS = "node.kubernetes.io/"  # The prefix of those for a cordoned or unready node.


class Addition(Struct, frozen=True):
    count: int
    like: str  # A node or a flavor.


class AdditionType(click.ParamType[Addition]):
    name = "count:like"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> Addition:
        if not (match := re.fullmatch(r"([0-9]{1,9}):(.+)", value)) or not int(match[1]):
            expected = "a number above 0 and a flavor or a node, such as 16:h100"
            self.fail(f"{quoted(value)} is not {expected}.", param, ctx)
        return Addition(int(match[1]), match[2].strip())


def with_added(nodes: Sequence[Node], additions: Sequence[Addition], config: Config) -> list[Node]:
    """Raises a ValueError."""
    if len(nodes) + sum(each.count for each in additions) > MAX_NODES:
        raise ValueError(f"a replay may have {MAX_NODES:,} nodes at most.")
    taken = {node.name for node in nodes}
    names = (name for number in count(1) if (name := f"added-{number}") not in taken)
    added: list[Node] = []
    for addition in additions:
        model = _model(nodes, addition.like, config)
        added += (_copy(model, name) for name in islice(names, addition.count))
    return [*nodes, *added]


def _model(nodes: Sequence[Node], like: str, config: Config) -> Node:
    """The node of that name, or else a node of that flavor's most common size."""
    if named := next((node for node in nodes if node.name == like), None):
        return named
    flavors = {node.name: flavor_of(config.flavors, node.labels) for node in nodes}
    alike = [node for node in nodes if flavors[node.name] == like.lower()]
    if not (like and alike):
        known = join_names(sorted(set(filter(None, flavors.values()))))
        advice = f"The flavors are {known}" if known else "No node has a flavor, so name a node"
        raise ValueError(f"{quoted(like)} is neither a node nor a node's flavor. {advice}.")
    sizes = Counter(frozenset(node.allocatable.items()) for node in alike)
    return min(alike, key=lambda node: (-sizes[frozenset(node.allocatable.items())], node.name))


def _copy(model: Node, name: str) -> Node:
    taints = tuple(each for each in model.taints if not each.key.startswith(_CONDITION_TAINTS))
    labels = {**model.labels, _HOSTNAME: name}
    return replace(model, name=name, labels=labels, taints=taints, cordoned=False)
