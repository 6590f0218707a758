"""What a pod's devices add to its requests. A claim is charged to just one of its pods."""

from collections import Counter
from collections.abc import Iterator

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import Resources, add, total
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.device_needs import DeviceNeeds
from scheduler.core.nodes.devices import estimates
from scheduler.core.nodes.devices.availability import Answer
from scheduler.core.nodes.devices.claims import named_keys
from scheduler.core.nodes.devices.needs import demand_of, is_first_of_its_gang
from scheduler.core.nodes.devices.store import DeviceStore


def of_pod(store: DeviceStore, pod: Pod, *, likely: bool) -> Resources:
    """For a claim that is not allocated, this is the least it takes, or else what is `likely`."""
    amounts = _of_extended_resources(store, pod)
    for key in named_keys(pod):
        state, payer = store.claims.get(key), store.claims.payer(key)
        if not state.seen or not (
            payer == pod.uid if payer else is_first_of_its_gang(store, pod, key)
        ):
            continue
        if state.allocation:
            add(amounts, Counter(state.resources.values()))
        elif likely:
            add(amounts, estimates.likely(store.inventory, store.nodes, state.seen.spec))
        else:
            add(amounts, estimates.least(store.inventory, state.seen.spec))
    return amounts


def on_node(store: DeviceStore, pod: Pod, needs: DeviceNeeds, node: str) -> Resources | None:
    """For a waiting pod. None if the node could never give it its devices."""
    answer, slot = _answer(store, needs), store.nodes.slots.get(node)
    if not answer:
        return _of_allocated_claims(store, pod)
    if slot is None or not answer.fits_when_empty[slot]:
        return None
    price = list(answer.prices)[answer.price_numbers[slot]]
    return total([dict(price), _of_allocated_claims(store, pod)])


def by_nodes(store: DeviceStore, pod: Pod, needs: DeviceNeeds) -> Iterator[tuple[Resources, Mask]]:
    """Each answer that `on_node` can give, with the nodes for which it does."""
    allocated = _of_allocated_claims(store, pod)
    if not (answer := _answer(store, needs)):
        yield allocated, store.nodes.present
        return
    for price, number in answer.prices.items():
        if (nodes := answer.fits_when_empty & (answer.price_numbers == number)).any():
            yield total([dict(price), allocated]), nodes


def _answer(store: DeviceStore, needs: DeviceNeeds) -> Answer | None:
    demand, availability = demand_of(store, needs), store.availability
    is_rejected = availability.allocator.rejection(demand.specs, is_forecast=needs.is_forecast)
    return availability.answer(demand) if not (demand.is_empty or is_rejected) else None


def _of_allocated_claims(store: DeviceStore, pod: Pod) -> Resources:
    claims = store.claims
    unpaid = (key for key in named_keys(pod) if claims.get(key).resources)
    return total(
        Counter(claims.get(key).resources.values())
        for key in unpaid
        if claims.payer(key) in ("", pod.uid)
    )


def _of_extended_resources(store: DeviceStore, pod: Pod) -> dict[str, int]:
    """Devices that serve an extended resource are charged in place of the request for it."""
    states = [store.claims.get(key) for key in store.claims.extended_keys(pod.uid)]
    # In gate mode, the other scheduler's claim exists beside our forecast until the pod is bound.
    state = max(states, key=lambda each: bool(each.seen_allocation), default=None)
    if not state or not state.resources or not store.claims.is_charged(pod.uid):
        return {}
    amounts = dict(Counter(state.resources.values()))
    add(amounts, {r: pod.requests[r] for r in store.served_by(state) if r in pod.requests}, -1)
    return amounts
