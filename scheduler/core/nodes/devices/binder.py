"""Allocates and reserves a pod's claims before its Binding.

The API server accepts one device in two claims, so nothing but this cache prevents that. Chosen
devices therefore stay taken until our write is seen or refused, even if the pod has gone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from scheduler.core.api.decisions import ReserveClaims
from scheduler.core.api.objects.devices import DeviceKind, device_ids
from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.cluster_events import ClusterEvent
from scheduler.core.nodes.devices.choice import Chosen, choose
from scheduler.core.nodes.devices.store import DeviceStore
from scheduler.core.nodes.reserve import PreBindStatus

_WAITING, _DONE = PreBindStatus(), PreBindStatus(done=True)


@dataclass(slots=True)
class _Hold:
    """The claims of a pod that has a node from us, but is not bound."""

    pod: Pod
    chosen: list[Chosen]
    unwritten: set[str] = field(default_factory=set)  # Those not yet seen reserved for the pod.
    failure: str = ""


class ClaimBinder:
    """The `ReservePlugin` for device claims."""

    subject = "device claims"
    is_slow = False

    def __init__(self, store: DeviceStore, timeout: float) -> None:
        self.timeout = timeout
        self._store = store
        self._holds: dict[str, _Hold] = {}
        # The pods that gave up their node during a write, and when to stop expecting its outcome.
        self.unsettled: dict[str, float | None] = {}

    def holds(self, uid: str) -> bool:
        return uid in self._holds

    def choices(self) -> Iterator[tuple[Pod, Chosen]]:
        """The claims of the pods that have a node from us, but are not bound."""
        holds = (hold for uid, hold in self._holds.items() if uid not in self.unsettled)
        return ((hold.pod, each) for hold in holds for each in hold.chosen)

    def forecast(self, pod: Pod, node: str) -> None:
        """Keep devices for a pod that another scheduler will allocate for. Nothing is written."""
        store = self._store
        hold = self._holds[pod.uid] = _Hold(pod, choose(store, pod, node, is_forecast=True) or [])
        for each in hold.chosen:
            store.update(each.claim.key, each.held_by(pod, store.claims.get(each.claim.key)))

    def is_forecast_stale(self, uid: str) -> bool:
        """Whether the other scheduler has given a device that was kept for this pod to another."""
        claims, hold = self._store.claims, self._holds.get(uid)
        if not hold or any(claims.get(key).seen for key in claims.extended_keys(uid)):
            return False
        keys = (each.claim.key for each in hold.chosen)
        return any(claims.get(key).assumed and self._contested_device(key) for key in keys)

    def reserve(self, pod: Pod, node: str) -> list[ReserveClaims]:
        store, writes = self._store, []
        chosen = choose(store, pod, node, is_forecast=False)
        hold = self._holds[pod.uid] = _Hold(pod, chosen or [])
        if chosen is None:
            hold.failure = f"its claims cannot be allocated on node {node}"
        for each in hold.chosen:
            claim, state = each.claim, store.claims.get(each.claim.key)
            if not claim.is_reserved_for(pod.uid):
                hold.unwritten.add(claim.key)
                allocated = replace(claim, allocation=each.allocation), None
                writes.append(allocated if state.allocation else (claim, each.allocation))
            store.update(claim.key, each.held_by(pod, state))
        return [ReserveClaims(pod, tuple(writes))] if writes else []

    def unreserve(self, pod: Pod) -> Iterable[ClusterEvent]:
        if (hold := self._holds.get(pod.uid)) and hold.unwritten:
            self.unsettled.setdefault(pod.uid, None)
        else:
            self._drop_hold(pod.uid)
        return ()

    def pre_bind(self, pod: Pod, node: str) -> PreBindStatus:
        hold = self._holds[pod.uid]
        if hold.unwritten or (hold.chosen and DeviceKind.CLAIMS in self._store.unwatched):
            return _WAITING
        failures = (self._failure(pod, each) for each in hold.chosen)
        failure = hold.failure or next(filter(None, failures), "")
        return PreBindStatus(failure=failure) if failure else _DONE

    def claim_seen(self, key: str) -> None:
        state = self._store.claims.get(key)
        for uid in state.holders:
            if (hold := self._holds.get(uid)) and state.seen and state.seen.is_reserved_for(uid):
                hold.unwritten.discard(key)
                if not hold.unwritten and uid in self.unsettled:
                    self._drop_hold(uid)

    def write_ended(self, uid: str) -> None:
        """Nothing more will be written for the pod."""
        if hold := self._holds.get(uid):
            hold.unwritten.clear()
        if uid in self.unsettled:
            self._drop_hold(uid)

    def _drop_hold(self, uid: str) -> None:
        store, hold = self._store, self._holds.pop(uid, None)
        if not hold:
            return
        if self.unsettled.pop(uid, False) is not False:
            store.changes.pods[uid] = None
        for key in (each.claim.key for each in hold.chosen):
            state = store.claims.get(key)
            holders = tuple(each for each in state.holders if each != uid)
            state = replace(state, holders=holders, assumed=state.assumed if holders else None)
            store.update(key, state)

    def _failure(self, pod: Pod, chosen: Chosen) -> str:
        key = chosen.claim.key
        claim = self._store.claims.get(key).seen
        if not claim or claim.terminating or chosen.claim.uid not in ("", claim.uid):
            return f"claim {key} got deleted in the meantime"
        if not claim.allocation or not claim.is_reserved_for(pod.uid):
            return f"claim {key} is no longer reserved for it"
        if device_ids(claim.allocation) != device_ids(chosen.allocation):
            return f"claim {key} got allocated elsewhere in the meantime"
        return self._contested_device(key)

    def _contested_device(self, key: str) -> str:
        """Names a device that the cluster shows in another claim too, if there is one.

        One watch delivers all claims in order. So once our own write is seen, so is every
        allocation that another scheduler wrote before it.
        """
        claims, inventory = self._store.claims, self._store.inventory
        for device in claims.get(key).resources:
            published = inventory.find(device)
            # An unsupported device may allow several allocations.
            if published and published.device.unsupported:
                continue
            if any(
                other != key and claims.get(other).seen_allocation
                for other in claims.by_device[device]
            ):
                return (
                    f"device {'/'.join(device)} of claim {key} is also allocated to another claim"
                )
        return ""
