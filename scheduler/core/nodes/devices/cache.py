"""The interface to devices and claims."""

from collections.abc import Callable, Iterator

from scheduler.core.api.config import DeviceResource
from scheduler.core.api.objects.devices import (
    CLASS_RESOURCE_PREFIX,
    DeviceClass,
    DeviceObject,
    DeviceTaintRule,
    ResourceClaim,
    ResourceSlice,
)
from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.device_needs import DeviceNeeds
from scheduler.core.nodes.devices.binder import ClaimBinder
from scheduler.core.nodes.devices.filter import DynamicResources
from scheduler.core.nodes.devices.needs import needs_of
from scheduler.core.nodes.devices.releases import Releases
from scheduler.core.nodes.devices.store import DeviceStore
from scheduler.core.nodes.table import NodeTable


class DeviceCache:
    def __init__(self, nodes: NodeTable, timeout: float, on_change: Callable[[], None]) -> None:
        self.store = store = DeviceStore(nodes, on_change)
        self.claims = store.claims
        self.filter = DynamicResources(store)
        self.binder = ClaimBinder(store, timeout)
        self.releases = Releases(store)
        self.is_ours: Callable[[Pod], bool] = lambda _: True
        self._inventory = store.inventory

    def objects(self) -> Iterator[DeviceObject]:
        inventory = self._inventory
        for objects in (inventory.classes, inventory.rules, inventory.slices):
            yield from objects.values()
        yield from (state.seen for _, state in self.claims if state.seen)

    def put(self, kind: type, key: str, new: DeviceObject | None) -> None:
        store, inventory = self.store, self._inventory
        if kind is ResourceClaim:
            store.put_claim(key, new if isinstance(new, ResourceClaim) else None)
            self.binder.claim_seen(key)
            self.releases.claim_seen(key)
        elif kind is ResourceSlice:
            if new != inventory.slices.get(key):
                store.put_slice(key, new if isinstance(new, ResourceSlice) else None)
        else:
            old = (inventory.classes if kind is DeviceClass else inventory.rules).pop(key, None)
            if isinstance(new, DeviceClass):
                inventory.classes[key] = new
            elif isinstance(new, DeviceTaintRule):
                inventory.rules[key] = new
            if new != old:
                store.republish()

    def put_unwatched(self, kind: str, reason: str) -> None:
        """Say why a kind cannot be watched, or with no reason that it can."""
        if self.store.unwatched.pop(kind, "") != reason:
            self.store.changes.all_pods = True
        if reason:
            self.store.unwatched[kind] = reason

    def put_pod(self, uid: str, pod: Pod | None) -> None:
        for each in pod.extended_requests if pod else ():
            self._note_request(each.resource)
        uses_claims = pod and (pod.constraints.device_claims or pod.extended_claim)
        if uses_claims or uid in self.claims.pods:
            if (old := self.claims.pods.get(uid)) and not pod and self.binder.holds(uid):
                self.releases.abandon(old)
            for key in self.claims.put_pod(uid, pod if uses_claims else None):
                self.store.changes.claims[key] = None

    def configure(self, devices: tuple[DeviceResource, ...]) -> None:
        if devices != self._inventory.configured:
            self._inventory.configured = devices
            self.store.republish()

    def concerns(self, pod: Pod) -> bool:
        """Whether the pod has claims, or may get one. If not, nothing here applies to it."""
        if pod.constraints.device_claims:
            return True
        serving = self._inventory.names.serving
        is_served = serving and any(each.resource in serving for each in pod.extended_requests)
        return bool(is_served or self.claims.extended_keys(pod.uid)) or self.binder.holds(pod.uid)

    def needs_of(self, pod: Pod) -> DeviceNeeds | None:
        if not self.concerns(pod):
            return None
        return needs_of(self.store, pod, is_forecast=not self.is_ours(pod))

    def _note_request(self, resource: str) -> None:
        inventory = self._inventory
        if resource.startswith(CLASS_RESOURCE_PREFIX) and (
            resource not in inventory.requested_by_class_name
        ):
            inventory.requested_by_class_name |= {resource}
            if resource.removeprefix(CLASS_RESOURCE_PREFIX) in inventory.classes:
                self.store.republish()
