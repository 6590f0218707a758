"""Derives from reports the intervals in which pods were on nodes, for the usage ledger.

A pod counts from the moment that it is seen on a node. So a refused binding does not count, and a
pod in gate mode counts once its own scheduler has bound it.
"""

from collections.abc import Iterator
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.resources import Resources
from scheduler.core.api.rows import LogKind, Report, TaskRow, TaskState
from scheduler.models.ledger import Submitted
from scheduler.store.submitted import as_submitted


class Interval(Struct, frozen=True, gc=False):
    serial: int
    uid: str
    queue: str
    user: str
    requests: Resources
    started: float
    ended: float | None = None
    namespace: str = ""
    workload: Workload | None = None
    submitted: Submitted | None = None


class Intervals:
    """Is not thread-safe. It outlives a term, so that it can end that term's open intervals."""

    def __init__(self, most_unwritten: int) -> None:
        # The key is the serial. Each pod's intervals are in order of time.
        self.unwritten: dict[int, Interval] = {}
        self._most_unwritten = most_unwritten
        self._running: dict[str, Interval] = {}
        self._serials = count()
        self._observed_at = 0.0
        self._lost: list[Interval] = []

    def observe(self, report: Report, now: float) -> list[tuple[TaskRow, float]]:
        """Update the intervals. Returns the pods that were newly bound, each with the time."""
        starts: list[tuple[TaskRow, float]] = []
        short_lived: dict[str, TaskRow] = {}
        for uid, task in report.tasks.items():
            running = self._running.get(uid)
            if task.state is not TaskState.BOUND:
                if running:
                    self._end(running, task.since)
                elif task.state is TaskState.FINISHED and task.node:
                    short_lived[uid] = task
            elif not running:
                self._begin(task, task.since)
                starts.append((task, task.since))
            elif running.requests != task.requests or running.workload != task.workload:
                self._end(running, now)
                self._begin(task, now)
        for task, bound_at in _bindings(report, short_lived):
            self._end(self._begin(task, bound_at), task.since)
            starts.append((task, bound_at))
        self._observed_at = now
        return starts

    def end_all(self) -> None:
        """End every open interval at the end of a term.

        The next term opens new intervals for the pods that still run, and the ledger joins them up.
        """
        for running in list(self._running.values()):
            self._end(running, self._observed_at)

    def take_lost(self) -> list[Interval]:
        lost, self._lost = self._lost, []
        return lost

    def _begin(self, task: TaskRow, at: float) -> Interval:
        interval = Interval(
            next(self._serials),
            task.uid,
            task.queue,
            task.user,
            task.requests,
            at,
            namespace=task.namespace,
            workload=task.workload,
            submitted=as_submitted(task),
        )
        self._running[task.uid] = self.unwritten[interval.serial] = interval
        return interval

    def _end(self, interval: Interval, at: float) -> None:
        del self._running[interval.uid]
        full = len(self.unwritten) - len(self._running) > self._most_unwritten
        # If the start of an interval is already stored, its end is never dropped. Otherwise the pod
        # would count for ever.
        if full and interval.serial in self.unwritten:
            self._lost.append(self.unwritten.pop(interval.serial))
        else:
            self.unwritten[interval.serial] = replace(interval, ended=at)


def _bindings(report: Report, finished: dict[str, TaskRow]) -> Iterator[tuple[TaskRow, float]]:
    """Find in the log the binding time of pods that started and finished within one report."""
    for entry in report.log if finished else ():
        is_binding = entry.kind is LogKind.TASK and entry.change == TaskState.BOUND
        if is_binding and (task := finished.pop(entry.subject, None)):
            yield task, entry.at
