"""The one place where devices and claims change, so that all that follows from them stays true."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from scheduler.core.api.objects.devices import (
    CLASS_RESOURCE_PREFIX,
    DeviceId,
    ResourceClaim,
    ResourceSlice,
)
from scheduler.core.nodes.devices.availability import Availability
from scheduler.core.nodes.devices.claims import Claims, ClaimState
from scheduler.core.nodes.devices.inventory import Inventory
from scheduler.core.nodes.devices.resource_names import by_driver
from scheduler.core.nodes.table import NodeTable


@dataclass(slots=True)
class Changes:
    """What has changed outside simulations. The dictionaries serve as ordered sets."""

    claims: dict[str, None] = field(default_factory=dict)
    pods: dict[str, None] = field(default_factory=dict)  # UIDs, besides the users of `claims`.
    nodes: dict[str, None] = field(default_factory=dict)
    freed_nodes: dict[str, None] = field(default_factory=dict)
    published: bool = False  # A slice, a class or a taint rule has changed.
    all_pods: bool = False  # Any pod's needs or charges may have changed.


class DeviceStore:
    def __init__(self, nodes: NodeTable, on_change: Callable[[], None]) -> None:
        self.nodes = nodes
        self.inventory = Inventory(nodes)
        self.claims = Claims()
        self.availability = Availability(nodes, self.inventory, self.claims)
        self.unwatched: dict[str, str] = {}  # For each kind that cannot be watched, the reason.
        self._on_change = on_change
        self._changes: Changes | None = None

    @property
    def changes(self) -> Changes:
        self._changes = self._changes or Changes()
        return self._changes

    def take_changes(self) -> Changes | None:
        taken, self._changes = self._changes, None
        return taken

    def put_slice(self, name: str, new: ResourceSlice | None) -> None:
        inventory, changes = self.inventory, self.changes
        both = list(filter(None, (inventory.slices.get(name), new)))
        changes.all_pods |= inventory.put_slice(name, new)
        changes.published = True
        for node in dict.fromkeys(
            node for each in both for node in inventory.nodes_reached_by(each)
        ):
            self.availability.rebuild(node)
            changes.nodes[node] = changes.freed_nodes[node] = None
        for device in ((each.driver, each.pool, d.name) for each in both for d in each.devices):
            for key in list(self.claims.by_device.get(device, ())):
                self.update(key, self.claims.get(key))
        self._on_change()

    def republish(self) -> None:
        """Call this when a class, a taint rule or the names of resources have changed."""
        self.inventory.republish()
        self.availability.rebuild_all()
        for key, state in list(self.claims):
            self.update(key, state)
        changes, nodes = self.changes, dict.fromkeys(self.availability.devices)
        changes.nodes |= nodes
        changes.freed_nodes |= nodes
        changes.published = changes.all_pods = True
        self._on_change()

    def put_claim(self, key: str, claim: ResourceClaim | None) -> None:
        old = self.claims.get(key)
        is_extended = claim and claim.for_extended_resources
        extended_for = claim.controller if claim and is_extended else ""
        assumed = old.assumed if claim and not claim.allocation else None
        self.update(key, replace(old, seen=claim, assumed=assumed, extended_for=extended_for))

    def update(self, key: str, state: ClaimState) -> None:
        """Change a claim outside a simulation, and record what that affects."""
        old, changes = self.claims.get(key), self.changes
        nodes = dict.fromkeys(self.simulate(key, state))
        changes.claims[key] = None
        changes.nodes |= nodes
        if old.extended_for:
            changes.pods[old.extended_for] = None
        if old.resources.keys() - self.claims.get(key).resources.keys():
            changes.freed_nodes |= nodes

    def simulate(self, key: str, state: ClaimState) -> list[str]:
        """Change a claim without a record. Returns the nodes whose free devices have changed."""
        self._on_change()
        devices = self.claims.put(key, replace(state, resources=dict(self._resources(state))))
        return self.availability.update(devices) if devices else []

    def note_payer_change(self, key: str) -> None:
        """One of a claim's pods has been charged or discharged."""
        self.changes.claims[key] = None
        for device in self.claims.get(key).resources:
            self.changes.nodes |= dict.fromkeys(self.inventory.nodes_with(device))

    def served_by(self, state: ClaimState) -> set[str]:
        """The extended resources that a claim which a scheduler has made for them may stand for."""
        spec = state.seen.spec if state.seen else state.extended_spec
        names = {each.alternatives[0].device_class for each in spec.requests} if spec else ()
        classes = filter(None, map(self.inventory.classes.get, names))
        implicit = (CLASS_RESOURCE_PREFIX + name for name in names)
        # If the class has been deleted since, the request was most likely for the same resource.
        return {*implicit, *(each.extended_resource for each in classes), *state.resources.values()}

    def _resources(self, state: ClaimState) -> Iterator[tuple[DeviceId, str]]:
        for each in state.allocation.devices if state.allocation else ():
            if each.admin_access:
                continue
            if published := self.inventory.find(each.id):
                yield each.id, published.resources[0]
            else:
                # A driver that restarts withdraws its slices for a while.
                resource = state.resources.get(each.id) or self._by_class(state, each.request)
                yield each.id, resource or by_driver(each.driver)

    def _by_class(self, state: ClaimState, name: str) -> str:
        requests = state.seen.spec.requests if state.seen else ()
        named = (each for request in requests for each in request.alternatives if each.name == name)
        return next((self.inventory.names.of_class(each.device_class) for each in named), "")
