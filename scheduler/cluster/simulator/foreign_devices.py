"""How the stand-in for the default scheduler allocates devices.

It evaluates no selectors and no constraints: any free device in a node's own slices will do.
"""

from collections.abc import Iterator
from itertools import islice

from scheduler.cluster.simulator.server import ApiServer
from scheduler.core.api.decisions import ReserveClaims
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.devices import (
    AllocatedDevice,
    Allocation,
    DeviceId,
    ResourceClaim,
    ResourceSlice,
)
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.selectors import NodeTerm, Requirement


def choose_devices(server: ApiServer, pod: Pod, node: Node) -> ReserveClaims | None:
    """The write that gives the pod its devices on this node, or None if it cannot have them."""
    free = _free_devices(server, node)
    choices: list[tuple[ResourceClaim, Allocation | None]] = []
    for use in pod.constraints.device_claims:
        stored = server.get(ResourceClaim, f"{pod.namespace}/{use.name}")
        if not stored or (claim := stored.object).terminating:
            return None
        if claim.allocation:
            if not selects(claim.allocation.node_selector, node):
                return None
            choices.append((claim, None))
        elif allocation := _allocate(claim, node, free):
            choices.append((claim, allocation))
        else:
            return None
    return ReserveClaims(pod, tuple(choices))


def selects(terms: tuple[NodeTerm, ...] | None, node: Node) -> bool:
    """Whether a node selector, which may be absent, accepts the node."""
    return terms is None or any(term.matches(node.name, node.labels) for term in terms)


def _allocate(claim: ResourceClaim, node: Node, free: Iterator[DeviceId]) -> Allocation | None:
    devices: list[AllocatedDevice] = []
    for request in claim.spec.requests:
        first = request.alternatives[0]
        if len(found := list(islice(free, first.count))) < (first.count or 1):
            return None
        devices += (AllocatedDevice(first.name, *device) for device in found)
    on_node = NodeTerm(names=(Requirement("metadata.name", "In", (node.name,)),))
    return Allocation(tuple(devices), node_selector=(on_node,))


def _free_devices(server: ApiServer, node: Node) -> Iterator[DeviceId]:
    allocations = filter(None, (claim.allocation for claim in server.listed(ResourceClaim)))
    taken = {device.id for allocation in allocations for device in allocation.devices}
    for each in server.listed(ResourceSlice):
        if each.node == node.name:
            published = ((each.driver, each.pool, device.name) for device in each.devices)
            yield from (device for device in published if device not in taken)
