"""What the nodes offer and what has become of it: by node, by flavor and by domain."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from functools import cache
from typing import Literal, Self, cast

import msgspec
from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.functional import SimpleLazyObject
from msgspec import Struct

from scheduler.config import ConfigError
from scheduler.core.api.resources import Resources, add, total, with_flavor
from scheduler.core.api.rows import AcceleratorUse
from scheduler.models import MaintenanceWindow, Node
from scheduler.models.maintenance import Phase
from scheduler.services import revisions
from scheduler.services.maintenance_nodes import nodes_in_maintenance, windows_over

Sees = Callable[[str], bool]  # Whether the reader may see the queue with this path.
Domain = tuple[str, ...]

_NOT_READY = {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}

# JSON columns are fetched as text, because these decoders are several times faster than Django's.
_decode_amounts = msgspec.json.Decoder(dict[str, int]).decode
_decode_domain = msgspec.json.Decoder(Domain).decode
_decode_taints = msgspec.json.Decoder(list[dict[str, object]]).decode
_decode_uses = msgspec.json.Decoder(dict[str, AcceleratorUse]).decode


class AcceleratorCounts(Struct, frozen=True):
    """The accelerators of one resource, as one reader may see them. Each is in one count."""

    total: int
    by_queue: Mapping[str, int]
    other_teams: int  # Used by queues that the reader may not see.
    other_schedulers: int
    reserved: int
    stranded: int
    unavailable: int  # Not used or reserved, on a node that is cordoned, unready or in maintenance.
    free: int

    @classmethod
    def of(cls, use: AcceleratorUse, available: bool, sees: Sees) -> Self:
        seen = {path: count for path, count in sorted(use.by_queue.items()) if sees(path)}
        hidden = sum(use.by_queue.values()) - sum(seen.values())
        # More can be in use than the node now offers, as when a device has become unhealthy.
        idle = max(use.total - _used(use) - use.reserved, 0)
        stranded = min(use.stranded, idle)
        rest = (stranded, 0, idle - stranded) if available else (0, idle, 0)
        return cls(use.total, seen, hidden, use.foreign, use.reserved, *rest)

    @classmethod
    def sum_of(cls, parts: Sequence[Self]) -> Self:
        return cls(
            sum(part.total for part in parts),
            dict(sorted(total(part.by_queue for part in parts).items())),
            sum(part.other_teams for part in parts),
            sum(part.other_schedulers for part in parts),
            sum(part.reserved for part in parts),
            sum(part.stranded for part in parts),
            sum(part.unavailable for part in parts),
            sum(part.free for part in parts),
        )

    @property
    def used(self) -> int:
        return sum(self.by_queue.values()) + self.other_teams + self.other_schedulers


class NodeSummary(Struct, frozen=True):
    name: str
    flavor: str
    domain: Domain
    # Unlike the columns of the same names, these include the devices of claims.
    allocatable: Resources
    allocated: Resources
    accelerators: Mapping[str, AcceleratorCounts]
    is_free: bool  # It has accelerators, and a pod could take all of them.

    @property
    def has_stranded(self) -> bool:
        return any(counts.stranded for counts in self.accelerators.values())

    def is_within(self, domain: str) -> bool:
        """`domain` is written as a path, such as `east/rack-1`. No label value has a slash."""
        values = tuple(domain.split("/"))
        return self.domain[: len(values)] == values


class Totals(Struct, frozen=True):
    nodes: int
    free_nodes: int
    allocatable: Resources
    allocated: Resources
    accelerators: Mapping[str, AcceleratorCounts]

    @classmethod
    def of(cls, nodes: Sequence[NodeSummary]) -> Self:
        return cls(
            len(nodes),
            sum(node.is_free for node in nodes),
            total(node.allocatable for node in nodes),
            total(node.allocated for node in nodes),
            accelerator_totals(nodes),
        )


def summarise(nodes: QuerySet[Node], sees: Sees = lambda _: True) -> list[NodeSummary]:
    # Many nodes are alike, so each distinct text is decoded once.
    amounts_of, domain_of = cache(_decode_amounts), cache(_decode_domain)
    is_ready = cache(lambda taints: _is_ready(_decode_taints(taints)))

    @cache
    def counts_of(uses: str, available: bool) -> dict[str, AcceleratorCounts]:
        return _counts(_decode_uses(uses), available, sees)

    in_maintenance = nodes_in_maintenance()
    texts = map(_text, ("domain", "taints", "allocatable", "allocated", "accelerators"))
    rows = nodes.values_list("name", "flavor", "cordoned", *texts)
    return [
        _summary(
            name,
            flavor,
            domain_of(domain),
            amounts_of(allocatable),
            amounts_of(allocated),
            counts_of(uses, not cordoned and is_ready(taints) and name not in in_maintenance),
        )
        for name, flavor, cordoned, domain, taints, allocatable, allocated, uses in rows
    ]


def summary_of(node: Node, sees: Sees, windows: Iterable[MaintenanceWindow]) -> NodeSummary:
    """The caller reads the windows that are in force, so that it can do so once for many nodes."""
    uses = msgspec.convert(node.accelerators, dict[str, AcceleratorUse])
    in_maintenance = any(each.phase is Phase.ACTIVE for each in windows_over(node, windows))
    available = not node.cordoned and _is_ready(node.taints) and not in_maintenance
    counts = _counts(uses, available, sees)
    domain = tuple(node.domain)
    return _summary(node.name, node.flavor, domain, node.allocatable, node.allocated, counts)


def accelerator_totals(nodes: Iterable[NodeSummary]) -> dict[str, AcceleratorCounts]:
    """By resource, starting with the one that most nodes have."""
    parts: defaultdict[str, list[AcceleratorCounts]] = defaultdict(list)
    for node in nodes:
        for resource, counts in node.accelerators.items():
            parts[resource].append(counts)
    resources = sorted(parts, key=lambda resource: (-len(parts[resource]), resource))
    return {resource: AcceleratorCounts.sum_of(parts[resource]) for resource in resources}


def by_flavor(nodes: Iterable[NodeSummary]) -> dict[str, list[NodeSummary]]:
    """In order of name. The nodes that have no flavor are last, under the empty name."""
    groups: defaultdict[str, list[NodeSummary]] = defaultdict(list)
    for node in nodes:
        groups[node.flavor].append(node)
    return {name: groups[name] for name in sorted(groups, key=lambda name: (not name, name))}


def by_domain(
    nodes: Iterable[NodeSummary], levels: int | None = None
) -> dict[Domain, list[NodeSummary]]:
    """By the narrowest domain, or by that of the widest few `levels`."""
    groups: defaultdict[Domain, list[NodeSummary]] = defaultdict(list)
    for node in nodes:
        groups[node.domain[:levels]].append(node)
    return dict(sorted(groups.items()))


def matching(nodes: QuerySet[Node], test: Callable[[NodeSummary], bool]) -> QuerySet[Node]:
    return nodes.filter(name__in=[node.name for node in summarise(nodes) if test(node)])


def of_cluster(column: Literal["allocatable", "allocated"]) -> Resources:
    """Sums a column over all nodes, with the devices of claims, and also as `resource@flavor`."""
    of_flavors: defaultdict[str, dict[str, int]] = defaultdict(dict)
    # Most nodes are identical, so the database groups them first.
    kinds = Node.objects.values_list("flavor", _text(column), _text("accelerators"))
    for flavor, amounts, uses, nodes in kinds.annotate(nodes=Count("*")):
        devices = {
            resource: use.total if column == "allocatable" else _used(use)
            for resource, use in _decode_uses(uses).items()
        }
        add(of_flavors[flavor], _decode_amounts(amounts) | devices, nodes)
    return total(of_flavors.values()) | {
        with_flavor(resource, flavor): amount
        for flavor, amounts in of_flavors.items()
        for resource, amount in amounts.items()
        if flavor
    }


def accelerator_resources() -> frozenset[str]:
    """The resources that are accelerators on some node, even if their names do not show it."""
    stored = Node.objects.with_accelerators().values_list(_text("accelerators"), flat=True)
    return frozenset(resource for uses in stored.distinct() for resource in _decode_uses(uses))


def device_resources() -> Set[str]:
    """The same with the queue file's devices, read only if a name is looked up in it.

    This is for past use, which must count even while an autoscaler has removed a device's nodes.
    """
    return cast(Set[str], SimpleLazyObject(_read_device_resources))


def _read_device_resources() -> frozenset[str]:
    revision, configured = revisions.current(), []
    if "devices" in revision.text:  # Parsing a large file takes seconds.
        with suppress(ConfigError):
            configured = [device.resource for device in revision.config.devices]
    return accelerator_resources().union(configured)


def _text(column: str) -> Cast:
    return Cast(column, TextField())


def _used(use: AcceleratorUse) -> int:
    return sum(use.by_queue.values()) + use.foreign


def _is_ready(taints: Iterable[Mapping[str, object]]) -> bool:
    return not any(taint["key"] in _NOT_READY for taint in taints)


def _counts(
    uses: Mapping[str, AcceleratorUse], available: bool, sees: Sees
) -> dict[str, AcceleratorCounts]:
    return {
        resource: AcceleratorCounts.of(use, available, sees)
        for resource, use in sorted(uses.items())
        if use.total or _used(use)
    }


def _summary(
    name: str,
    flavor: str,
    domain: Domain,
    allocatable: Resources,
    allocated: Resources,
    accelerators: Mapping[str, AcceleratorCounts],
) -> NodeSummary:
    offered, requested, is_free = dict(allocatable), dict(allocated), bool(accelerators)
    for resource, counts in accelerators.items():
        offered[resource], requested[resource] = counts.total, counts.used
        is_free = is_free and 0 < counts.total == counts.free
    return NodeSummary(name, flavor, domain, offered, requested, accelerators, is_free)
