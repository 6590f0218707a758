"""Drivers and their executors, and what the Spark drivers that have no executor yet hold."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count

from scheduler.core.api.objects.workloads import DriverKey, Framework
from scheduler.core.api.resources import Resources, add
from scheduler.core.nodes.cluster_events import ClusterEvent
from scheduler.core.state.indexes import remove_from
from scheduler.core.state.journal import Journal
from scheduler.core.state.queue import Queue
from scheduler.core.state.task import Application, Task

DRIVER_COUNTED_OUT: ClusterEvent = "a driver no longer counts towards the drivers' share"
# A driver that has had no executor waiting for this long, such as a notebook, is not starting up.
IDLE_AFTER = 300.0


@dataclass(slots=True, eq=False)
class DrivenJob:
    """One driver and its executors. The driver or the executors may not exist."""

    app: Application
    key: DriverKey
    waited_at: float  # When its driver or one of its executors last waited.
    is_waiting: bool = False
    declared_driver: Task | None = None
    executors: dict[Task, None] = field(default_factory=dict)
    running: dict[Task, Resources] = field(default_factory=dict)  # Executors, with their costs.
    used: dict[str, int] = field(default_factory=dict)  # By those executors.
    counted: Resources | None = None  # What its driver adds to the drivers' share.

    @property
    def driver(self) -> Task | None:
        """Its driver, while that runs."""
        owned = self.key.framework is Framework.OWNER
        task = self.app.tasks.get(self.key.name) if owned else self.declared_driver
        return task if task and task.charged and not task.leaving else None


class Drivers:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._jobs: dict[Application, dict[DriverKey, DrivenJob]] = {}
        self._as_driver: dict[Task, DrivenJob] = {}
        self._as_executor: dict[Task, DrivenJob] = {}
        self._idle_at: list[tuple[float, int, DrivenJob]] = []
        self._serial = count()
        self.counted_out = False
        # By level of the queue tree, the costs of the drivers that count towards its share.
        self.held: dict[Queue, dict[str, int]] = {}

    def __iter__(self) -> Iterator[DrivenJob]:
        return (job for jobs in self._jobs.values() for job in jobs.values())

    def add(self, task: Task) -> None:
        """Call this when a task has joined its application."""
        if key := task.pod.drives:
            job = self._as_driver[task] = self._job(task, key)
            job.declared_driver = task
        if key := task.pod.driven_by:
            job = self._as_executor[task] = self._job(task, key)
            job.executors[task] = None
        self.update(task)

    def remove(self, task: Task) -> None:
        """The task must already be discharged."""
        jobs = self._as_driver.pop(task, None), self._as_executor.pop(task, None)
        for job in filter(None, jobs):
            job.executors.pop(task, None)
            if job.declared_driver is task:
                job.declared_driver = None
            self._review(job)
            is_listed = self._jobs.get(job.app, {}).get(job.key) is job
            if is_listed and not job.declared_driver and not job.executors:
                remove_from(self._jobs, job.app, job.key)

    def update(self, task: Task) -> None:
        """Call this when a task has started, stopped or been resized."""
        if not self._jobs:
            return
        if job := self._as_executor.get(task):
            add(job.used, job.running.pop(task, {}), -1)
            if task.charged and task.node:
                job.running[task] = task.cost
                add(job.used, task.cost)
            self._review(job)
        if job := self._as_driver.get(task):
            self._review(job)

    def take_counted_out(self) -> bool:
        """Whether any driver has stopped counting towards the share since the last call."""
        while self._idle_at and self._idle_at[0][0] <= self._journal.now:
            self._review(heapq.heappop(self._idle_at)[-1])
        counted_out, self.counted_out = self.counted_out, False
        return counted_out

    def driver_of(self, executor: Task) -> Task | None:
        job = self._as_executor.get(executor)
        return job.driver if job else None

    def is_driver(self, task: Task) -> bool:
        return bool(self._jobs_driven_by(task))

    def executors_of(self, driver: Task) -> list[Task]:
        """Those that run."""
        return [task for job in self._jobs_driven_by(driver) for task in job.running]

    def simulate_start(self, task: Task) -> Callable[[], None] | None:
        """Change the share as starting the task would. Returns a function that undoes it."""
        if (job := self._as_driver.get(task)) and needs_share(task):
            counted = None if job.running else task.cost
        elif job := self._as_executor.get(task):
            counted = None
        else:
            return None
        before = job.counted
        self._count(job, counted)
        return lambda: self._count(job, before)

    def _jobs_driven_by(self, task: Task) -> list[DrivenJob]:
        if not (jobs := self._jobs.get(task.app)):
            return []
        owned = jobs.get(DriverKey(Framework.OWNER, task.pod.uid))
        return list(filter(None, [self._as_driver.get(task), owned]))

    def _job(self, task: Task, key: DriverKey) -> DrivenJob:
        jobs = self._jobs.setdefault(task.app, {})
        return jobs.get(key) or jobs.setdefault(key, DrivenJob(task.app, key, task.since))

    def _review(self, job: DrivenJob) -> None:
        now, driver = self._journal.now, job.driver
        was_waiting, job.is_waiting = (
            job.is_waiting,
            not driver or len(job.running) < len(job.executors),
        )
        if was_waiting:
            job.waited_at = now
        idle_at = job.waited_at + IDLE_AFTER
        is_starting = not job.running and (job.is_waiting or now < idle_at)
        counted = driver.cost if driver and needs_share(driver) and is_starting else None
        if counted and not job.is_waiting and (was_waiting or not job.counted):
            heapq.heappush(self._idle_at, (idle_at, next(self._serial), job))
        if job.counted and job.counted != counted:
            self.counted_out = True
        self._count(job, counted)

    def _count(self, job: DrivenJob, counted: Resources | None) -> None:
        if counted == job.counted:
            return
        for queue in job.app.queue.path_to_root:
            held = self.held.setdefault(queue, {})
            add(held, job.counted or {}, -1)
            add(held, counted or {})
            if not held:
                del self.held[queue]
        job.counted = counted


def needs_share(task: Task) -> bool:
    """Whether it is a Spark driver with no gang. A gang already has room for its executors."""
    key = task.pod.drives
    return key is not None and key.framework is Framework.SPARK and not task.pod.gang
