"""Turns the pods of history into the jobs of a trace, each with what really happened to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.pod import ANONYMOUS, Submission
from scheduler.core.api.resources import Resources
from scheduler.core.replay.trace import Outcome, PodSet, Run, TraceJob

# The members of a gang start together, but their bindings can be seen this many seconds apart.
_GANG_START_SPREAD = 60


class RecordedPod(Struct, frozen=True, gc=False):
    """Times are Unix seconds."""

    uid: str
    namespace: str
    workload: str
    application: str
    queue: str
    user: str
    group: str
    requests: Resources
    constraints: Constraints
    priority: int
    runtime_limit: int
    gang_name: str
    gang_size: int
    submitted: int | None  # None if it was not stored.
    started: int
    ended: int  # The present, for a pod that still runs.
    evicted: bool


def outcomes_of(pods: Iterable[RecordedPod], since: int) -> list[Outcome]:
    gangs: defaultdict[tuple[str, str, str, int], list[RecordedPod]] = defaultdict(list)
    for pod in sorted(pods, key=lambda pod: (pod.started, pod.uid)):
        gangs[pod.namespace, pod.application, pod.gang_name, pod.gang_size].append(pod)
    return [_outcome(members, since) for each in gangs.values() for members in _jobs(each)]


def _jobs(pods: Sequence[RecordedPod]) -> Iterator[Sequence[RecordedPod]]:
    """Split the pods of one gang into its starts. Any other, such as a replacement, is alone."""
    size, first = max(pods[0].gang_size, 1), 0
    while first < len(pods):
        last = first + size - 1
        is_gang = (
            last < len(pods) and pods[last].started - pods[first].started <= _GANG_START_SPREAD
        )
        members = pods[first : last + 1] if is_gang else [pods[first]]
        yield members
        first += len(members)


def _outcome(members: Sequence[RecordedPod], since: int) -> Outcome:
    first, start = members[0], members[-1].started
    submit = max(pod.started if pod.submitted is None else pod.submitted for pod in members)
    limits = [pod.runtime_limit for pod in members]
    job = TraceJob(
        name=f"{first.workload or first.namespace}/{first.uid}",
        submit=submit,
        pod_sets=tuple(
            PodSet(1, pod.ended - pod.started, pod.requests, pod.constraints) for pod in members
        ),
        runtime_limit=max(limits) if all(limits) else 0,
        priority=first.priority,
        submission=Submission(
            first.queue,
            first.application,
            first.user or ANONYMOUS,
            (first.group,) if first.group else (),
        ),
        namespace=first.namespace or "default",
        background=first.submitted is None or submit < since,
    )
    return Outcome(
        _from(since, job, start) if submit < since else job,
        first.queue,
        Run(max(start, since), max(start + job.duration, since)),
        cut_short=0 < job.runtime_limit < job.duration,
        ended_by_eviction=any(pod.evicted for pod in members),
    )


def _from(since: int, job: TraceJob, start: int) -> TraceJob:
    """What is left of an earlier job when the period begins."""
    if start >= since:
        return replace(job, submit=since)
    # It is submitted a second early, so that it has its room before any job that was waiting.
    elapsed = since - 1 - start
    return replace(
        job,
        submit=since - 1,
        pod_sets=tuple(
            replace(each, duration=max(each.duration - elapsed, 0)) for each in job.pod_sets
        ),
        runtime_limit=max(job.runtime_limit - elapsed, 1) if job.runtime_limit else 0,
    )
