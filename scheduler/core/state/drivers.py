"""Drivers and their executors, and what the Spark drivers that have no executor yet hold."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count

from scheduler.core.api.objects.workloads import DriverKey, Framework
from scheduler.core.api.resources import Resources, add
from scheduler.core.nodes.cluster_events import ClusterEvent
from scheduler.core.nodes.indexes import remove_from
from scheduler.core.state.journal import Journal
from scheduler.core.state.queue import Queue
from scheduler.core.state.task import Application, Task

DRIVERS_SHARE_FREED: ClusterEvent = "a driver no longer counts towards the drivers' share"
# A driver that has had no executor waiting for this long, such as a notebook, is not starting up.
IDLE_AFTER = 300.0


@dataclass(slots=True, eq=False)
class DriverGroup:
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
        self._groups: dict[Application, dict[DriverKey, DriverGroup]] = {}
        self._as_driver: dict[Task, DriverGroup] = {}
        self._as_executor: dict[Task, DriverGroup] = {}
        self._idle_at: list[tuple[float, int, DriverGroup]] = []
        self._serial = count()
        self.share_freed = False
        # By level of the queue tree, the costs of the drivers that count towards its share.
        self.held: dict[Queue, dict[str, int]] = {}

    def __iter__(self) -> Iterator[DriverGroup]:
        return (group for groups in self._groups.values() for group in groups.values())

    @property
    def next_idle(self) -> float:
        """When a driver may next stop counting towards the share, for having been idle."""
        return self._idle_at[0][0] if self._idle_at else math.inf

    def add(self, task: Task) -> None:
        """Call this when a task has joined its application."""
        if key := task.pod.drives:
            group = self._as_driver[task] = self._group(task, key)
            group.declared_driver = task
        if key := task.pod.driven_by:
            group = self._as_executor[task] = self._group(task, key)
            group.executors[task] = None
        self.update(task)

    def remove(self, task: Task) -> None:
        """The task must already be discharged."""
        groups = self._as_driver.pop(task, None), self._as_executor.pop(task, None)
        for group in filter(None, groups):
            group.executors.pop(task, None)
            if group.declared_driver is task:
                group.declared_driver = None
            self._review(group)
            is_listed = self._groups.get(group.app, {}).get(group.key) is group
            if is_listed and not group.declared_driver and not group.executors:
                remove_from(self._groups, group.app, group.key)

    def update(self, task: Task) -> None:
        """Call this when a task has started, stopped or been resized."""
        if not self._groups:
            return
        if group := self._as_executor.get(task):
            add(group.used, group.running.pop(task, {}), -1)
            if task.charged and task.node:
                group.running[task] = task.cost
                add(group.used, task.cost)
            self._review(group)
        if group := self._as_driver.get(task):
            self._review(group)

    def take_share_freed(self) -> bool:
        """Whether any driver has stopped counting towards the share since the last call."""
        while self._idle_at and self._idle_at[0][0] <= self._journal.now:
            self._review(heapq.heappop(self._idle_at)[-1])
        share_freed, self.share_freed = self.share_freed, False
        return share_freed

    def resume(self, group: DriverGroup, waited_at: float) -> None:
        """Take over from another copy of the state when the group last waited."""
        group.waited_at = waited_at
        heapq.heappush(self._idle_at, (waited_at + IDLE_AFTER, next(self._serial), group))

    def driver_of(self, executor: Task) -> Task | None:
        group = self._as_executor.get(executor)
        return group.driver if group else None

    def is_driver(self, task: Task) -> bool:
        return bool(self._groups_of(task))

    def executors_of(self, driver: Task) -> list[Task]:
        """Those that run."""
        return [task for group in self._groups_of(driver) for task in group.running]

    def simulate_start(self, task: Task) -> Callable[[], None] | None:
        """Change the share as starting the task would. Returns a function that undoes it."""
        if (group := self._as_driver.get(task)) and needs_share(task):
            counted = None if group.running else task.cost
        elif group := self._as_executor.get(task):
            counted = None
        else:
            return None
        before = group.counted
        self._count(group, counted)
        return lambda: self._count(group, before)

    def _groups_of(self, task: Task) -> list[DriverGroup]:
        if not (groups := self._groups.get(task.app)):
            return []
        owned = groups.get(DriverKey(Framework.OWNER, task.pod.uid))
        return list(filter(None, [self._as_driver.get(task), owned]))

    def _group(self, task: Task, key: DriverKey) -> DriverGroup:
        groups = self._groups.setdefault(task.app, {})
        return groups.get(key) or groups.setdefault(key, DriverGroup(task.app, key, task.since))

    def _review(self, group: DriverGroup) -> None:
        now, driver = self._journal.now, group.driver
        was_waiting, group.is_waiting = (
            group.is_waiting,
            not driver or len(group.running) < len(group.executors),
        )
        if was_waiting:
            group.waited_at = now
        idle_at = group.waited_at + IDLE_AFTER
        is_starting = not group.running and (group.is_waiting or now < idle_at)
        counted = driver.cost if driver and needs_share(driver) and is_starting else None
        if counted and not group.is_waiting and (was_waiting or not group.counted):
            heapq.heappush(self._idle_at, (idle_at, next(self._serial), group))
        if group.counted and group.counted != counted:
            self.share_freed = True
        self._count(group, counted)

    def _count(self, group: DriverGroup, counted: Resources | None) -> None:
        if counted == group.counted:
            return
        for queue in group.app.queue.path_to_root:
            held = self.held.setdefault(queue, {})
            add(held, group.counted or {}, -1)
            add(held, counted or {})
            if not held:
                del self.held[queue]
        group.counted = counted


def needs_share(task: Task) -> bool:
    """Whether it is a Spark driver with no gang. A gang already has room for its executors."""
    key = task.pod.drives
    return key is not None and key.framework is Framework.SPARK and not task.pod.gang
