"""The jobs of a trace, and what becomes of each. Times are whole seconds on the trace's clock."""

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.constraints import UNCONSTRAINED, Constraints
from scheduler.core.api.objects.pod import GangSpec, Pod, Submission
from scheduler.core.api.resources import PODS, Resources


class PodSet(Struct, frozen=True, gc=False):
    """Some equal pods of a job."""

    count: int
    duration: int
    requests: Resources  # Of one pod, with no zeros and without `pods`.
    constraints: Constraints = UNCONSTRAINED


class TraceJob(Struct, frozen=True, gc=False):
    """One pod, or the pods of a gang."""

    name: str  # No other job of the trace has it.
    submit: int
    pod_sets: tuple[PodSet, ...]
    runtime_limit: int = 0
    priority: int = 0
    submission: Submission = Submission()
    namespace: str = "default"
    # Such a job takes room, but its wait is unknown or began before the trace, so is not counted.
    background: bool = False

    @property
    def pods(self) -> int:
        return sum(each.count for each in self.pod_sets)

    @property
    def duration(self) -> int:
        return max(each.duration for each in self.pod_sets)

    def total(self, resource: str) -> int:
        return sum(each.count * each.requests.get(resource, 0) for each in self.pod_sets)


class Run(Struct, frozen=True, gc=False):
    """One start of a job, until its last pod ended or it was evicted."""

    start: int
    end: int
    nodes: tuple[str, ...] = ()  # One for each pod. History does not record them.


class Outcome(Struct, gc=False):
    job: TraceJob
    queue: str = ""  # Empty if no queue accepted it.
    run: Run | None = None  # None if it never ran to its end.
    evicted: tuple[Run, ...] = ()
    cut_short: bool = False  # Whether its run-time limit ended it.
    cause: str = ""  # Why it has no `run`.
    # Only in history, where the pods that replace an evicted job are a job of their own.
    ended_by_eviction: bool = False

    @property
    def runs(self) -> tuple[Run, ...]:
        return (*self.evicted, self.run) if self.run else self.evicted

    @property
    def wait(self) -> int:
        """All the time that it spent waiting before its last start, after evictions too."""
        assert self.run, f"{self.job.name} never started"
        return self.run.start - self.job.submit - sum(run.end - run.start for run in self.evicted)


def pods_of(job: TraceJob, attempt: int, scheduler_name: str, now: float) -> list[tuple[Pod, int]]:
    """The job's pods as its controller would create them now, each with its duration."""
    gang = GangSpec(job.pods) if job.pods > 1 else None
    pods: list[tuple[Pod, int]] = []
    for pod_set in job.pod_sets:
        template = Pod(
            uid="",
            namespace=job.namespace,
            name=job.name,
            requests={**pod_set.requests, PODS: 1},
            created=now,
            scheduler_name=scheduler_name,
            constraints=pod_set.constraints,
            submission=job.submission,
            priority=job.priority,
            gang=gang,
            gang_name=job.name if gang else "",
            runtime_limit=job.runtime_limit,
        )
        for index in range(len(pods), len(pods) + pod_set.count):
            name = f"{job.name}-{index}" if gang else job.name
            pod = replace(template, uid=f"{job.name}/{attempt}/{index}", name=name)
            pods.append((pod, pod_set.duration))
    return pods
