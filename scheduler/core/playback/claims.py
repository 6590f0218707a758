"""What the API server and the claim controller would do with device claims, if all went well."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from scheduler.core.api.decisions import Decision, DeleteExtendedClaim, ReleaseClaim, ReserveClaims
from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.objects.devices import CLAIM_FINALIZER, Allocation, Consumer, ResourceClaim
from scheduler.core.api.objects.pod import Pod
from scheduler.core.state.state import State


def after_write(
    decision: Decision, current: Callable[[str], ResourceClaim | None]
) -> Iterator[Seen | Gone]:
    """The events that follow a decision. Apply each before asking for the next."""
    match decision:
        case ReserveClaims(pod, claims):
            for claim, allocation in claims:
                yield Seen(reserved(current(claim.key) or claim, allocation, pod))
        case ReleaseClaim(pod, claim):
            yield Seen(without_consumer(current(claim.key) or claim, pod.uid))
        case DeleteExtendedClaim(_, claim):
            yield Gone(ResourceClaim, claim.key)


def reserved(claim: ResourceClaim, allocation: Allocation | None, pod: Pod) -> ResourceClaim:
    added = () if claim.is_reserved_for(pod.uid) else (Consumer(pod.name, pod.uid),)
    return replace(
        claim,
        allocation=claim.allocation or allocation,
        reserved_for=(*claim.reserved_for, *added),
        finalizers=claim.finalizers if claim.allocation else (CLAIM_FINALIZER,),
    )


def without_consumer(claim: ResourceClaim, uid: str) -> ResourceClaim:
    others = tuple(each for each in claim.reserved_for if each.uid != uid)
    return replace(claim, reserved_for=others, allocation=claim.allocation if others else None)


def as_decided(state: State) -> dict[str, ResourceClaim]:
    """By key, the claims of pods that have a node from us, as they will be once those are bound."""
    devices, claims = state.node_cache.devices, dict[str, ResourceClaim]()
    for pod, chosen in devices.binder.choices():
        key = chosen.claim.key
        current = claims.get(key) or devices.claims.get(key).seen or chosen.claim
        claims[key] = reserved(current, chosen.allocation, pod)
    return claims


def as_cleared(state: State) -> Iterator[ResourceClaim]:
    """The claims whose pods have all ended, as the claim controller will leave them."""
    devices = state.node_cache.devices
    for claim in filter(None, (devices.claims.get(key).seen for key in devices.clearing)):
        yield replace(claim, allocation=None, reserved_for=())
