"""The objects of Dynamic Resource Allocation: device classes, slices and claims."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from scheduler.core.api.objects.base import ClusterScoped, Namespaced
from scheduler.core.api.objects.selectors import NodeTerm

MAX_DEVICES_PER_CLAIM = 32
MAX_CONSUMERS_PER_CLAIM = 256
# With a class's name appended, this is an extended resource that the class always serves.
CLASS_RESOURCE_PREFIX = "deviceclass.resource.kubernetes.io/"
# The claim controller clears the allocation of an unused claim only if it has this finalizer.
CLAIM_FINALIZER = "resource.kubernetes.io/delete-protection"

DeviceId = tuple[str, str, str]  # A driver, a pool and a device's name.


class DeviceKind(StrEnum):
    """The kinds that allocation reads, as `kubectl get` names them.

    While there is an `UnwatchedKind` for any of them, its objects may be stale or incomplete, and
    no device may be allocated.
    """

    CLASSES = "deviceclasses.resource.k8s.io"
    SLICES = "resourceslices.resource.k8s.io"
    CLAIMS = "resourceclaims.resource.k8s.io"
    # A cluster that does not serve this kind has no rules, so that gives no `UnwatchedKind`.
    TAINT_RULES = "devicetaintrules.resource.k8s.io"


class DeviceConfig(Struct, frozen=True):
    """Opaque configuration for a driver, which the scheduler copies into an allocation."""

    driver: str
    parameters: bytes  # JSON.
    requests: tuple[str, ...] = ()  # Each is `request` or `request/alternative`. None means all.
    source: Literal["FromClass", "FromClaim"] = "FromClaim"


class DeviceClass(ClusterScoped, frozen=True):
    selectors: tuple[str, ...] = ()  # CEL expressions, all of which must hold.
    config: tuple[DeviceConfig, ...] = ()
    extended_resource: str = ""
    # Of two classes with one `extended_resource`, the later one serves it, then the first by name.
    created: float = 0.0


class Attribute(Struct, frozen=True):
    """The type is explicit because a version is not a string, and `True == 1` in Python."""

    type: Literal["int", "bool", "string", "version"]
    value: int | bool | str


class DeviceTaint(Struct, frozen=True):
    """Only taints that keep claims away are decoded: `NoSchedule` and `NoExecute`."""

    key: str
    value: str = ""
    effect: str = "NoSchedule"


class Device(Struct, frozen=True, cache_hash=True):
    """Attributes and capacities are sorted by their keys, which all have the form `domain/id`."""

    name: str
    attributes: tuple[tuple[str, Attribute], ...] = ()
    capacity: tuple[tuple[str, str], ...] = ()  # The values are quantities, such as "40Gi".
    taints: tuple[DeviceTaint, ...] = ()
    # The fields that it uses and we do not implement, such as "consumesCounters".
    unsupported: tuple[str, ...] = ()


class ResourceSlice(ClusterScoped, frozen=True):
    """Its devices reach `node`, or else the nodes of `node_selector`, or with neither all nodes."""

    driver: str
    pool: str
    generation: int = 0
    slice_count: int = 1  # How many slices the pool has in this generation.
    node: str = ""
    node_selector: tuple[NodeTerm, ...] | None = None
    devices: tuple[Device, ...] = ()


class DeviceTaintRule(ClusterScoped, frozen=True):
    """Adds taints to the devices that match it. An empty driver, pool or device matches any."""

    taints: tuple[DeviceTaint, ...] = ()
    driver: str = ""
    pool: str = ""
    device: str = ""


class DeviceToleration(Struct, frozen=True):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""
    seconds: int | None = None


class ExactRequest(Struct, frozen=True):
    """A request's `exactly`, or one entry of its `firstAvailable`."""

    name: str  # As an allocation names it: `request`, or `request/alternative`.
    device_class: str
    selectors: tuple[str, ...] = ()
    count: int | None = 1  # None stands for `allocationMode: All`.
    admin_access: bool = False
    tolerations: tuple[DeviceToleration, ...] = ()


class DeviceRequest(Struct, frozen=True):
    name: str
    alternatives: tuple[ExactRequest, ...]  # In order of preference. `exactly` gives just one.


class MatchAttribute(Struct, frozen=True):
    attribute: str  # In the form `domain/id`.
    requests: tuple[str, ...] = ()  # As in `DeviceConfig`.


class ClaimSpec(Struct, frozen=True, cache_hash=True):
    """Claims that were made from one template have equal specs."""

    requests: tuple[DeviceRequest, ...] = ()
    constraints: tuple[MatchAttribute, ...] = ()
    config: tuple[DeviceConfig, ...] = ()
    # The fields that it uses and we do not implement, such as "distinctAttribute".
    unsupported: tuple[str, ...] = ()


class AllocatedDevice(Struct, frozen=True):
    request: str  # The name of an `ExactRequest`.
    driver: str
    pool: str
    device: str
    admin_access: bool = False
    tolerations: tuple[DeviceToleration, ...] = ()  # A copy of the request's.

    @property
    def id(self) -> DeviceId:
        return self.driver, self.pool, self.device


class Allocation(Struct, frozen=True):
    devices: tuple[AllocatedDevice, ...] = ()
    config: tuple[DeviceConfig, ...] = ()
    node_selector: tuple[NodeTerm, ...] | None = None  # None means every node.


def device_ids(allocation: Allocation | None) -> set[DeviceId] | None:
    return {each.id for each in allocation.devices} if allocation else None


class Consumer(Struct, frozen=True):
    """An entry of a claim's `reservedFor`."""

    name: str
    uid: str
    resource: str = "pods"
    api_group: str = ""


class ResourceClaim(Namespaced, frozen=True):
    uid: str = ""
    version: str = ""
    spec: ClaimSpec = ClaimSpec()
    allocation: Allocation | None = None
    reserved_for: tuple[Consumer, ...] = ()
    controller: str = ""  # The UID of its controlling owner.
    # A scheduler made it for the extended resources of the pod that is its `controller`.
    for_extended_resources: bool = False
    finalizers: tuple[str, ...] = ()
    terminating: bool = False

    def is_reserved_for(self, uid: str) -> bool:
        return any(consumer.uid == uid for consumer in self.reserved_for)


class DeviceClaimUse(Struct, frozen=True):
    """An entry of a pod's `resourceClaims`. One that the status says needs no claim is left out."""

    name: str  # The claim's. It is empty until the claim for a template has been created.
    entry: str = ""  # The entry's own name.
    template: str = ""
    owner: str = ""  # For a template, the pod's UID, which must be the claim's `controller`.
    owner_name: str = ""  # That pod's name.


class ExtendedRequest(Struct, frozen=True):
    """One request of the claim that a pod needs where a class serves its extended resource.

    A resource's counts add up to the pod's effective request, since an init container uses the
    devices of the containers that start after it.
    """

    name: str
    resource: str
    count: int
    containers: tuple[str, ...]  # The names of those that get the devices.


DeviceObject = DeviceClass | ResourceSlice | DeviceTaintRule | ResourceClaim
