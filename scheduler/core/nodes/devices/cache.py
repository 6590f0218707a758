"""The interface to devices and claims."""

from collections.abc import Callable, Iterator

from scheduler.core.api.config import DeviceResource
from scheduler.core.api.objects.devices import (
    CLASS_RESOURCE_PREFIX,
    Allocation,
    DeviceClass,
    DeviceId,
    DeviceObject,
    DeviceTaintRule,
    ResourceClaim,
    ResourceSlice,
)
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import Resources
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.device_needs import DeviceNeeds
from scheduler.core.nodes.devices import charges
from scheduler.core.nodes.devices.binder import ClaimBinder
from scheduler.core.nodes.devices.filter import DynamicResources
from scheduler.core.nodes.devices.inventory import NO_DEVICES
from scheduler.core.nodes.devices.needs import demand_of, needs_of
from scheduler.core.nodes.devices.releases import Releases
from scheduler.core.nodes.devices.store import DeviceStore
from scheduler.core.nodes.shape import Shape
from scheduler.core.nodes.table import NodeTable


class DeviceCache:
    def __init__(self, nodes: NodeTable, timeout: float, on_change: Callable[[], None]) -> None:
        self.store = store = DeviceStore(nodes, on_change)
        self.claims = store.claims
        self.filter = DynamicResources(store)
        self.binder = ClaimBinder(store, timeout)
        self.releases = Releases(store)
        self.is_ours: Callable[[Pod], bool] = lambda _: True
        # The claims whose pods have all ended, and since when they have waited to be cleared.
        self.clearing: dict[str, float] = {}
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
        uses_claims = pod and (
            pod.constraints.device_claims or pod.extended_claim or self.claims.extended_keys(uid)
        )
        if uses_claims or uid in self.claims.pods:
            old = self.claims.pods.get(uid)
            if old and not pod and self.binder.holds(uid) and self.is_ours(old):
                self.releases.abandon(old)
            for key in self.claims.put_pod(uid, pod if uses_claims else None):
                self.store.changes.claims[key] = None

    def configure(self, devices: tuple[DeviceResource, ...]) -> None:
        if devices != self._inventory.configured:
            self._inventory.configured = devices
            self.store.republish()

    def concerns(self, pod: Pod) -> bool:
        """Whether the pod has claims, or may get one. If not, nothing here applies to it."""
        if pod.constraints.device_claims or pod.extended_claim:
            return True
        serving = self._inventory.names.serving
        is_served = serving and any(each.resource in serving for each in pod.extended_requests)
        return bool(is_served or self.claims.extended_keys(pod.uid)) or self.binder.holds(pod.uid)

    def needs_of(self, pod: Pod) -> DeviceNeeds | None:
        if not self.concerns(pod):
            return None
        return needs_of(self.store, pod, is_forecast=not self.is_ours(pod))

    def charges(self, pod: Pod, *, as_admitted: bool = False) -> Resources:
        """What the pod's devices add to its requests, as far as that is known without a node."""
        # Another scheduler may give an admitted pod any of the devices that its claims allow.
        likely = not self.is_ours(pod) and (as_admitted or self.claims.is_charged(pod.uid))
        return charges.of_pod(self.store, pod, likely=likely)

    def note_charge(self, pod: Pod) -> None:
        """Call this when a pod has been charged or discharged."""
        for key in self.claims.keys_of(pod):
            self.store.note_payer_change(key)

    def note_if_clearing(self, key: str, now: float) -> None:
        if self.claims.will_be_cleared(self.claims.get(key)):
            self.clearing.setdefault(key, now)
        else:
            self.clearing.pop(key, None)

    def fitting(self, needs: DeviceNeeds) -> Mask:
        """The nodes that have free devices for the claims that are not allocated yet."""
        demand, availability = demand_of(self.store, needs), self.store.availability
        return self.store.nodes.present if demand.is_empty else availability.answer(demand).fits

    def could_ever_fit(self, shape: Shape) -> bool:
        """Whether some node would have the devices for a pod's claims if all were free."""
        assert shape.devices
        if self.filter.rejection(shape):
            return False
        demand = demand_of(self.store, shape.devices)
        return not demand.specs or bool(
            self.store.availability.answer(demand).fits_when_empty.any()
        )

    def nodes_for_claim(self, key: str) -> Mask:
        """The nodes that can use a claim's allocation."""
        return self._nodes_for(self.claims.get(key).allocation)

    def nodes_freed_by(self, key: str) -> Mask:
        """The nodes that gain devices when a claim is cleared, even if a simulation has done so."""
        claim = self.claims.get(key).seen
        return self._nodes_for(claim.allocation if claim else None)

    def _nodes_for(self, allocation: Allocation | None) -> Mask:
        nodes, selector = self.store.nodes, allocation.node_selector if allocation else None
        return nodes.present if selector is None else nodes.matching(selector)

    def candidates(self, needs: DeviceNeeds, name: str) -> list[DeviceId]:
        """The devices on a node that these needs could use, whether or not they are free."""
        node = self.store.nodes.get(name)
        assert node
        devices, on_node = self.store.availability.problem_on(demand_of(self.store, needs), node)
        return [each.id for each in devices.among(on_node.candidates)]

    def pods_in_the_way(self, needs: DeviceNeeds, name: str) -> set[str]:
        """The UIDs of the pods whose claims hold a device on a node that these needs could use."""
        claims, devices = self.claims, self.candidates(needs, name)
        keys = (key for device in devices for key in claims.by_device.get(device, ()))
        return {uid for key in keys for uid in claims.users(key)}

    def local_devices(self, node: str) -> Iterator[tuple[str, str | None]]:
        """Each of a node's own devices: its resource, and the key of the claim that has it."""
        for each in self.store.availability.devices.get(node, NO_DEVICES).devices:
            if each.slice.node:
                yield each.resources[0], next(iter(self.claims.by_device.get(each.id, ())), None)

    def _note_request(self, resource: str) -> None:
        inventory = self._inventory
        if resource.startswith(CLASS_RESOURCE_PREFIX) and (
            resource not in inventory.requested_by_class_name
        ):
            inventory.requested_by_class_name |= {resource}
            if resource.removeprefix(CLASS_RESOURCE_PREFIX) in inventory.classes:
                self.store.republish()
