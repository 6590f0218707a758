"""Whether a node can use a pod's allocated claims, and has devices for its other claims."""

from collections.abc import Iterator, Sequence

from scheduler.core.api.objects.devices import MAX_CONSUMERS_PER_CLAIM
from scheduler.core.nodes.cluster_events import ROOM, ClusterEvent
from scheduler.core.nodes.device_needs import DeviceNeeds, NamedClaim
from scheduler.core.nodes.devices.needs import demand_of
from scheduler.core.nodes.devices.store import DeviceStore
from scheduler.core.nodes.plugins import FilterPlugin, Refusal
from scheduler.core.nodes.shape import Shape

PUBLISHED: ClusterEvent = "a slice, a device class or a device taint rule changed"
NOT_AVAILABLE = "resourceclaim not available on the node"


def claim_changed(key: str) -> ClusterEvent:
    return ("ResourceClaim", key)


class DynamicResources(FilterPlugin):
    """It applies to the shapes that have `devices`."""

    def __init__(self, store: DeviceStore) -> None:
        super().__init__(store.nodes)
        self._store = store

    def rejection(self, shape: Shape) -> Refusal | None:
        store, needs = self._store, shape.devices
        assert needs
        for each in _named(needs):
            state, lifted_by = store.claims.get(each.key), (claim_changed(each.key),)
            if not state.seen:
                return Refusal(
                    f'resourceclaim "{each.key}" not found', self.nodes.present, lifted_by
                )
            if not each.is_reserved and len(state.consumers) >= MAX_CONSUMERS_PER_CLAIM:
                most = f"{MAX_CONSUMERS_PER_CLAIM} pods, which is the most that can share a claim"
                reason = f'resourceclaim "{each.key}" is reserved for {most}'
                return Refusal(reason, self.nodes.present, lifted_by)
        specs, allocator = demand_of(store, needs).specs, store.availability.allocator
        if reason := allocator.rejection(specs, is_forecast=needs.is_forecast):
            return Refusal(reason, self.nodes.present, (PUBLISHED, *_claim_events(needs)))
        return None

    def refusals(self, shape: Shape) -> Sequence[Refusal]:
        assert shape.devices
        return [*self._unallocated(shape.devices), *self._allocated(shape.devices)]

    def _unallocated(self, needs: DeviceNeeds) -> Iterator[Refusal]:
        demand = demand_of(self._store, needs)
        if demand.is_empty:
            return
        answer = self._store.availability.answer(demand)
        lifted_by = (PUBLISHED, *_claim_events(needs))
        for reason, number in answer.reasons.items():
            refused = ~answer.fits
            if len(answer.reasons) > 1:
                refused &= answer.reason_numbers == number
            yield Refusal(reason, refused & ~answer.fits_when_empty, lifted_by)
            yield Refusal(
                reason,
                refused & answer.fits_when_empty,
                (ROOM,),
                lifted_by_eviction=True,
                lifted_by_node_edit=True,
            )

    def _allocated(self, needs: DeviceNeeds) -> Iterator[Refusal]:
        for each in _named(needs):
            allocation = self._store.claims.get(each.key).allocation
            if allocation and allocation.node_selector is not None:
                elsewhere = ~self.nodes.matching(allocation.node_selector)
                yield Refusal(NOT_AVAILABLE, elsewhere, (claim_changed(each.key),))


def _named(needs: DeviceNeeds) -> list[NamedClaim]:
    return [each for each in needs.claims if isinstance(each, NamedClaim)]


def _claim_events(needs: DeviceNeeds) -> list[ClusterEvent]:
    return [claim_changed(each.key) for each in _named(needs)]
