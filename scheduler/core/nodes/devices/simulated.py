"""Changes to claims that a simulation makes. Each adds the steps that undo it to a list."""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import add
from scheduler.core.nodes.devices.choice import choose
from scheduler.core.nodes.devices.claims import ClaimState
from scheduler.core.nodes.devices.inventory import NO_DEVICES
from scheduler.core.nodes.devices.store import DeviceStore

Undo = list[Callable[[], object]]


def hold(store: DeviceStore, undo: Undo, pod: Pod, node: str, *, is_forecast: bool) -> None:
    """Allocate a pod's claims on a node.

    Room is also reserved for pods whose devices are not free yet. Such a pod gets devices that are
    taken, and the node's count of free devices falls below zero, as its free CPU would.
    """
    on_node = partial(choose, store, pod, node, is_forecast=is_forecast)
    devices = store.availability.devices.get(node, NO_DEVICES)
    chosen, owed = on_node(), dict[str, int]()
    for each in (on_node(taken=0) or ()) if chosen is None else chosen:
        state = store.claims.get(each.claim.key)
        for result in each.allocation.devices if chosen is None and not state.allocation else ():
            if result.id in store.claims.by_device and not result.admin_access:
                add(owed, dict.fromkeys(next(devices.among(devices.bits[result.id])).resources, 1))
        _put(store, undo, each.claim.key, each.held_by(pod, state))
    if owed:
        counts, slot = store.nodes.devices, store.nodes.slots[node]
        counts.owe(slot, owed, 1)
        undo.append(partial(counts.owe, slot, owed, -1))


def end(store: DeviceStore, undo: Undo, pod: Pod) -> None:
    """Free the devices of the claims of which this pod is the last user."""
    for key in store.claims.keys_of(pod):
        state = store.claims.get(key)
        holders = tuple(uid for uid in state.holders if uid != pod.uid)
        assumed = state.assumed if holders else None
        state = replace(state, holders=holders, assumed=assumed, ended=state.ended | {pod.uid})
        is_cleared = state.is_cleared or store.claims.will_be_cleared(state)
        _put(store, undo, key, replace(state, is_cleared=is_cleared))


def clear(store: DeviceStore, undo: Undo, keys: Iterable[str]) -> None:
    for key in keys:
        _put(store, undo, key, replace(store.claims.get(key), is_cleared=True))


def free_some(store: DeviceStore, undo: Undo, node: str, resource: str, count: int) -> None:
    """Take some of a node's devices from whichever claims have them."""
    devices = store.availability.devices[node]
    for each in devices.among(devices.by_resource[resource]):
        for key in list(store.claims.by_device.get(each.id, ())):
            state = store.claims.get(key)
            if count > 0 and state.seen and (allocation := state.seen_allocation):
                others = tuple(result for result in allocation.devices if result.id != each.id)
                smaller = replace(state.seen, allocation=replace(allocation, devices=others))
                _put(store, undo, key, replace(state, seen=smaller))
                count -= 1


def set_charged(store: DeviceStore, undo: Undo, pod: Pod, is_charged: bool) -> None:
    overrides = store.claims.simulated_charges
    if pod.uid in overrides:
        undo.append(partial(overrides.__setitem__, pod.uid, overrides[pod.uid]))
    else:
        undo.append(partial(overrides.pop, pod.uid))
    overrides[pod.uid] = is_charged


def _put(store: DeviceStore, undo: Undo, key: str, state: ClaimState) -> None:
    undo.append(partial(store.simulate, key, store.claims.get(key)))
    store.simulate(key, state)
