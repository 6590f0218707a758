"""The jobs of a trace, and what becomes of each. Times are whole seconds on the trace's clock."""

from msgspec import Struct

from scheduler.core.api.objects.constraints import Constraints, Toleration
from scheduler.core.api.objects.pod import GangSpec, Pod, Submission
from scheduler.core.api.resources import PODS, Resources


class TraceJob(Struct, frozen=True, gc=False):
    name: str  # No other job of the trace has it.
    submit: int
    duration: int
    requests: Resources  # Of one pod, with no zeros and without `pods`.
    pods: int = 1  # More than one are a gang.
    runtime_limit: int = 0
    priority: int = 0
    submission: Submission = Submission()


class Run(Struct, frozen=True, gc=False):
    """One start of a job, until it ended or was evicted."""

    start: int
    end: int
    nodes: tuple[str, ...]  # One for each pod.


class Outcome(Struct, gc=False):
    job: TraceJob
    queue: str = ""  # Empty if no queue accepted it.
    run: Run | None = None  # None if it never ran to its end.
    evicted: tuple[Run, ...] = ()
    cut_short: bool = False  # Whether its run-time limit ended it.
    cause: str = ""  # Why it has no `run`.

    @property
    def runs(self) -> tuple[Run, ...]:
        return (*self.evicted, self.run) if self.run else self.evicted

    @property
    def wait(self) -> int:
        """All the time that it spent waiting before its last start, after evictions too."""
        assert self.run, f"{self.job.name} never started"
        return self.run.start - self.job.submit - sum(run.end - run.start for run in self.evicted)


def pods_of(job: TraceJob, attempt: int, scheduler_name: str, now: float) -> list[Pod]:
    """The job's pods, as its controller would create them now."""
    requests = {**job.requests, PODS: 1}
    # The admission plugin ExtendedResourceToleration does the same, for tainted GPU nodes.
    tolerations = tuple(Toleration(name, "Exists") for name in sorted(requests) if "/" in name)
    constraints, gang = Constraints(tolerations), GangSpec(job.pods) if job.pods > 1 else None
    return [
        Pod(
            uid=f"{job.name}/{attempt}/{index}",
            namespace="default",
            name=f"{job.name}-{index}" if gang else job.name,
            requests=requests,
            created=now,
            scheduler_name=scheduler_name,
            constraints=constraints,
            submission=job.submission,
            priority=job.priority,
            gang=gang,
            runtime_limit=job.runtime_limit,
        )
        for index in range(job.pods)
    ]
