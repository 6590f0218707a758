"""Waiting pods in cohorts, each either awake or parked until something could help it."""

import heapq
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter

from msgspec import Struct
from sortedcontainers import SortedKeyList

from scheduler.core.fleet.filters.base import Topic
from scheduler.core.resources import Resources
from scheduler.core.task import Gang, Task
from scheduler.core.waiting.waits import Wait

# For the few waits that no narrower topic covers.
ANY_CHANGE: Topic = "a charge, an occupant, a node or a reservation changed"


class Blocked(Struct, frozen=True):
    """Why a cohort cannot start, and what would make it worth another try."""

    wait: Wait
    topics: frozenset[Topic] = frozenset()
    until: float | None = None
    wants_room: bool = False  # Whether a reservation or an eviction might help.


class Split(Struct, frozen=True):
    """Only the `first` of a cohort ask for nodes. The `rest` are told something else."""

    first: frozenset[Task]
    rest: Wait


@dataclass(slots=True, eq=False)
class Cohort:
    """Tasks that start or wait for the same reasons, so that one try answers for all."""

    key: Hashable
    stuck_since: float  # When it was formed, or last had a task start.
    gang: Gang | None = None  # Set if the tasks start together.
    roster: list[Task] = field(default_factory=list)  # A gang's members, at its last try.
    missing: Resources = field(default_factory=dict)  # What its absent members would add.
    tasks: "SortedKeyList[Task, tuple[float | str, ...]]" = field(
        default_factory=lambda: SortedKeyList(key=attrgetter("rank"))
    )
    blocked: Blocked | None = None  # None while it is awake.
    split: Split | None = None
    labelled: bool = False  # Whether `split` has been worked out since the cohort last changed.

    # What its tasks were last told, and who has joined since.
    told: tuple[Wait, Split | None] | None = None
    quiet_until: float = 0.0
    newcomers: dict[Task, None] = field(default_factory=dict)

    @property
    def head(self) -> Task:
        return self.tasks[0]

    @property
    def next_to_start(self) -> list[Task]:
        return self.roster if self.gang else [self.head]


class Backlog:
    """Dictionaries stand in for sets throughout, so that every run has the same order."""

    def __init__(self) -> None:
        self.cohorts: dict[Hashable, Cohort] = {}
        self.awake: dict[Cohort, None] = {}
        self.untold: dict[Cohort, None] = {}  # Cohorts that may have news for their tasks.
        self.version = 0  # Rises whenever a task comes or goes, or a cohort is parked.
        self._parked: dict[Topic, dict[Cohort, None]] = {}
        self._alarms: list[tuple[float, int, Topic]] = []
        self._alarm_set: set[tuple[float, Topic]] = set()
        self._serial = count()

    def add(self, task: Task, key: Hashable, now: float, gang: Gang | None = None) -> Cohort:
        if not (cohort := self.cohorts.get(key)):
            cohort = self.cohorts[key] = Cohort(key, now, gang)
            self.awake[cohort] = None
        app = task.app
        priority, turn = (-task.pod.priority,), (app.submitted, app.namespace, app.name)
        order = priority + turn if app.queue.ranks_priority_first else turn + priority
        task.rank = (*order, task.pod.created, task.arrived, task.pod.name, task.pod.uid)
        task.cohort = cohort
        cohort.tasks.add(task)
        self._members_changed(cohort)
        cohort.newcomers[task] = self.untold[cohort] = None
        return cohort

    def remove(self, task: Task) -> None:
        if not (cohort := task.cohort):
            return
        cohort.tasks.remove(task)
        cohort.newcomers.pop(task, None)
        task.cohort = None
        self._members_changed(cohort)
        if not cohort.tasks:
            self.wake(cohort)
            del self.cohorts[cohort.key], self.awake[cohort]
            self.untold.pop(cohort, None)

    def park(self, cohort: Cohort, blocked: Blocked) -> None:
        self.wake(cohort)
        del self.awake[cohort]
        cohort.blocked, cohort.split, cohort.labelled = blocked, None, False
        for topic in (cohort.key, *blocked.topics):
            self._parked.setdefault(topic, {})[cohort] = None
        if blocked.until is not None:
            self.stir_at(blocked.until, cohort.key)
        self.untold[cohort] = None
        self.version += 1

    def wake(self, cohort: Cohort) -> None:
        if not cohort.blocked:
            return
        for topic in {cohort.key, *cohort.blocked.topics}:
            del self._parked[topic][cohort]
            if not self._parked[topic]:
                del self._parked[topic]
        cohort.blocked = None
        self.awake[cohort] = None

    def stir(self, topics: Iterable[Topic]) -> None:
        if self._parked:
            for topic in topics:
                for cohort in list(self._parked.get(topic, ())):
                    self.wake(cohort)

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
        cohort.labelled = False
        if cohort.gang:
            cohort.roster = []
            self.wake(cohort)
