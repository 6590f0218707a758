"""The devices that drivers have published, by slice and by the nodes that can reach them."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from scheduler.core.api.config import DeviceResource
from scheduler.core.api.objects.devices import (
    Device,
    DeviceClass,
    DeviceId,
    DeviceTaint,
    DeviceTaintRule,
    ExactRequest,
    ResourceSlice,
)
from scheduler.core.nodes.devices.resource_names import ResourceNames
from scheduler.core.nodes.devices.selectors import select
from scheduler.core.nodes.indexes import remove_from
from scheduler.core.nodes.table import NodeTable

PoolId = tuple[str, str]  # A driver and a pool's name.

_MAX_REMEMBERED_SELECTIONS = 4096


class Published(Struct, frozen=True, eq=False):
    id: DeviceId
    device: Device
    slice: ResourceSlice
    resources: tuple[str, ...]  # It is charged as the first, and can also serve the others.
    taints: tuple[DeviceTaint, ...]  # Its own, and those of taint rules.


class NodeDevices(Struct, frozen=True, eq=False):
    """The devices that one node can reach. A set of them has bit `n` for `devices[n]`."""

    devices: tuple[Published, ...] = ()
    bits: dict[DeviceId, int] = {}
    by_resource: dict[str, int] = {}
    tainted: int = 0
    unsupported: int = 0  # Those that use a feature that we lack.
    incomplete_pool: str = ""  # The name of one that lacks some of its slices.
    invalid_pool: str = ""  # Says why a pool was left out.

    def among(self, chosen: int) -> Iterator[Published]:
        while chosen:
            lowest = chosen & -chosen
            yield self.devices[lowest.bit_length() - 1]
            chosen ^= lowest


NO_DEVICES = NodeDevices()


class Inventory:
    def __init__(self, nodes: NodeTable) -> None:
        self._nodes = nodes
        self.classes: dict[str, DeviceClass] = {}
        self.slices: dict[str, ResourceSlice] = {}
        self.rules: dict[str, DeviceTaintRule] = {}
        self.configured: tuple[DeviceResource, ...] = ()
        # Every class serves a resource that is named after it. Only those in use are counted.
        self.requested_by_class_name: frozenset[str] = frozenset()
        self.names = ResourceNames(self.classes, (), frozenset())
        self._published: dict[str, dict[DeviceId, Published]] = {}  # By slice.
        self._by_pool: dict[PoolId, dict[str, ResourceSlice]] = {}
        # By node. The slices that select their nodes, or reach all, are under the empty name.
        self._by_node: dict[str, dict[str, ResourceSlice]] = {}
        self._selected_resources: dict[tuple[str, ...], set[str]] = {}

    def put_slice(self, name: str, new: ResourceSlice | None) -> bool:
        """Returns whether an answer of `resources_for` has changed."""
        if old := self.slices.pop(name, None):
            del self._published[name]
            remove_from(self._by_pool, (old.driver, old.pool), name)
            remove_from(self._by_node, old.node, name)
        if not new:
            return False
        self.slices[name] = new
        self._by_pool.setdefault((new.driver, new.pool), {})[name] = new
        self._by_node.setdefault(new.node, {})[name] = new
        published = self._published[name] = self._publish(new)
        if len(self._selected_resources) > _MAX_REMEMBERED_SELECTIONS:
            self._selected_resources.clear()
            return True
        changed = False
        for selectors, resources in self._selected_resources.items():
            changed |= _add_selected(resources, selectors, published.values())
        return changed

    def republish(self) -> None:
        """Call this when a class, a taint rule or the names of resources have changed."""
        self.names = ResourceNames(self.classes, self.configured, self.requested_by_class_name)
        self._published = {name: self._publish(each) for name, each in self.slices.items()}
        self._selected_resources.clear()

    def find(self, device: DeviceId) -> Published | None:
        """The newest description of a device."""
        slices = self._by_pool.get(device[:2], ())
        found = filter(None, (self._published[name].get(device) for name in slices))
        return max(found, key=lambda each: each.slice.generation, default=None)

    def resources_for(self, request: ExactRequest) -> set[str]:
        """The resources that a request's devices could be charged as, anywhere in the cluster."""
        if not (device_class := self.classes.get(request.device_class)):
            return set()
        selectors = device_class.selectors + request.selectors
        if (resources := self._selected_resources.get(selectors)) is None:
            resources = self._selected_resources[selectors] = set()
            for published in self._published.values():
                _add_selected(resources, selectors, published.values())
        return resources

    def nodes_reached_by(self, each: ResourceSlice) -> list[str]:
        nodes = self._nodes
        if each.node:
            return [each.node]
        reached = (
            nodes.present if each.node_selector is None else nodes.matching(each.node_selector)
        )
        return [nodes.names[slot] for slot in np.flatnonzero(reached).tolist()]

    def nodes_with(self, device: DeviceId) -> Iterator[str]:
        for name, each in self._by_pool.get(device[:2], {}).items():
            if device in self._published[name]:
                yield from self.nodes_reached_by(each)

    def on_node(self, name: str) -> NodeDevices:
        if not (pools := self._pools_on(name)):
            return NO_DEVICES
        devices: list[Published] = []
        incomplete = invalid = ""
        for (driver, pool), slices in sorted(pools.items()):
            newest = max(each.generation for each in slices)
            current = [each for each in slices if each.generation == newest]
            names = Counter(device.name for each in current for device in each.devices)
            if repeated := next((name for name, count in names.items() if count > 1), ""):
                invalid = f"pool {pool} is invalid: duplicate device name {repeated}"
                continue
            if len(current) != current[0].slice_count:
                incomplete = f"{driver}/{pool}"
            devices += (
                device for each in current for device in self._published[each.name].values()
            )
        by_resource: dict[str, int] = {}
        for number, device in enumerate(devices):
            for resource in device.resources:
                by_resource[resource] = by_resource.get(resource, 0) | 1 << number
        bits = {device.id: 1 << number for number, device in enumerate(devices)}
        tainted = sum(bits[each.id] for each in devices if each.taints)
        unsupported = sum(bits[each.id] for each in devices if each.device.unsupported)
        return NodeDevices(
            tuple(devices), bits, by_resource, tainted, unsupported, incomplete, invalid
        )

    def _pools_on(self, name: str) -> dict[PoolId, list[ResourceSlice]]:
        if not (node := self._nodes.get(name)):
            return {}
        slices = list(self._by_node.get(name, {}).values())
        slices += (
            each
            for each in self._by_node.get("", {}).values()
            if each.node_selector is None
            or any(term.matches(name, node.labels) for term in each.node_selector)
        )
        pools: dict[PoolId, list[ResourceSlice]] = {}
        for each in sorted(slices, key=lambda each: each.name):
            pools.setdefault((each.driver, each.pool), []).append(each)
        return pools

    def _publish(self, each: ResourceSlice) -> dict[DeviceId, Published]:
        rules = [
            rule
            for rule in self.rules.values()
            if rule.driver in ("", each.driver) and rule.pool in ("", each.pool)
        ]
        published = {}
        for device in each.devices:
            added = (t for rule in rules if rule.device in ("", device.name) for t in rule.taints)
            key, resources = (
                (each.driver, each.pool, device.name),
                self.names.of_device(each.driver, device),
            )
            published[key] = Published(key, device, each, resources, (*device.taints, *added))
        return published


def _add_selected(
    resources: set[str], selectors: tuple[str, ...], devices: Iterable[Published]
) -> bool:
    """Add the resources of the devices that the selectors accept. Returns whether any was new."""
    before = len(resources)
    for each in devices:
        if each.resources[0] not in resources and select(selectors, each.id[0], each.device)[0]:
            resources.add(each.resources[0])
    return len(resources) > before
