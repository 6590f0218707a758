"""What the core asks of the cluster."""

from msgspec import Struct

from scheduler.core.api.objects.devices import Allocation, ResourceClaim
from scheduler.core.api.objects.pod import Admission, GangSpec, Pod, TaskGroup
from scheduler.core.api.objects.selectors import NodeTerm
from scheduler.core.api.objects.storage import Claim, Volume


class Bind(Struct, frozen=True):
    """Bind the pod, and once that has succeeded give it a `Scheduled` event.

    A `runtime_limit` is first written as its `activeDeadlineSeconds`, unless it has a lower one by
    then. The pod is never bound without it.
    """

    pod: Pod
    node: str
    admission: Admission
    runtime_limit: int = 0


class Admit(Struct, frozen=True):
    """Lift our gate and record the admission, in one patch.

    The same patch narrows the pod's required node affinity. If the pod has none, `narrowing`
    becomes its terms. Otherwise there is at most one term, whose requirements are added to each
    of its own. It also writes a `runtime_limit`, as for `Bind`.
    """

    pod: Pod
    admission: Admission
    narrowing: tuple[NodeTerm, ...] = ()
    runtime_limit: int = 0


class BindVolumes(Struct, frozen=True):
    """Start binding a pod's claims: each to its volume, or with None to the node."""

    pod: Pod
    node: str
    claims: tuple[tuple[Claim, Volume | None], ...]


class ReserveClaims(Struct, frozen=True):
    """Reserve device claims for a pod, in order, allocating each that comes with an allocation.

    A claim that comes with None must still have the devices of its own `allocation`, which an
    earlier decision may have chosen: writes to one claim are made in the order of their decisions.
    A claim with no `uid` is created. If it is `for_extended_resources`, the pod's status is made to
    name it before it is reserved, with those of the pod's `extended_requests` that it has.

    Either every claim is `Seen` reserved for the pod, or a `Refused` follows, even if the pod has
    gone. Whatever was written is `Seen` before that refusal, or before claims stop being an
    `UnwatchedKind`, and nothing is written after it. The API server accepts one device in two
    claims, so the core must keep the chosen devices from other claims until one or the other has
    happened. Versions with no allocation may be `Seen` meanwhile.
    """

    pod: Pod
    claims: tuple[tuple[ResourceClaim, Allocation | None], ...]


class ReleaseClaim(Struct, frozen=True):
    """Take a pod that has no node, or has gone, out of a claim's `reservedFor` if it is there.

    With `deallocate`, the allocation is cleared too unless the claim has another consumer. The
    write is repeated until it succeeds, and the result is `Seen`.
    """

    pod: Pod
    claim: ResourceClaim
    deallocate: bool = False


class DeleteExtendedClaim(Struct, frozen=True):
    """Delete the claim for the extended resources of a pod that has no node.

    The pod's status stops naming it first. The write is repeated until the claim is `Gone`.
    """

    pod: Pod
    claim: ResourceClaim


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
    | ReserveClaims
    | ReleaseClaim
    | DeleteExtendedClaim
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
