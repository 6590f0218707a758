"""Jobs, PodGroups and succeeded gang members, and the tasks that depend on each."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import (
    GangKind,
    Job,
    PodGroup,
    SucceededMember,
    UnwatchedKind,
    WorkloadObject,
    pod_group_key,
)
from scheduler.core.nodes.indexes import remove_from
from scheduler.core.state.task import Gang, Task

_GangKey = tuple[str, str, str]  # A namespace, an application and a gang's name.


@dataclass(slots=True)
class SucceededRun:
    """The members of one gang that have succeeded under one run of their controller."""

    members: dict[str, SucceededMember] = field(default_factory=dict)  # By UID.
    by_task_group: Counter[str] = field(default_factory=Counter)


@dataclass(slots=True)
class ReportedCauses:
    """The causes that a Job has had an event for."""

    last: Hashable = None
    last_task: dict[Hashable, Task] = field(default_factory=dict)  # The last to wait for each.


class Workloads:
    def __init__(self) -> None:
        self.jobs: dict[str, Job] = {}  # By UID.
        self.pod_groups: dict[str, PodGroup] = {}
        self.unwatched: dict[str, UnwatchedKind] = {}
        self._succeeded: dict[str, SucceededMember] = {}
        self._succeeded_runs: dict[_GangKey, dict[str, SucceededRun]] = {}
        self._told: dict[str, ReportedCauses] = {}
        # Each pod that has a Job or names a PodGroup, as the cluster has it.
        self._declared: dict[Task, Pod] = {}
        self._dependents: dict[str, dict[Task, None]] = {}

    def __iter__(self) -> Iterator[WorkloadObject]:
        for objects in (self.jobs, self.pod_groups, self.unwatched, self._succeeded):
            yield from objects.values()

    def track(self, task: Task, declared: Pod | None) -> None:
        """Record the objects that a task's pod depends on, or with None forget the task."""
        old = self._declared.pop(task, None)
        old_keys, new_keys = _keys(old), _keys(declared)
        if declared and new_keys:
            self._declared[task] = declared
        for key in new_keys:
            self._dependents.setdefault(key, {})[task] = None
        for key in old_keys:
            if key not in new_keys:
                remove_from(self._dependents, key, task)
                self.forget_told_if_gone(key)

    def declared(self, task: Task) -> Pod:
        return self._declared[task]

    def dependents(self, key: str) -> Collection[Task]:
        """The tasks that depend on a Job, a PodGroup, or any object of a `GangKind`."""
        return self._dependents.get(key, ())

    def told(self, job_uid: str) -> ReportedCauses:
        return self._told.setdefault(job_uid, ReportedCauses())

    def forget_told_if_gone(self, job_uid: str) -> None:
        if job_uid not in self.jobs and job_uid not in self._dependents:
            self._told.pop(job_uid, None)

    def put_succeeded(self, uid: str, member: SucceededMember | None) -> SucceededMember | None:
        """Add or update a member, or with None remove it. Returns the one that it replaces."""
        if old := self._succeeded.pop(uid, None):
            run = self._succeeded_runs[_gang_key(old)][old.run]
            del run.members[uid]
            run.by_task_group[old.task_group] -= 1
            if not run.members:
                remove_from(self._succeeded_runs, _gang_key(old), old.run)
        if member:
            runs = self._succeeded_runs.setdefault(_gang_key(member), {})
            run = runs.setdefault(member.run, SucceededRun())
            self._succeeded[uid] = run.members[uid] = member
            run.by_task_group[member.task_group] += 1
        return old

    def succeeded_runs(self, gang: Gang) -> Mapping[str, SucceededRun]:
        """By run, the succeeded pods that had this gang's application and name."""
        return self._succeeded_runs.get((*gang.app.key, gang.name), {})


def _gang_key(member: SucceededMember) -> _GangKey:
    return member.namespace, member.application, member.gang_name


def _keys(pod: Pod | None) -> list[str]:
    keys: list[str] = []
    if pod and pod.controller and pod.controller.is_job:
        keys.append(pod.controller.uid)
    if pod and (source := pod.gang_source):
        keys.append(source.kind)
        if source.kind is not GangKind.JOB:
            keys.append(pod_group_key(source.kind, pod.namespace, source.name))
    return keys
