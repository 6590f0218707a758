"""Decodes Jobs, and the kinds of PodGroup in which other tools give a gang's size."""

import re
from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from scheduler.cluster.decode.gangs import MAX_MEMBERS
from scheduler.cluster.decode.problems import Problems, UnreadableError, checked_name, within
from scheduler.cluster.decode.wire import Json, Metadata, Wire, seconds
from scheduler.core.api.objects.workloads import GangKind, Job, PodGroup

Spec = TypeVar("Spec")
_Count = Annotated[int, Meta(ge=0, le=MAX_MEMBERS)]
_VOLCANO_DEFAULT_QUEUE = "default"


class _Object(Wire, frozen=True):
    metadata: Metadata


class _JobSpec(Wire, frozen=True):
    parallelism: int = 1
    completions: int | None = None
    active_deadline_seconds: int | None = None
    suspend: bool = False


class _UncountedPods(Wire, frozen=True):
    succeeded: tuple[str, ...] = ()


class _JobStatus(Wire, frozen=True):
    start_time: str | None = None
    succeeded: int = 0
    failed_indexes: str = ""  # Such as "1,3-5".
    uncounted_terminated_pods: _UncountedPods = _UncountedPods()


class _Job(_Object, frozen=True):
    spec: _JobSpec = _JobSpec()
    status: _JobStatus = _JobStatus()


def job(raw: Json) -> Job:
    wire = msgspec.json.decode(raw, type=_Job)
    metadata, spec, status = wire.metadata, wire.spec, wire.status
    size = spec.parallelism if spec.completions is None else min(spec.parallelism, spec.completions)
    # The Job controller lists a pod as uncounted first, and can replace it before it is counted.
    succeeded = status.succeeded + len(status.uncounted_terminated_pods.succeeded)
    ranges = re.findall(r"([0-9]+)(?:-([0-9]+))?", status.failed_indexes)
    failed = sum(int(last or first) - int(first) + 1 for first, last in ranges)
    return Job(
        metadata.namespace,
        metadata.name,
        metadata.uid,
        size,
        succeeded,
        metadata.controller,
        failed,
        _deadline(spec, status),
    )


def _deadline(spec: _JobSpec, status: _JobStatus) -> float:
    """A suspended Job has none, because its time starts anew when it is resumed."""
    if spec.active_deadline_seconds is None or spec.suspend or not status.start_time:
        return 0.0
    return seconds(status.start_time) + spec.active_deadline_seconds


class _WithSpec(Wire, Generic[Spec], frozen=True):
    spec: Spec


class _SchedulerPluginsSpec(Wire, frozen=True):
    min_member: _Count = 0


class _VolcanoSpec(Wire, frozen=True):
    min_member: _Count = 0
    min_task_member: dict[str, _Count] = {}
    queue: str = ""


class _GangPolicy(Wire, frozen=True):
    min_count: _Count


class _Policy(Wire, frozen=True):
    basic: Wire | None = None
    gang: _GangPolicy | None = None

    @property
    def size(self) -> int:
        if self.gang is None and self.basic is None:
            raise UnreadableError("a group's policy is neither `basic` nor `gang`")
        return self.gang.min_count if self.gang else 0


class _KubernetesSpec(Wire, frozen=True):
    scheduling_policy: _Policy


class _WorkloadGroup(Wire, frozen=True):
    name: str
    policy: _Policy


class _WorkloadSpec(Wire, frozen=True):
    pod_groups: tuple[_WorkloadGroup, ...] = ()


def scheduler_plugins_group(raw: Json) -> PodGroup:
    def fill(group: PodGroup) -> PodGroup:
        spec = msgspec.json.decode(raw, type=_WithSpec[_SchedulerPluginsSpec]).spec
        return replace(group, sizes={"": spec.min_member})

    return _pod_group(raw, GangKind.SCHEDULER_PLUGINS, fill)


def volcano_group(raw: Json) -> PodGroup:
    def fill(group: PodGroup) -> PodGroup:
        spec = msgspec.json.decode(raw, type=_WithSpec[_VolcanoSpec]).spec
        with within("spec.minTaskMember"):
            roles = {checked_name(role): n for role, n in spec.min_task_member.items() if n}
        with within("spec.queue"):
            queue = checked_name(spec.queue)
        return replace(
            group,
            sizes={"": spec.min_member},
            # Volcano too ignores the roles' minimums if they add up to more than the group's.
            roles=roles if sum(roles.values()) <= spec.min_member else {},
            # The API server writes the default into every PodGroup whose author named no queue.
            queue="" if queue == _VOLCANO_DEFAULT_QUEUE else queue,
        )

    return _pod_group(raw, GangKind.VOLCANO, fill)


def kubernetes_group(raw: Json) -> PodGroup:
    def fill(group: PodGroup) -> PodGroup:
        spec = msgspec.json.decode(raw, type=_WithSpec[_KubernetesSpec]).spec
        return replace(group, sizes={"": spec.scheduling_policy.size})

    return _pod_group(raw, GangKind.KUBERNETES, fill)


def kubernetes_1_35_workload(raw: Json) -> PodGroup:
    def fill(group: PodGroup) -> PodGroup:
        spec = msgspec.json.decode(raw, type=_WithSpec[_WorkloadSpec]).spec
        return replace(group, sizes={each.name: each.policy.size for each in spec.pod_groups})

    return _pod_group(raw, GangKind.KUBERNETES_1_35, fill)


def _pod_group(raw: Json, kind: GangKind, fill: Callable[[PodGroup], PodGroup]) -> PodGroup:
    """A malformed spec becomes the group's `problem`, so that its pods are told why they wait."""
    metadata = msgspec.json.decode(raw, type=_Object).metadata
    group = PodGroup(metadata.namespace, metadata.name, kind)
    try:
        return fill(group)
    except (UnreadableError, msgspec.ValidationError) as error:
        return replace(group, problem=str(Problems([str(error)])))
