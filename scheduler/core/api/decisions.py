"""What the core asks of the cluster."""

from msgspec import Struct

from scheduler.core.api.objects.pod import Admission, GangSpec, Pod, TaskGroup
from scheduler.core.api.objects.selectors import NodeTerm
from scheduler.core.api.objects.storage import Claim, Volume


class Bind(Struct, frozen=True):
    """Bind the pod, and once that has succeeded give it a `Scheduled` event."""

    pod: Pod
    node: str
    admission: Admission


class Admit(Struct, frozen=True):
    """Lift our gate and record the admission, in one patch.

    The same patch narrows the pod's required node affinity. If the pod has none, `narrowing`
    becomes its terms. Otherwise there is at most one term, whose requirements are added to each
    of its own.
    """

    pod: Pod
    admission: Admission
    narrowing: tuple[NodeTerm, ...] = ()


class BindVolumes(Struct, frozen=True):
    """Start binding a pod's claims: each to its volume, or with None to the node."""

    pod: Pod
    node: str
    claims: tuple[tuple[Claim, Volume | None], ...]


class SetCondition(Struct, frozen=True):
    """Write `PodScheduled=False`. A later one, or a bind, supersedes one not yet sent."""

    pod: Pod
    reason: str
    message: str


class RecordEvent(Struct, frozen=True):
    """Give the pod a Kubernetes event."""

    pod: Pod
    reason: str
    message: str
    warning: bool = False


class RecordJobEvent(Struct, frozen=True):
    """Give a Kubernetes event to the Job that controls the pod."""

    pod: Pod
    reason: str
    message: str
    warning: bool = False


class Nominate(Struct, frozen=True):
    """Write a waiting pod's `status.nominatedNodeName`, or with an empty `node` clear it.

    A later one, or a bind, supersedes one not yet sent.
    """

    pod: Pod
    node: str


class Evict(Struct, frozen=True):
    """Evict the pod through the Eviction API, and once that has succeeded say why in an event.

    If a Job controls the pod, the Job must not count the eviction as a failure.
    """

    pod: Pod
    message: str


class CreatePlaceholder(Struct, frozen=True):
    """Create a pod that holds resources for a missing gang member.

    It has the owner's namespace, scheduler, priority and user, and our gate if `gated`. A failure
    is reported as a `Refused` event for the `owner`.
    """

    name: str
    owner: Pod
    application: str
    queue: str
    gang: GangSpec
    group: TaskGroup
    gated: bool


class CreateDemandPlaceholder(Struct, frozen=True):
    """Create a pod that shows autoscalers the needs of a gated pod, which they would ignore.

    It has the owner's requests, priority and constraints on nodes, names `scheduler_name`, and
    decodes with the owner's UID as its `demand_of`. The core asks again if it does not appear.
    """

    name: str
    owner: Pod
    scheduler_name: str


class DeletePlaceholder(Struct, frozen=True):
    pod: Pod


class Fail(Struct, frozen=True):
    """Put a waiting pod in the phase `Failed`."""

    pod: Pod
    reason: str
    message: str


Decision = (
    Bind
    | Admit
    | BindVolumes
    | SetCondition
    | RecordEvent
    | RecordJobEvent
    | Nominate
    | Evict
    | CreatePlaceholder
    | CreateDemandPlaceholder
    | DeletePlaceholder
    | Fail
)
