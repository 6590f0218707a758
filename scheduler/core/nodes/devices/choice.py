"""Chooses the devices for a pod on its node, and says how that changes each of its claims."""

import hashlib

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.devices import Allocation, ResourceClaim
from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.devices.claims import ClaimState, named_keys
from scheduler.core.nodes.devices.needs import demand_of, needs_of
from scheduler.core.nodes.devices.search import solve
from scheduler.core.nodes.devices.store import DeviceStore

_MAX_PREFIX_LENGTH = 200


class Chosen(Struct, frozen=True):
    claim: ResourceClaim  # One for extended resources does not exist yet, and so has no UID.
    allocation: Allocation

    def held_by(self, pod: Pod, state: ClaimState) -> ClaimState:
        return replace(
            state,
            assumed=None if state.seen_allocation else self.allocation,
            holders=(*state.holders, pod.uid),
            extended_for=pod.uid if self.claim.for_extended_resources else "",
            extended_spec=self.claim.spec if self.claim.for_extended_resources else None,
        )


def choose(
    store: DeviceStore, pod: Pod, name: str, *, is_forecast: bool, taken: int | None = None
) -> list[Chosen] | None:
    """An allocation for each of the pod's claims, or None if the node lacks the devices.

    `taken` replaces the set of the node's devices that are really taken.
    """
    availability, node = store.availability, store.nodes.get(name)
    states = list(map(store.claims.get, named_keys(pod)))
    if not is_forecast and not all(state.seen for state in states):
        return None
    if not (needs := needs_of(store, pod, is_forecast=is_forecast)):
        return []
    demand = demand_of(store, needs)
    if not node or availability.allocator.rejection(demand.specs, is_forecast=is_forecast):
        return None
    devices, on_node = availability.problem_on(demand, node)
    taken = availability.taken.get(name, 0) if taken is None else taken
    result = solve(on_node.problem, taken & on_node.candidates)
    if result.choices is None:
        return None
    claims = [(state.seen, state.allocation) for state in states if state.seen]
    if demand.extended_on(node):
        spec = demand.specs_on(node)[-1]
        new = ResourceClaim(pod.namespace, _extended_claim_name(pod), spec=spec, controller=pod.uid)
        claims.append((replace(new, for_extended_resources=True), None))
    specs = [claim.spec for claim, allocation in claims if not allocation]
    allocations = availability.allocator.allocations(specs, devices, result.choices)
    return [Chosen(claim, allocation or next(allocations)) for claim, allocation in claims]


def _extended_claim_name(pod: Pod) -> str:
    prefix = pod.name[:_MAX_PREFIX_LENGTH].rstrip(".-")
    return f"{prefix}-extended-resources-{hashlib.sha256(pod.uid.encode()).hexdigest()[:10]}"
