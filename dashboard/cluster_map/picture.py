"""Arranges the nodes into groups, and encodes them for the browser.

One element for each GPU would be megabytes of markup on a large cluster, to be sent and compared at
every update. So the page carries compact JSON, in which nodes that look alike share one entry.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import msgspec
from django.utils.http import urlencode
from msgspec import Struct

from dashboard import wording
from dashboard.cluster_map.legend import Legend
from dashboard.highlights import Highlight
from dashboard.wording import NO_FLAVOR
from scheduler.services import capacity
from scheduler.services.capacity import Domain, NodeSummary

_MOST_NODES = {"large": 100, "medium": 1000}  # At each size of cell. More nodes are drawn "small".
_PAUSE_MS_PER_NODE = 0.5
_DIGITS = re.compile(r"[0-9]+")


class Mark(StrEnum):
    """What a node is to the highlighted gang. These are classes in map.css."""

    RUNNING = "runs-here"
    RESERVED = "reserved-here"


# A node's name, an index into `looks`, and its mark if it has one.
_Node = tuple[str, int] | tuple[str, int, Mark]


class _Look(Struct, frozen=True):
    flavor: str
    free: bool
    # Each resource's label and its runs of cells. A run is an index into `kinds`, and a count.
    strips: tuple[tuple[str, tuple[tuple[int, int], ...]], ...]


class _Group(Struct):
    section: str  # The wider domain.
    title: str
    url: str
    flavors: str  # Empty if the title says it, or if all nodes have the same.
    note: str
    nodes: list[_Node]


@dataclass(frozen=True)
class Group:
    """The nodes of one narrowest domain or, on a cluster with no topology, of one flavor."""

    section: str
    title: str
    url: str
    nodes: list[NodeSummary]


@dataclass(frozen=True)
class Picture:
    size: str
    pause_ms: int  # The least time between two updates.
    data: str  # JSON.


def topology_levels(nodes: Sequence[NodeSummary]) -> int:
    """How many levels of the topology are worth drawing. A level of single hosts is not."""
    if not any(any(node.domain) for node in nodes):
        return 0
    levels = max(len(node.domain) for node in nodes)
    is_host = all(
        node.domain and node.name.partition(".")[0] == node.domain[-1].partition(".")[0]
        for node in nodes
    )
    return levels - is_host


def domain_groups(nodes: Sequence[NodeSummary], levels: int) -> list[Group]:
    domains = capacity.by_domain(nodes, levels)
    in_order = sorted(domains, key=lambda path: [(not each, _natural(each)) for each in path])
    return [_domain_group(domain, domains[domain]) for domain in in_order]


def flavor_groups(nodes: Sequence[NodeSummary]) -> list[Group]:
    return [
        Group("", flavor or NO_FLAVOR, _filter_url("flavor", flavor), members)
        for flavor, members in capacity.by_flavor(nodes).items()
    ]


def draw(groups: Sequence[Group], legend: Legend, highlight: Highlight | None) -> Picture:
    marks: dict[str, Mark] = {}
    if highlight:
        marks = dict.fromkeys(highlight.reserved, Mark.RESERVED)
        marks |= dict.fromkeys(highlight.running, Mark.RUNNING)
    kinds = {kind: index for index, kind in enumerate(legend.kinds)}
    looks: dict[_Look, int] = {}
    has_several_flavors = len({node.flavor for group in groups for node in group.nodes}) > 1

    def encode(node: NodeSummary) -> _Node:
        strips = tuple(
            (wording.label(resource), tuple((kinds[kind], n) for kind, n in legend.runs(counts)))
            for resource, counts in node.accelerators.items()
        )
        look = looks.setdefault(_Look(node.flavor, node.is_free, strips), len(looks))
        return (node.name, look, marks[node.name]) if node.name in marks else (node.name, look)

    encoded = [
        _Group(
            group.section,
            group.title,
            group.url,
            _flavors_of(group) if has_several_flavors else "",
            f"{sum(node.is_free for node in group.nodes):,}/{len(group.nodes):,} nodes free",
            [encode(node) for node in sorted(group.nodes, key=lambda node: _natural(node.name))],
        )
        for group in groups
    ]
    count = sum(len(group.nodes) for group in groups)
    size = next((size for size, most in _MOST_NODES.items() if count <= most), "small")
    # On a map of several screens, the highlighted nodes must not be out of sight.
    if marks and size != "large":
        encoded.sort(key=lambda group: not any(node[0] in marks for node in group.nodes))
    data = {"kinds": legend.kinds, "looks": list(looks), "groups": encoded}
    return Picture(size, round(count * _PAUSE_MS_PER_NODE), msgspec.json.encode(data).decode())


def _flavors_of(group: Group) -> str:
    flavors = ", ".join(flavor or NO_FLAVOR for flavor in capacity.by_flavor(group.nodes))
    return "" if flavors == group.title else flavors


def _domain_group(domain: Domain, nodes: list[NodeSummary]) -> Group:
    *wider, title = [value or "Not labelled" for value in domain or ("",)]
    return Group(
        " / ".join(wider), title, _filter_url("domain", wording.domain_path(domain)), nodes
    )


def _filter_url(parameter: str, value: str) -> str:
    return f"?{urlencode({parameter: value})}" if value else ""


def _natural(name: str) -> str:
    """A key that sorts `rack-2` before `rack-10`."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), name)
