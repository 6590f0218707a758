"""Waiting pods in cohorts, each either awake or parked until something could help it."""

import heapq
from collections.abc import Hashable, Iterable
from itertools import count
from typing import TypeVar

from scheduler.core.fleet.filters.base import NODES, ROOM, Topic
from scheduler.core.quota.queue import Queue
from scheduler.core.rows import TaskState
from scheduler.core.task import Gang, Task
from scheduler.core.waiting.cohort import Blocked, Cohort, Line, Verdict

__all__ = ["ANY_CHANGE", "Backlog", "Blocked", "Cohort"]

T = TypeVar("T")
K = TypeVar("K")
V = TypeVar("V")

# For the few waits that no narrower topic covers.
ANY_CHANGE: Topic = "a charge, an occupant, a node or a reservation changed"


class Backlog:
    """Dictionaries stand in for sets throughout, so that every run has the same order."""

    def __init__(self) -> None:
        self.cohorts: dict[Hashable, Cohort] = {}
        self.by_queue: dict[Queue, dict[Cohort, None]] = {}
        self.awake: dict[Cohort, None] = {}
        self.untold: dict[Cohort, None] = {}  # Cohorts that may have news for their tasks.
        self.version = 0  # Rises whenever a task comes or goes, or a cohort is parked.

        # Freed room or quota helps only the first few who lack it, so it wakes nobody by itself.
        self.lines: dict[Topic, dict[Hashable, Line]] = {}
        self.eased: dict[Topic, None] = {}  # What lines lack and there is now more of,
        self.freed_nodes: set[str] = set()  # and on which nodes.
        self.drifted: dict[Topic, None] = {}  # Their lines were told numbers that have changed.

        self._parked: dict[Topic, dict[Cohort, None]] = {}
        self._alarms: list[tuple[float, int, Topic]] = []
        self._alarm_set: set[tuple[float, Topic]] = set()
        self._serial = count()

    def add(self, task: Task, key: Hashable, now: float, gang: Gang | None = None) -> Cohort:
        if not (cohort := self.cohorts.get(key)):
            cohort = self.cohorts[key] = Cohort(key, now, gang)
            self.by_queue.setdefault(task.app.queue, {})[cohort] = None
            self.awake[cohort] = None
        if cohort.line and task.rank < cohort.head.rank:
            self.wake(cohort)
        task.cohort = cohort
        cohort.add(task)
        self._members_changed(cohort)
        cohort.newcomers[task] = self.untold[cohort] = None
        return cohort

    def remove(self, task: Task) -> None:
        if not (cohort := task.cohort):
            return
        if cohort.line and task is cohort.head:
            self.wake(cohort)
        cohort.remove(task)
        cohort.newcomers.pop(task, None)
        task.cohort = None
        self._members_changed(cohort)
        if not cohort.tasks:
            self.wake(cohort)
            del self.cohorts[cohort.key], self.awake[cohort]
            _discard(self.by_queue, task.app.queue, cohort)
            self.untold.pop(cohort, None)

    def park(self, cohort: Cohort, blocked: Blocked, lacks: Topic | None = None) -> None:
        """Park an awake cohort. For the topic that it `lacks`, it stands in line instead."""
        del self.awake[cohort]
        cohort.blocked = blocked
        cohort.lacks_nodes = blocked.wait.state is TaskState.UNSCHEDULABLE
        cohort.verdict = None if cohort.lacks_nodes else Verdict(blocked.wait)
        topics = blocked.topics - {lacks}
        if lacks is ROOM and topics == {NODES}:
            topics = frozenset()  # Each node refuses it by itself, so only one with room can help.
        cohort.wakes_on = topics | {cohort.key}
        for topic in cohort.wakes_on:
            self._parked.setdefault(topic, {})[cohort] = None
        if lacks:
            lines, lane = self.lines.setdefault(lacks, {}), cohort.head.app.lane
            cohort.line = lines[lane] = lines.get(lane) or Line(lacks, lane)
            cohort.line.add(cohort)
        if blocked.until is not None:
            self.stir_at(blocked.until, cohort.key)
        self.untold[cohort] = None
        self.version += 1

    def wake(self, cohort: Cohort) -> None:
        if not cohort.blocked:
            return
        if line := cohort.line:
            line.cohorts.remove(cohort)
            if not line.cohorts:
                _discard(self.lines, line.lacks, line.lane)
        for topic in cohort.wakes_on:
            _discard(self._parked, topic, cohort)
        cohort.blocked = cohort.line = cohort.verdict = None
        self.awake[cohort] = None

    def stir(self, topics: Iterable[Topic]) -> None:
        if self._parked:
            for topic in topics:
                if topic in self.lines:
                    self.eased[topic] = self.drifted[topic] = None
                for cohort in self.parked_on(topic):
                    self.wake(cohort)

    def parked_on(self, topic: Topic) -> list[Cohort]:
        return list(self._parked.get(topic, ()))

    def note_freed(self, node: str) -> None:
        """Name the node that `ROOM` was stirred for."""
        if ROOM in self.eased:
            self.freed_nodes.add(node)

    def note_taken(self, topics: Iterable[Topic]) -> None:
        self.drifted.update((topic, None) for topic in topics if topic in self.lines)

    def stir_at(self, at: float, topic: Topic) -> None:
        if (at, topic) not in self._alarm_set:
            self._alarm_set.add((at, topic))
            heapq.heappush(self._alarms, (at, next(self._serial), topic))

    def ring_alarms(self, now: float) -> None:
        while self._alarms and self._alarms[0][0] <= now:
            at, _, topic = heapq.heappop(self._alarms)
            self._alarm_set.remove((at, topic))
            self.stir((topic,))

    def wake_all(self) -> None:
        for cohort in self.cohorts.values():
            self.wake(cohort)

    def _members_changed(self, cohort: Cohort) -> None:
        self.version += 1
        if cohort.lacks_nodes:
            cohort.verdict = None
        if cohort.gang:
            cohort.roster, cohort.lacks_nodes = [], False
            self.wake(cohort)


def _discard(index: dict[T, dict[K, V]], topic: T, key: K) -> None:
    del index[topic][key]
    if not index[topic]:
        del index[topic]
