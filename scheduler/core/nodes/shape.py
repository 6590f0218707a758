"""A shape is the part of a pod that filter plugins read. Filters run once per shape, not pod."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.constraints import UNCONSTRAINED, Constraints, PodTerm, Spread
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import total
from scheduler.core.nodes.device_needs import DeviceNeeds

_CACHE_SIZE = 4096


class Shape(Struct, frozen=True, cache_hash=True):
    namespace: str
    requests: tuple[tuple[str, int], ...]
    constraints: Constraints
    labels: tuple[tuple[str, str], ...]  # Only those that some pod's selector reads.
    pod_requests: tuple[tuple[str, int], ...]  # Its `requests` without the devices of its claims.
    devices: DeviceNeeds | None


class ShapeCache:
    """Computes pods' shapes, ignoring labels that no selector uses, such as a Spark executor ID."""

    def __init__(self, device_needs: Callable[[Pod], DeviceNeeds | None] = lambda _: None) -> None:
        self._device_needs = device_needs
        self._selector_keys: set[str] = set()
        self._last_constraints = UNCONSTRAINED
        # Equal shapes become one object, which is hashed once and compared by identity.
        self._intern = lru_cache(_CACHE_SIZE)(_shape)

    def shape(self, pod: Pod) -> Shape:
        keys = self._selector_keys
        selected = keys and [each for each in pod.labels.items() if each[0] in keys]
        requests, constraints = tuple(pod.requests.items()), without_device_claims(pod.constraints)
        return self._intern(
            pod.namespace, requests, constraints, self._device_needs(pod), *selected
        )

    def add_selector_keys(self, pod: Pod) -> set[str]:
        """Record and return the pod's new selector keys. Pods with such a label change shape."""
        if pod.constraints is self._last_constraints:
            return set()
        self._last_constraints = pod.constraints
        new = {
            requirement.key
            for term in _terms_that_select_pods(pod.constraints)
            if term.selector
            for requirement in term.selector.requirements
        } - self._selector_keys
        self._selector_keys |= new
        return new


def without_device_claims(constraints: Constraints) -> Constraints:
    """Each pod has claims of its own, whose names would make like pods differ."""
    return replace(constraints, device_claims=()) if constraints.device_claims else constraints


def _shape(
    namespace: str,
    requests: tuple[tuple[str, int], ...],
    constraints: Constraints,
    devices: DeviceNeeds | None,
    *labels: tuple[str, str],
) -> Shape:
    requests = tuple(sorted(requests))
    room = (
        tuple(sorted(total([dict(requests), dict(devices.room)]).items())) if devices else requests
    )
    return Shape(namespace, room, constraints, tuple(sorted(labels)), requests, devices)


def _terms_that_select_pods(constraints: Constraints) -> Iterator[PodTerm | Spread]:
    yield from constraints.affinity
    yield from constraints.anti_affinity
    yield from constraints.spread
    yield from (term for _, term in constraints.preferred_pods)
