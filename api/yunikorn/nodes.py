"""Nodes, and how full they are."""

from collections import defaultdict

from api.auth.access import Scope
from api.yunikorn.pods import Pod
from api.yunikorn.wire import Json, amounts, decile_index, nonempty, percents
from scheduler.core.api.config import PARTITION
from scheduler.core.api.resources import Resources, add, in_order, total, yunikorn_name
from scheduler.models import Node, Reservation

_BUCKETS = [f"{low}-{low + 10}%" for low in range(0, 100, 10)]


def capacity(scope: Scope) -> Resources:
    return total(scope.filter_visible(Node.objects.all()).values_list("allocatable", flat=True))


def list_nodes(scope: Scope, name: str | None = None) -> list[Json]:
    """Every node, or the one of that name."""
    nodes, tasks = scope.filter_visible(Node.objects.all()), scope.tasks().charged()
    if name is not None:
        nodes, tasks = nodes.filter(name=name), tasks.filter(node=name)
    pods: defaultdict[str, list[Pod]] = defaultdict(list)
    for pod in Pod.each(tasks):
        pods[pod.node].append(pod)
    reserved: defaultdict[str, list[str]] = defaultdict(list)
    for uid, names in scope.filter_visible(Reservation.objects.all()).values_list("uid", "nodes"):
        for each in names:
            reserved[each].append(uid)
    return [_node(node, pods[node.name], reserved[node.name]) for node in nodes.order_by("name")]


def utilizations(scope: Scope) -> Json:
    charged: defaultdict[str, dict[str, int]] = defaultdict(dict)
    tasks = scope.tasks().charged()
    for name, requests in tasks.values_list("node", "requests"):
        add(charged[name], requests)
    buckets: defaultdict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in _BUCKETS])
    for node in scope.filter_visible(Node.objects.order_by("name")):
        used = percents(_allocated(node, charged[node.name]), node.allocatable)
        for resource, amount in node.allocatable.items():
            if amount:
                buckets[resource][decile_index(used.get(yunikorn_name(resource), 0), 100)].append(
                    node.name
                )
    entries = [
        {
            "type": yunikorn_name(resource),
            "utilization": [
                nonempty(bucketName=bucket, numOfNodes=len(names), nodeNames=names)
                for bucket, names in zip(_BUCKETS, buckets[resource], strict=True)
            ],
        }
        for resource in in_order(buckets)
    ]
    return nonempty(partition=PARTITION, utilizations=entries)


def _node(node: Node, pods: list[Pod], reservations: list[str]) -> Json:
    allocated = _allocated(node, total(pod.requests for pod in pods))
    return {
        "nodeID": node.name,
        "schedulable": not node.cordoned,
        "isReserved": bool(reservations),
        **nonempty(
            hostName=node.labels.get("kubernetes.io/hostname"),
            attributes={"si.io/hostname": node.name},
            capacity=amounts(node.allocatable),
            allocated=amounts(allocated),
            occupied=amounts(_less(node.allocated, allocated)),
            available=amounts(_less(node.allocatable, node.allocated)),
            utilized=percents(allocated, node.allocatable),
            allocations=[pod.allocation() for pod in pods],
            reservations=reservations,
        ),
    }


def _allocated(node: Node, charged: Resources) -> Resources:
    # A best-effort pod is charged memory that it does not take on its node.
    held = node.allocated
    return {name: min(amount, held[name]) for name, amount in charged.items() if name in held}


def _less(whole: Resources, part: Resources) -> Resources:
    rest = dict(whole)
    add(rest, part, -1)
    return rest
