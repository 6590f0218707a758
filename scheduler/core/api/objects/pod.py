"""A pod, and what it says about its queue, its owner and its gang."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.constraints import UNCONSTRAINED, Constraints
from scheduler.core.api.objects.devices import ExtendedRequest
from scheduler.core.api.objects.selectors import Labels
from scheduler.core.api.objects.workloads import Controller, DriverKey, GangSource, Workload
from scheduler.core.api.resources import Resources

QUOTA_GATE = "berthline/quota"
ANONYMOUS = "nobody"
DEFAULT_GRACE_PERIOD = 30


class Submission(Struct, frozen=True):
    """The queue and application that a pod asks for, and its user. Placement rules decide."""

    queue: str = ""
    application: str = ""
    user: str = ANONYMOUS
    groups: tuple[str, ...] = ()


class Admission(Struct, frozen=True):
    """What a pod is charged to. It is written on the pod when it starts, and never changes."""

    queue: str
    application: str
    user: str
    group: str = ""
    gang_started: bool = False
    requests: Resources = {}  # The requests at its start, so that a new leader can detect a resize.


class TaskGroup(Struct, frozen=True):
    name: str
    members: int
    requests: Resources  # Of one member, its pod slot included.
    template: Mapping[str, object] = {}  # Labels, annotations and placement, for placeholders.


class GangSpec(Struct, frozen=True):
    """Either a plain `size`, or task `groups` with a timeout."""

    size: int = 0
    roles: Mapping[str, int] = {}  # How many of `size` each `Pod.task_group` must supply.
    groups: tuple[TaskGroup, ...] = ()
    timeout: float = 900.0
    hard: bool = False
    starts_alone_after: float = 0.0  # If set, the pod starts alone if no other has come by then.
    annotations: Mapping[str, str] = {}  # As declared, so that placeholders can repeat them.

    @property
    def minimum(self) -> int:
        return self.size or sum(group.members for group in self.groups)

    @property
    def minimum_by_group(self) -> Mapping[str, int]:
        return {group.name: group.members for group in self.groups} or self.roles

    def without(self, succeeded: Mapping[str, int]) -> "GangSpec":
        """What is left once some members of each task group have succeeded: at least one pod."""
        if not succeeded:
            return self
        left = {
            name: max(members - succeeded.get(name, 0), 0)
            for name, members in self.minimum_by_group.items()
        }
        if not self.groups:
            size = max(self.size - sum(succeeded.values()), sum(left.values()), 1)
            return replace(self, size=size, roles=left)
        if not any(left.values()):
            return replace(self, size=1, groups=())
        return replace(self, groups=tuple(replace(g, members=left[g.name]) for g in self.groups))


class Topology(Struct, frozen=True):
    """The node labels within one domain of which a gang's pod must, or should, be with the rest."""

    required: str = ""
    preferred: str = ""


NO_TOPOLOGY = Topology()


class Condition(Struct, frozen=True):
    """A pod's `PodScheduled=False` condition."""

    reason: str
    message: str
    since: str = ""  # Its `lastTransitionTime`, verbatim.


class Pod(Struct, frozen=True, gc=False):
    uid: str
    namespace: str
    name: str
    requests: Resources  # Its effective request: no zeros, and one of `pods`.
    version: str = ""
    created: float = 0.0
    labels: Labels = {}
    scheduler_name: str = ""
    node: str = ""
    nominated_node: str = ""
    gates: tuple[str, ...] = ()
    constraints: Constraints = UNCONSTRAINED
    extended_requests: tuple[ExtendedRequest, ...] = ()  # Only set while the pod has no node.
    extended_claim: str = ""  # The claim that its `extendedResourceClaimStatus` names.

    submission: Submission = Submission()
    admission: Admission | None = None
    controller: Controller | None = None
    # Its top controller, as far as the pod shows it. A Job or a pod that owns it may have another.
    workload: Workload | None = None
    run: str = ""  # Identifies one run of its controller: the UID of its JobSet or its controller.
    drives: DriverKey | None = None  # Set for a Spark driver or a Ray head.
    driven_by: DriverKey | None = None  # Set for their executors and workers, and for owned pods.
    daemon: bool = False  # Owned by a DaemonSet or a node, so it never ends by itself.
    required_node: str = ""  # The node that a DaemonSet pins it to.

    priority: int = 0
    priority_class: str = ""
    may_preempt: bool = True
    allows_preemption: bool | None = None  # None leaves it to the priority class.

    gang: GangSpec | None = None  # The core fills this in for a pod that has a `gang_source`.
    gang_source: GangSource | None = None
    # Tells apart the gangs of one application. It is empty for a gang of the whole application.
    gang_name: str = ""
    task_group: str = ""  # Its task group, or its role in a PodGroup.
    topology: Topology = NO_TOPOLOGY
    # Its rank among its gang, such as a Job's index. Neighbours in rank are placed side by side.
    gang_rank: tuple[int, ...] = ()
    placeholder: bool = False
    demand_of: str = ""  # For a demand placeholder, the UID of the gated pod that it stands for.
    pull_secrets: tuple[str, ...] = ()

    runtime_limit: int = 0  # Its `activeDeadlineSeconds`, or zero if it has none.
    grace_period: int = DEFAULT_GRACE_PERIOD  # In seconds.

    started_at: float = 0.0  # Its `status.startTime`, from which its run-time limit counts.
    bound_at: float = 0.0  # When `PodScheduled` turned true, if known.
    running: bool = False  # Past the phase `Pending`.
    ready: bool = False
    terminating: bool = False
    gone_by: float = 0.0  # The end of a terminating pod's grace period.
    condition: Condition | None = None

    problem: str = ""  # Why it cannot be scheduled as written, naming the field.
    # The same for its gang. Without a `gang_name`, it blocks the whole application.
    gang_problem: str = ""
    warning: str = ""  # Describes an invalid annotation that does not stop the pod.

    @property
    def key(self) -> str:
        return self.uid

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}"
