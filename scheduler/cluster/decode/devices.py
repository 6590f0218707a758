"""Decodes device classes, resource slices, taint rules and resource claims."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import msgspec
from msgspec import Raw, field

from scheduler.cluster import names
from scheduler.cluster.decode.selectors import NodeSelector, required_node_term
from scheduler.cluster.decode.wire import Json, Metadata, Quantity, Wire
from scheduler.core.api.objects import devices
from scheduler.core.api.objects.selectors import NodeTerm, Requirement

_EMPTY = Raw(b"{}")


class _Cel(Wire, frozen=True):
    expression: str = ""


class _Selector(Wire, frozen=True):
    cel: _Cel = _Cel()


class _Opaque(Wire, frozen=True):
    driver: str = ""
    parameters: Raw = _EMPTY


class _Config(Wire, frozen=True):
    opaque: _Opaque | None = None
    requests: tuple[str, ...] = ()
    source: str = ""


class _ClassSpec(Wire, frozen=True):
    selectors: tuple[_Selector, ...] = ()
    config: tuple[_Config, ...] = ()
    extended_resource_name: str = ""


class _Class(Wire, frozen=True):
    metadata: Metadata
    spec: _ClassSpec = _ClassSpec()


class _Attribute(Wire, frozen=True):
    integer: int | None = field(name="int", default=None)
    boolean: bool | None = field(name="bool", default=None)
    string: str | None = None
    version: str | None = None


class _Capacity(Wire, frozen=True):
    value: Quantity = "0"


class _Taint(Wire, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""


class _NodeSelection(Wire, frozen=True):
    node_name: str = ""
    node_selector: NodeSelector | None = None
    all_nodes: bool = False


class _Device(_NodeSelection, frozen=True):
    name: str = ""
    attributes: dict[str, _Attribute] = {}
    capacity: dict[str, _Capacity] = {}
    taints: tuple[_Taint, ...] = ()
    consumes_counters: tuple[Wire, ...] = ()
    allow_multiple_allocations: bool = False
    binds_to_node: bool = False
    binding_conditions: tuple[str, ...] = ()
    node_allocatable_resource_mappings: dict[str, Wire] = {}


class _Pool(Wire, frozen=True):
    name: str = ""
    generation: int = 0
    resource_slice_count: int = 1


class _SliceSpec(_NodeSelection, frozen=True):
    driver: str = ""
    pool: _Pool = _Pool()
    per_device_node_selection: bool = False
    devices: tuple[_Device, ...] | None = None


class _Slice(Wire, frozen=True):
    metadata: Metadata
    spec: _SliceSpec


class _DeviceSelector(Wire, frozen=True):
    driver: str = ""
    pool: str = ""
    device: str = ""


class _RuleSpec(Wire, frozen=True):
    device_selector: _DeviceSelector | None = None
    taint: _Taint = _Taint()


class _Rule(Wire, frozen=True):
    metadata: Metadata
    spec: _RuleSpec


class _Toleration(Wire, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""
    toleration_seconds: int | None = None


class _CapacityRequirements(Wire, frozen=True):
    requests: dict[str, Quantity] = {}


class _Exact(Wire, frozen=True):
    name: str = ""
    device_class_name: str = ""
    selectors: tuple[_Selector, ...] = ()
    allocation_mode: str = "ExactCount"
    count: int = 1
    admin_access: bool = False
    tolerations: tuple[_Toleration, ...] = ()
    capacity: _CapacityRequirements | None = None


class _Request(Wire, frozen=True):
    name: str = ""
    exactly: _Exact | None = None
    first_available: tuple[_Exact, ...] = ()


class _Constraint(Wire, frozen=True):
    requests: tuple[str, ...] = ()
    match_attribute: str = ""
    distinct_attribute: str = ""


class _DeviceClaim(Wire, frozen=True):
    requests: tuple[_Request, ...] | None = None
    constraints: tuple[_Constraint, ...] = ()
    config: tuple[_Config, ...] = ()


class _ClaimSpec(Wire, frozen=True):
    devices: _DeviceClaim = _DeviceClaim()


class _Result(Wire, frozen=True):
    request: str = ""
    driver: str = ""
    pool: str = ""
    device: str = ""
    admin_access: bool | None = None
    tolerations: tuple[_Toleration, ...] = ()


class _Results(Wire, frozen=True):
    results: tuple[_Result, ...] = ()
    config: tuple[_Config, ...] = ()


class _Allocation(Wire, frozen=True):
    devices: _Results = _Results()
    node_selector: NodeSelector | None = None


class _Consumer(Wire, frozen=True):
    name: str = ""
    uid: str = ""
    resource: str = ""
    api_group: str = ""


class _ClaimStatus(Wire, frozen=True):
    allocation: _Allocation | None = None
    reserved_for: tuple[_Consumer, ...] = ()


class _ClaimMetadata(Metadata, frozen=True):
    finalizers: tuple[str, ...] = ()


class _Claim(Wire, frozen=True):
    metadata: _ClaimMetadata
    spec: Raw = _EMPTY  # Decoded apart, so that a claim with an unreadable spec holds its devices.
    status: _ClaimStatus = _ClaimStatus()


_CLAIM = msgspec.json.Decoder(_Claim)


def device_class(raw: Json) -> devices.DeviceClass:
    wire = msgspec.json.decode(raw, type=_Class)
    created = wire.metadata.creation_timestamp
    return devices.DeviceClass(
        wire.metadata.name,
        _expressions(wire.spec.selectors),
        _config(wire.spec.config, "FromClass"),
        wire.spec.extended_resource_name,
        created.timestamp() if created else 0.0,
    )


def resource_slice(raw: Json) -> devices.ResourceSlice:
    wire = msgspec.json.decode(raw, type=_Slice)
    spec, listed = wire.spec, wire.spec.devices or ()
    # Devices that select their own nodes are never allocated. The slice still reaches those nodes,
    # so that a pod that could have used them there can be told why it does not.
    selections = listed if spec.per_device_node_selection else (spec,)
    return devices.ResourceSlice(
        name=wire.metadata.name,
        driver=spec.driver,
        pool=spec.pool.name,
        generation=spec.pool.generation,
        slice_count=spec.pool.resource_slice_count,
        node=spec.node_name,
        node_selector=None if spec.node_name else _reach(selections),
        devices=tuple(_device(each, spec) for each in listed),
    )


def taint_rule(raw: Json) -> devices.DeviceTaintRule:
    wire = msgspec.json.decode(raw, type=_Rule)
    name, selector = wire.metadata.name, wire.spec.device_selector
    if selector is None:  # Such a rule matches no device, whereas an empty selector matches all.
        return devices.DeviceTaintRule(name)
    taints = _taints([wire.spec.taint])
    return devices.DeviceTaintRule(name, taints, selector.driver, selector.pool, selector.device)


def resource_claim(raw: Json) -> devices.ResourceClaim:
    wire = _CLAIM.decode(raw)
    metadata, status = wire.metadata, wire.status
    controller = metadata.controller
    return devices.ResourceClaim(
        namespace=metadata.namespace,
        name=metadata.name,
        uid=metadata.uid,
        version=metadata.resource_version,
        spec=_claim_spec(bytes(wire.spec)),
        allocation=_allocation(status.allocation) if status.allocation else None,
        reserved_for=tuple(
            devices.Consumer(each.name, each.uid, each.resource, each.api_group)
            for each in status.reserved_for
        ),
        controller=controller.uid if controller else "",
        for_extended_resources=metadata.annotations.get(names.EXTENDED_RESOURCE_CLAIM) == "true",
        finalizers=metadata.finalizers,
        terminating=metadata.deletion_timestamp is not None,
    )


def _reach(selections: Iterable[_NodeSelection]) -> tuple[NodeTerm, ...] | None:
    terms: list[NodeTerm] = []
    for each in selections:
        if each.all_nodes:
            return None
        if each.node_name:
            terms.append(NodeTerm(names=(Requirement("metadata.name", "In", (each.node_name,)),)))
        terms += _node_terms(each.node_selector) or ()
    return tuple(dict.fromkeys(terms))


def _node_terms(wire: NodeSelector | None) -> tuple[NodeTerm, ...] | None:
    return None if wire is None else tuple(map(required_node_term, wire.node_selector_terms))


def _device(wire: _Device, spec: _SliceSpec) -> devices.Device:
    def qualified(key: str) -> str:
        return key if "/" in key else f"{spec.driver}/{key}"

    attributes = {qualified(key): _attribute(value) for key, value in wire.attributes.items()}
    capacity = {qualified(key): str(each.value) for key, each in wire.capacity.items()}
    features = {
        "allowMultipleAllocations": wire.allow_multiple_allocations,
        "bindingConditions": wire.binding_conditions,
        "bindsToNode": wire.binds_to_node,
        "consumesCounters": wire.consumes_counters,
        "list attributes": None in attributes.values(),
        "nodeAllocatableResourceMappings": wire.node_allocatable_resource_mappings,
        "perDeviceNodeSelection": spec.per_device_node_selection,
    }
    return devices.Device(
        wire.name,
        tuple((key, value) for key in sorted(attributes) if (value := attributes[key])),
        tuple(sorted(capacity.items())),
        _taints(wire.taints),
        tuple(feature for feature, used in features.items() if used),
    )


def _attribute(wire: _Attribute) -> devices.Attribute | None:
    if wire.integer is not None:
        return devices.Attribute("int", wire.integer)
    if wire.boolean is not None:
        return devices.Attribute("bool", wire.boolean)
    if wire.string is not None:
        return devices.Attribute("string", wire.string)
    return None if wire.version is None else devices.Attribute("version", wire.version)


def _taints(wires: Iterable[_Taint]) -> tuple[devices.DeviceTaint, ...]:
    # The API asks that an unknown effect be treated like `None`, which only informs.
    effective = (each for each in wires if each.effect in ("NoSchedule", "NoExecute"))
    return tuple(devices.DeviceTaint(each.key, each.value, each.effect) for each in effective)


@lru_cache(maxsize=1024)  # The claims of one template share one object.
def _claim_spec(raw: bytes) -> devices.ClaimSpec:
    try:
        wire = msgspec.json.decode(raw, type=_ClaimSpec).devices
    except msgspec.ValidationError as error:
        return devices.ClaimSpec(unsupported=(f"a spec that cannot be read ({error})",))
    return devices.ClaimSpec(
        tuple(map(_request, wire.requests or ())),
        tuple(
            devices.MatchAttribute(each.match_attribute, each.requests)
            for each in wire.constraints
            if each.match_attribute
        ),
        _config(wire.config, "FromClaim"),
        tuple(dict.fromkeys(_unsupported_in(wire))),
    )


def _unsupported_in(wire: _DeviceClaim) -> Iterable[str]:
    for request in wire.requests or ():
        if not request.exactly and not request.first_available:
            yield "a request with neither exactly nor firstAvailable"
        for each in (request.exactly,) if request.exactly else request.first_available:
            if each.allocation_mode not in ("ExactCount", "All"):
                yield f"allocationMode {each.allocation_mode}"
            if each.capacity and each.capacity.requests:
                yield "capacity.requests"
    for constraint in wire.constraints:
        if not constraint.match_attribute:
            yield "distinctAttribute" if constraint.distinct_attribute else "an unknown constraint"


def _request(wire: _Request) -> devices.DeviceRequest:
    if wire.exactly:
        return devices.DeviceRequest(wire.name, (_exact(wire.name, wire.exactly),))
    alternatives = (_exact(f"{wire.name}/{each.name}", each) for each in wire.first_available)
    return devices.DeviceRequest(wire.name, tuple(alternatives))


def _exact(name: str, wire: _Exact) -> devices.ExactRequest:
    return devices.ExactRequest(
        name,
        wire.device_class_name,
        _expressions(wire.selectors),
        None if wire.allocation_mode == "All" else wire.count,
        wire.admin_access,
        _tolerations(wire.tolerations),
    )


def _allocation(wire: _Allocation) -> devices.Allocation:
    results = tuple(
        devices.AllocatedDevice(
            each.request,
            each.driver,
            each.pool,
            each.device,
            bool(each.admin_access),
            _tolerations(each.tolerations),
        )
        for each in wire.devices.results
    )
    config = _config(wire.devices.config, "FromClaim")
    return devices.Allocation(results, config, _node_terms(wire.node_selector))


def _expressions(selectors: tuple[_Selector, ...]) -> tuple[str, ...]:
    return tuple(each.cel.expression for each in selectors)


def _tolerations(wires: tuple[_Toleration, ...]) -> tuple[devices.DeviceToleration, ...]:
    return tuple(
        devices.DeviceToleration(
            each.key, each.operator or "Equal", each.value, each.effect, each.toleration_seconds
        )
        for each in wires
    )


def _config(
    wires: tuple[_Config, ...], source: Literal["FromClass", "FromClaim"]
) -> tuple[devices.DeviceConfig, ...]:
    """Only an allocation's entries give their own source."""
    return tuple(
        devices.DeviceConfig(
            each.opaque.driver,
            bytes(each.opaque.parameters),
            each.requests,
            "FromClass" if each.source == "FromClass" else source,
        )
        for each in wires
        if each.opaque
    )
