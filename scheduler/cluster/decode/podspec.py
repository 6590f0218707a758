"""The wire format of a pod, as far as scheduling reads it."""

from msgspec import field

from scheduler.cluster.decode.disks import DiskSource
from scheduler.cluster.decode.selectors import LabelSelector, NodeSelector, NodeSelectorTerm
from scheduler.cluster.decode.wire import Metadata, Named, Quantities, Requirements, Wire
from scheduler.cluster.names import DEFAULT_SCHEDULER
from scheduler.core.api.objects.pod import DEFAULT_GRACE_PERIOD

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class Port(Wire, frozen=True):
    host_port: int = 0
    host_ip: str = field(name="hostIP", default="")
    protocol: str = ""


class RestartRule(Wire, frozen=True):
    action: str = ""


class VolumeMount(Wire, frozen=True):
    bind_mount_options: tuple[str, ...] = ()


class Container(Wire, frozen=True):
    name: str = ""
    resources: Requirements = field(default_factory=Requirements)
    restart_policy: str = ""
    restart_policy_rules: tuple[RestartRule, ...] = ()
    ports: tuple[Port, ...] = ()
    volume_mounts: tuple[VolumeMount, ...] = ()

    @property
    def is_sidecar(self) -> bool:
        return self.restart_policy == "Always"


class ClaimSource(Wire, frozen=True):
    claim_name: str = ""


class PodVolume(DiskSource, frozen=True):
    name: str = ""
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: Wire | None = None


class PodToleration(Wire, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""
    toleration_seconds: int | None = None


class PreferredNodes(Wire, frozen=True):
    weight: int = 0
    preference: NodeSelectorTerm = NodeSelectorTerm()


class NodeAffinity(Wire, frozen=True):
    required: NodeSelector | None = field(name=REQUIRED, default=None)
    preferred: tuple[PreferredNodes, ...] = field(name=PREFERRED, default=())


class AffinityTerm(Wire, frozen=True):
    label_selector: LabelSelector | None = None
    topology_key: str = ""
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    # The API server merges these two into the selector. They are kept for placeholders.
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class PreferredPods(Wire, frozen=True):
    weight: int = 0
    pod_affinity_term: AffinityTerm = AffinityTerm()


class PodAffinity(Wire, frozen=True):
    required: tuple[AffinityTerm, ...] = field(name=REQUIRED, default=())
    preferred: tuple[PreferredPods, ...] = field(name=PREFERRED, default=())


class Affinity(Wire, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class SpreadRule(Wire, frozen=True):
    max_skew: int = 0
    topology_key: str = ""
    when_unsatisfiable: str = ""
    label_selector: LabelSelector | None = None
    min_domains: int | None = None
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"
    match_label_keys: tuple[str, ...] = ()


class Placement(Wire, frozen=True):
    """The fields that a task group has in common with a pod's spec."""

    node_selector: dict[str, str] = {}
    tolerations: tuple[PodToleration, ...] = ()
    affinity: Affinity = Affinity()
    topology_spread_constraints: tuple[SpreadRule, ...] = ()


class SchedulingGroup(Wire, frozen=True):
    pod_group_name: str = ""


class WorkloadReference(Wire, frozen=True):
    name: str = ""
    pod_group: str = ""
    pod_group_replica_key: str = ""


class PodClaim(Wire, frozen=True):
    name: str = ""
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class PodSpec(Placement, frozen=True):
    scheduler_name: str = DEFAULT_SCHEDULER
    node_name: str = ""
    scheduling_gates: tuple[Named, ...] = ()
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Requirements = field(default_factory=Requirements)
    overhead: Quantities = {}
    resource_claims: tuple[PodClaim, ...] = ()
    volumes: tuple[PodVolume, ...] = ()
    priority: int = 0
    priority_class_name: str = ""
    preemption_policy: str = ""
    image_pull_secrets: tuple[Named, ...] = ()
    active_deadline_seconds: int = 0
    termination_grace_period_seconds: int = DEFAULT_GRACE_PERIOD
    host_network: bool = False
    host_users: bool = True
    scheduling_group: SchedulingGroup | None = None  # From Kubernetes 1.36 on.
    workload_ref: WorkloadReference | None = None  # Only in Kubernetes 1.35.


class PodCondition(Wire, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None


_NO_CONDITION = PodCondition()


class ContainerStatus(Wire, frozen=True):
    name: str = ""
    resources: Requirements | None = None
    allocated_resources: Quantities = {}


class ClaimStatus(Wire, frozen=True):
    name: str = ""
    resource_claim_name: str | None = None  # None means that the entry needs no claim.


class ExtendedClaimStatus(Wire, frozen=True):
    resource_claim_name: str = ""


class PodStatus(Wire, frozen=True):
    phase: str = "Pending"
    start_time: str | None = None
    nominated_node_name: str = ""
    conditions: tuple[PodCondition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    resource_claim_statuses: tuple[ClaimStatus, ...] = ()
    extended_resource_claim_status: ExtendedClaimStatus = ExtendedClaimStatus()
    # These two describe pod-level resources, which Kubernetes reports from 1.35 on.
    resources: Requirements | None = None
    allocated_resources: Quantities = {}

    def condition(self, kind: str) -> PodCondition:
        for condition in reversed(self.conditions):
            if condition.type == kind:
                return condition
        return _NO_CONDITION


class WirePod(Wire, frozen=True):
    metadata: Metadata = field(default_factory=Metadata)
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = PodStatus()
