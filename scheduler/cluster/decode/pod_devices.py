"""Decodes the devices that a pod asks for: by its claims, or as extended resources."""

from functools import lru_cache
from itertools import pairwise

import msgspec

from scheduler.cluster.decode.amounts import amount_or
from scheduler.cluster.decode.podspec import PodSpec, WirePod
from scheduler.cluster.decode.wire import Quantities
from scheduler.core.api.objects.devices import DeviceClaimUse, ExtendedRequest
from scheduler.core.api.resources import Resources

# A container's name, its requests, and whether it ends before the next one starts.
_Container = tuple[str, Quantities, bool]


def device_claims(pod: WirePod) -> tuple[DeviceClaimUse, ...]:
    created = {each.name: each.resource_claim_name for each in pod.status.resource_claim_statuses}
    uses = []
    for entry in pod.spec.resource_claims:
        if entry.resource_claim_name:
            uses.append(DeviceClaimUse(entry.resource_claim_name, entry.name))
        elif (name := created.get(entry.name, "")) is not None:
            template, owner = entry.resource_claim_template_name, pod.metadata
            uses.append(DeviceClaimUse(name, entry.name, template, owner.uid, owner.name))
    return tuple(uses)


def extended_requests(spec: PodSpec, requests: Resources) -> tuple[ExtendedRequest, ...]:
    """Return the requests of the claim that the pod needs where classes serve its resources."""
    if spec.node_name or "/" not in "".join(requests):
        return ()
    containers = [(c.name, c.resources.requests, not c.is_sidecar) for c in spec.init_containers]
    containers += [(c.name, c.resources.requests, False) for c in spec.containers]
    return _extended_requests(msgspec.json.encode(containers))


@lru_cache(maxsize=1024)
def _extended_requests(encoded: bytes) -> tuple[ExtendedRequest, ...]:
    containers = msgspec.json.decode(encoded, type=list[_Container])
    resources = sorted({name for _, requests, _ in containers for name in requests if "/" in name})
    found: list[ExtendedRequest] = []
    for resource in resources:
        ranges = _device_ranges(containers, resource)
        # A container gets whole requests, so a request ends wherever some container's range does.
        bounds = sorted({bound for each in ranges.values() for bound in (each.start, each.stop)})
        for start, stop in pairwise(bounds):
            users = tuple(name for name, each in ranges.items() if start in each)
            found.append(ExtendedRequest(f"request-{len(found)}", resource, stop - start, users))
    return tuple(found)


def _device_ranges(containers: list[_Container], resource: str) -> dict[str, range]:
    """Number the pod's devices from 0, and say which of them each container uses."""
    ranges, first_free = {}, 0
    for name, requests, ends_first in containers:
        if count := amount_or(0, resource, requests.get(resource, 0)):
            ranges[name] = range(first_free, first_free + count)
            if not ends_first:
                first_free += count
    return ranges
