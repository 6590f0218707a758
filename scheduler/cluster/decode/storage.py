"""Claims, volumes, storage classes and the CSI objects."""

import msgspec
from msgspec import field

from scheduler.cluster import names
from scheduler.cluster.decode.amounts import amount_or
from scheduler.cluster.decode.disks import DiskSource, migrated
from scheduler.cluster.decode.problems import UnreadableError
from scheduler.cluster.decode.selectors import (
    Expression,
    LabelSelector,
    NodeSelector,
    NodeSelectorTerm,
    required_node_term,
    selector,
)
from scheduler.cluster.decode.wire import Json, Metadata, Quantities, Quantity, Requirements, Wire
from scheduler.core.api.objects.selectors import NOTHING, NodeTerm, Selector
from scheduler.core.api.objects.storage import (
    Attachable,
    Attachment,
    Claim,
    CsiDriver,
    CsiNode,
    StorageCapacity,
    StorageClass,
    Volume,
)
from scheduler.core.api.quantity import MAX_AMOUNT

_STORAGE = "storage"


class _Phase(Wire, frozen=True):
    phase: str = ""


class _ClaimSpec(Wire, frozen=True):
    storage_class_name: str = ""
    access_modes: frozenset[str] = frozenset()
    volume_mode: str = "Filesystem"
    volume_attributes_class_name: str = ""
    resources: Requirements = field(default_factory=Requirements)
    selector: LabelSelector | None = None
    volume_name: str = ""


class _Claim(Wire, frozen=True):
    metadata: Metadata
    spec: _ClaimSpec
    status: _Phase = _Phase()


def claim(raw: Json) -> Claim:
    wire = msgspec.json.decode(raw, type=_Claim)
    metadata, spec = wire.metadata, wire.spec
    return Claim(
        metadata.namespace,
        metadata.name,
        uid=metadata.uid,
        version=metadata.resource_version,
        storage_class=metadata.annotations.get(names.BETA_STORAGE_CLASS, spec.storage_class_name),
        size=amount_or(MAX_AMOUNT, _STORAGE, spec.resources.requests.get(_STORAGE, 0)),
        access_modes=spec.access_modes,
        volume_mode=spec.volume_mode,
        attributes_class=spec.volume_attributes_class_name,
        selector=_selector(spec.selector),
        volume=spec.volume_name,
        bind_completed=names.BIND_COMPLETED in metadata.annotations,
        selected_node=metadata.annotations.get(names.SELECTED_NODE, ""),
        controller=metadata.controller.uid if metadata.controller else "",
        lost=wire.status.phase == "Lost",
        terminating=metadata.deletion_timestamp is not None,
    )


class _ClaimRef(Wire, frozen=True):
    namespace: str = ""
    name: str = ""
    uid: str = ""


class _Csi(Wire, frozen=True):
    driver: str
    volume_handle: str


class _VolumeAffinity(Wire, frozen=True):
    required: NodeSelector | None = None


class _VolumeSpec(DiskSource, frozen=True):
    storage_class_name: str = ""
    access_modes: frozenset[str] = frozenset()
    volume_mode: str = "Filesystem"
    volume_attributes_class_name: str = ""
    capacity: Quantities = {}
    node_affinity: _VolumeAffinity = _VolumeAffinity()
    claim_ref: _ClaimRef | None = None
    csi: _Csi | None = None


class _Volume(Wire, frozen=True):
    metadata: Metadata
    spec: _VolumeSpec
    status: _Phase = _Phase()


def volume(raw: Json) -> Volume:
    wire = msgspec.json.decode(raw, type=_Volume)
    metadata, spec, ref, csi = wire.metadata, wire.spec, wire.spec.claim_ref, wire.spec.csi
    zone = metadata.labels.get(names.BETA_ZONE) or metadata.labels.get(names.ZONE, "")
    return Volume(
        metadata.name,
        version=metadata.resource_version,
        labels=metadata.labels,
        storage_class=metadata.annotations.get(names.BETA_STORAGE_CLASS, spec.storage_class_name),
        size=amount_or(0, _STORAGE, spec.capacity.get(_STORAGE, 0)),
        access_modes=spec.access_modes,
        volume_mode=spec.volume_mode,
        attributes_class=spec.volume_attributes_class_name,
        node_affinity=_volume_affinity(spec.node_affinity.required),
        claim=f"{ref.namespace}/{ref.name}" if ref else "",
        claim_uid=ref.uid if ref else "",
        attachable=Attachable(csi.driver, csi.volume_handle) if csi else migrated(spec, zone),
        available=wire.status.phase == "Available",
        terminating=metadata.deletion_timestamp is not None,
    )


def _volume_affinity(wire: NodeSelector | None) -> tuple[NodeTerm, ...] | None:
    """Decode a volume's node affinity.

    Kubernetes matches it against labels only, so a term with only `matchFields` accepts every node.
    """
    if wire is None:
        return None
    terms = [required_node_term(term) for term in wire.node_selector_terms]
    if any(term.names and not term.labels for term in terms):
        return None
    return tuple(NodeTerm(term.labels) for term in terms)


class _Topology(Wire, frozen=True):
    match_label_expressions: tuple[Expression, ...] = ()


class _StorageClass(Wire, frozen=True):
    metadata: Metadata
    provisioner: str = ""
    volume_binding_mode: str = ""
    allowed_topologies: tuple[_Topology, ...] = ()


def storage_class(raw: Json) -> StorageClass:
    wire = msgspec.json.decode(raw, type=_StorageClass)
    waits = wire.volume_binding_mode == "WaitForFirstConsumer"
    topologies = tuple(map(_topology, wire.allowed_topologies))
    return StorageClass(wire.metadata.name, wire.provisioner, waits, topologies)


def _topology(wire: _Topology) -> NodeTerm:
    listed = (Expression(each.key, "In", each.values) for each in wire.match_label_expressions)
    return required_node_term(NodeSelectorTerm(tuple(listed)))


class _DriverSpec(Wire, frozen=True):
    storage_capacity: bool = False
    prevent_pod_scheduling_if_missing: bool = False


class _Driver(Wire, frozen=True):
    metadata: Metadata
    spec: _DriverSpec = _DriverSpec()


def csi_driver(raw: Json) -> CsiDriver:
    wire = msgspec.json.decode(raw, type=_Driver)
    spec = wire.spec
    return CsiDriver(
        wire.metadata.name, spec.storage_capacity, spec.prevent_pod_scheduling_if_missing
    )


class _AttachLimit(Wire, frozen=True):
    count: int | None = None


class _NodeDriver(Wire, frozen=True):
    name: str
    allocatable: _AttachLimit = _AttachLimit()


class _CsiNodeSpec(Wire, frozen=True):
    drivers: tuple[_NodeDriver, ...] | None = None


class _CsiNode(Wire, frozen=True):
    metadata: Metadata
    spec: _CsiNodeSpec = _CsiNodeSpec()


def csi_node(raw: Json) -> CsiNode:
    wire = msgspec.json.decode(raw, type=_CsiNode)
    drivers = wire.spec.drivers or ()
    limits = {
        driver.name: driver.allocatable.count
        for driver in drivers
        if driver.allocatable.count is not None
    }
    return CsiNode(wire.metadata.name, limits, frozenset(driver.name for driver in drivers))


class _Capacity(Wire, frozen=True):
    metadata: Metadata
    storage_class_name: str = ""
    node_topology: LabelSelector | None = None
    capacity: Quantity | None = None
    maximum_volume_size: Quantity | None = None


def capacity(raw: Json) -> StorageCapacity:
    wire = msgspec.json.decode(raw, type=_Capacity)
    largest = wire.capacity if wire.maximum_volume_size is None else wire.maximum_volume_size
    return StorageCapacity(
        wire.metadata.namespace,
        wire.metadata.name,
        wire.storage_class_name,
        _selector(wire.node_topology),
        None if largest is None else amount_or(0, _STORAGE, largest),
    )


class _AttachmentSource(Wire, frozen=True):
    persistent_volume_name: str = ""


class _AttachmentSpec(Wire, frozen=True):
    node_name: str
    attacher: str
    source: _AttachmentSource = _AttachmentSource()


class _Attachment(Wire, frozen=True):
    metadata: Metadata
    spec: _AttachmentSpec


def attachment(raw: Json) -> Attachment:
    wire = msgspec.json.decode(raw, type=_Attachment)
    spec = wire.spec
    return Attachment(
        wire.metadata.name, spec.node_name, spec.attacher, spec.source.persistent_volume_name
    )


def _selector(wire: LabelSelector | None) -> Selector | None:
    try:
        return selector(wire)
    except UnreadableError:
        return NOTHING
