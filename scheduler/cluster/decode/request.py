"""A pod's effective request: what it takes from a node."""

from collections import defaultdict
from fractions import Fraction
from functools import lru_cache

import msgspec

from scheduler.cluster.decode.amounts import capped, exact
from scheduler.cluster.decode.podspec import Container, PodSpec, PodStatus
from scheduler.cluster.decode.problems import Problems
from scheduler.cluster.decode.wire import Quantities
from scheduler.core.quantity import LARGEST, QuantityError
from scheduler.core.resources import CPU, MEMORY, PODS, Resources

_Exact = dict[str, Fraction]
_Sizes = list[Quantities]  # Of one container, which holds the largest while it is being resized.


class _Sizing(msgspec.Struct, array_like=True, gc=False):
    """All that the request depends on. Pods that agree in this share one mapping."""

    containers: list[_Sizes]
    init_containers: list[tuple[_Sizes, bool]]  # With whether each is a sidecar.
    pod_level: Quantities
    overhead: Quantities


def request(spec: PodSpec, status: PodStatus) -> tuple[Resources, str]:
    """The request, and what could not be counted in it."""
    statuses = (*status.container_statuses, *status.init_container_statuses)
    held = {
        each.name: [each.resources.requests, each.allocated_resources]
        for each in statuses
        if each.resources and spec.node_name
    }
    infeasible = bool(held) and any(
        each.type == "PodResizePending" and each.reason == "Infeasible"
        for each in status.conditions
    )

    def sizes(container: Container) -> _Sizes:
        actual = held.get(container.name, [])
        return actual if actual and infeasible else [container.resources.requests, *actual]

    sizing = _Sizing(
        [sizes(each) for each in spec.containers],
        [
            (sizes(each), True) if each.is_sidecar else ([each.resources.requests], False)
            for each in spec.init_containers
        ],
        spec.resources.requests,
        spec.overhead,
    )
    amounts, problem, unread = _request(msgspec.json.encode(sizing))
    if unread and spec.node_name:
        # All that the API server accepts and we cannot read is enormous, such as 1e9999.
        return {**amounts, **dict.fromkeys(unread, LARGEST)}, problem
    return amounts, problem


@lru_cache(maxsize=4096)
def _request(encoded: bytes) -> tuple[Resources, str, list[str]]:
    sizing = msgspec.json.decode(encoded, type=_Sizing)
    problems = Problems()
    unread = []

    def read(field: str, *sizes: Quantities) -> _Exact:
        found = []
        for quantities in sizes:
            for resource, quantity in quantities.items():
                try:
                    found.append({resource: exact(quantity)})
                except QuantityError as error:
                    problems.append(f"spec.{field}.{resource}: {error}")
                    unread.append(resource)
        return _largest(*found)

    sidecars: _Exact = {}
    init_peak: _Exact = {}
    for index, (sizes, is_sidecar) in enumerate(sizing.init_containers):
        so_far = _sum(sidecars, read(f"initContainers[{index}].resources.requests", *sizes))
        init_peak = _largest(init_peak, so_far)
        if is_sidecar:
            sidecars = so_far
    containers = [
        read(f"containers[{index}].resources.requests", *sizes)
        for index, sizes in enumerate(sizing.containers)
    ]
    needed = _largest(_sum(sidecars, *containers), init_peak)
    for resource, value in read("resources.requests", sizing.pod_level).items():
        if resource in (CPU, MEMORY) or resource.startswith("hugepages-"):
            needed[resource] = value
    needed = _sum(needed, read("overhead", sizing.overhead))
    amounts = {resource: capped(resource, value) for resource, value in needed.items() if value}
    return amounts | {PODS: 1}, str(problems), unread


def _sum(*parts: _Exact) -> _Exact:
    result: _Exact = defaultdict(Fraction)
    for part in parts:
        for resource, value in part.items():
            result[resource] += value
    return result


def _largest(*parts: _Exact) -> _Exact:
    result: _Exact = {}
    for part in parts:
        for resource, value in part.items():
            result[resource] = max(value, result.get(resource, value))
    return result
