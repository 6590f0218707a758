"""Finds a waiting pod's claims, and what it still needs of devices."""

from functools import lru_cache

from msgspec.structs import replace

from scheduler.core.api.objects.devices import (
    ClaimSpec,
    DeviceRequest,
    ExactRequest,
)
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import add
from scheduler.core.nodes.device_needs import DeviceNeeds, NamedClaim
from scheduler.core.nodes.devices import estimates
from scheduler.core.nodes.devices.availability import Demand
from scheduler.core.nodes.devices.claims import named_keys
from scheduler.core.nodes.devices.store import DeviceStore


def needs_of(store: DeviceStore, pod: Pod, *, is_forecast: bool) -> DeviceNeeds | None:
    claims: list[ClaimSpec | NamedClaim] = []
    room: dict[str, int] = {}
    for key in named_keys(pod):
        state = store.claims.get(key)
        if not state.seen:
            continue  # The pod is set aside until its claim exists.
        if state.allocation or len(store.claims.users(key)) > 1:
            claims.append(NamedClaim(key, state.seen.is_reserved_for(pod.uid)))
        else:
            claims.append(_without_config(state.seen.spec))
        if not state.allocation and is_first_of_its_gang(store, pod, key):
            add(room, estimates.least(store.inventory, state.seen.spec))
    extended = _extended_requests(store, pod) if is_forecast or not store.unwatched else ()
    if not claims and not extended:
        return None
    return DeviceNeeds(tuple(claims), extended, tuple(sorted(room.items())), is_forecast)


def demand_of(store: DeviceStore, needs: DeviceNeeds) -> Demand:
    """What is left to allocate now. An earlier pod may have got a claim that this one shares."""
    specs = []
    for each in needs.claims:
        if isinstance(each, ClaimSpec):
            specs.append(each)
        elif (state := store.claims.get(each.key)).seen and not state.allocation:
            specs.append(_without_config(state.seen.spec))
    classes = store.inventory.classes
    extended = (each for each in needs.extended if each[1].alternatives[0].device_class in classes)
    return Demand(tuple(specs), tuple(extended), needs.is_forecast)


def is_first_of_its_gang(store: DeviceStore, pod: Pod, key: str) -> bool:
    """A gang's needs are the sum of its members', so a claim that they share counts for one."""
    if not (pod.gang or pod.gang_source or pod.gang_name):
        return True
    users = (store.claims.pods[uid] for uid in store.claims.users(key) if uid in store.claims.pods)
    members = (each for each in users if _gang(each) == _gang(pod) and not each.terminating)
    return next(members, pod).uid == pod.uid


def _gang(pod: Pod) -> tuple[str, str]:
    return pod.submission.application, pod.gang_name


def _extended_requests(store: DeviceStore, pod: Pod) -> tuple[tuple[str, DeviceRequest], ...]:
    serving = store.inventory.names.serving
    return tuple(
        (each.resource, _request(each.name, serving[each.resource].name, each.count))
        for each in pod.extended_requests
        if each.resource in serving
    )


def _request(name: str, device_class: str, count: int) -> DeviceRequest:
    return DeviceRequest(name, (ExactRequest(name, device_class, count=count),))


@lru_cache(maxsize=1024)
def _without_config(spec: ClaimSpec) -> ClaimSpec:
    """Configuration has no say in which devices fit. Equal specs also become one object here."""
    return replace(spec, config=())
