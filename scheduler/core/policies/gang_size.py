"""How many members a gang still needs. Those that have succeeded count towards its size."""

import math
from collections import Counter

from scheduler.core.api.objects.pod import GangSpec
from scheduler.core.cache import queueing
from scheduler.core.state.state import State
from scheduler.core.state.task import Gang, Task


def update_size(state: State, gang: Gang, pods: list[Task]) -> None:
    """Update what the gang still needs. `pods` are its real pods."""
    by_group = _succeeded(state, gang, pods)
    gang.succeeded = min(by_group.total(), gang.declared.minimum)
    is_alone = starts_alone_at(gang, pods) <= state.now
    if (spec := GangSpec(size=1) if is_alone else gang.declared.without(by_group)) != gang.spec:
        gang.spec = spec
        queueing.enqueue_gang(state, gang)
        state.scheduling_queue.notify()


def starts_alone_at(gang: Gang, pods: list[Task]) -> float:
    """When a gang's only pod stops waiting for members that may be made only once it runs."""
    spec = pods[0].pod.gang if gang.undecided and len(pods) == 1 else None
    return (
        pods[0].arrived + spec.starts_alone_after if spec and spec.starts_alone_after else math.inf
    )


def _succeeded(state: State, gang: Gang, pods: list[Task]) -> Counter[str]:
    """By task group, the members that succeeded in a run that is still going on."""
    # A Job's count outlives its pods, which people delete.
    by_run: dict[str, Counter[str]] = {}
    for uid, task in {t.pod.controller.uid: t for t in pods if t.pod.controller}.items():
        if (job := state.workloads.jobs.get(uid)) and task.is_member:
            by_run.setdefault(task.pod.run, Counter())[task.pod.task_group] += job.ended
    current_runs = {task.pod.run for task in pods} - {""}
    first_start = min((task.since for task in gang.started), default=math.inf)
    for name, run in state.workloads.succeeded_runs(gang).items():
        # A pod's success may reach us before its end does.
        still_listed = {task.pod.uid: task for task in pods if task.pod.uid in run.members}
        if name in current_runs:
            seen = run.by_task_group - Counter(t.pod.task_group for t in still_listed.values())
        else:
            # Without a controller in common, a pod counts while one that it ran beside still runs.
            seen = Counter(
                member.task_group
                for uid, member in run.members.items()
                if first_start < member.ended and uid not in still_listed
            )
        by_run[name] = by_run.get(name, Counter()) | seen
    return sum(by_run.values(), Counter())
