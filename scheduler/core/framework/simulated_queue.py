"""A copy of part of the scheduling queue, on which a pass can run without changing the real one."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from scheduler.core.framework.assignment import Assignment
from scheduler.core.framework.backfill import BackfillSearch
from scheduler.core.framework.order import goes_first
from scheduler.core.framework.simulation import Simulation
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Task


class SimulatedQueue:
    """Keeps an iterator over each class, so that its cost grows only with the pods attempted."""

    def __init__(
        self, state: State, simulation: Simulation, eq_classes: Iterable[EquivalenceClass]
    ) -> None:
        self._state = state
        self._simulation = simulation
        self._heads: dict[EquivalenceClass, Task | None] = {}
        self._rest: dict[EquivalenceClass, Iterator[Task]] = {}
        self._moved_to: dict[Task, EquivalenceClass] = {}
        self.started: Assignment = {}
        self._backfill = BackfillSearch(state, self._waits_in)
        self.blocked: dict[EquivalenceClass, Blocked] = {}
        self.tasks_regrouped = 0  # A measure of the work done, for callers that limit it.
        for eq_class in eq_classes:
            self._start_iterating(eq_class)

    def candidates(self) -> list[EquivalenceClass]:
        return list(self._heads)

    def goes_first(self, eq_class: EquivalenceClass) -> bool:
        return goes_first(self._state, eq_class)

    def head(self, eq_class: EquivalenceClass) -> Task | None:
        if eq_class in self.blocked:
            return None
        shorter = self._backfill.next_task(eq_class)
        return shorter or self.first_waiting(eq_class)

    def first_waiting(self, eq_class: EquivalenceClass) -> Task | None:
        task = self._heads[eq_class]
        while task and not self._waits_in(eq_class, task):
            task = self._heads[eq_class] = next(self._rest[eq_class], None)
        return task

    def take(self, eq_class: EquivalenceClass, task: Task) -> EquivalenceClass:
        return eq_class

    def block(
        self, candidate: EquivalenceClass, eq_class: EquivalenceClass, blocked: Blocked
    ) -> list[EquivalenceClass]:
        if first := self._backfill.after_refusal(eq_class, blocked):
            self.blocked[eq_class] = first
        return []

    def start(
        self, candidate: EquivalenceClass, eq_class: EquivalenceClass, assignment: Assignment
    ) -> list[EquivalenceClass]:
        simulation, app = self._simulation, next(iter(assignment)).app
        for task, allocation in assignment.items():
            simulation.start(task, allocation)
            # Of two queues with equal shares, the one with more demand left goes first.
            simulation.adjust_pending(task, -1)
        self.started |= assignment
        if not self._backfill.restart(eq_class):
            simulation.set_attribute(eq_class, "waiting_since", self._state.now)
        if eq_class in self._state.reservations:
            simulation.set_reservation(eq_class, None)
        if app.has_run and not eq_class.gang:
            return []
        simulation.set_attribute(app, "has_run", True)
        return self._regroup(app, eq_class)

    def isolate(self, eq_class: EquivalenceClass, task: Task) -> EquivalenceClass:
        """Give the task a class of its own, unless it is in a gang's, so that it can reserve."""
        if eq_class.gang or eq_class.key is task:
            return eq_class
        alone = self._new_class(task, [task])
        alone.waiting_since = eq_class.waiting_since
        self._simulation.set_attribute(eq_class, "waiting_since", self._state.now)
        return alone

    def _waits_in(self, eq_class: EquivalenceClass, task: Task) -> bool:
        return task not in self.started and self._moved_to.get(task, eq_class) is eq_class

    def _regroup(self, app: Application, started: EquivalenceClass) -> list[EquivalenceClass]:
        """Split off an application's waiting pods after its first start, as the live queue does."""
        self.tasks_regrouped += len(app.tasks)
        alike: defaultdict[Hashable, list[Task]] = defaultdict(list)
        for task in app.tasks.values():
            eq_class = self._moved_to.get(task) or self._state.scheduling_queue.class_of(task)
            if not eq_class or task in self.started or eq_class.key is task:
                continue
            if eq_class is started or not eq_class.gang:
                alike[eq_class, task.shape].append(task)
        return [self._new_class(key, tasks) for key, tasks in alike.items()]

    def _new_class(self, key: Hashable, tasks: list[Task]) -> EquivalenceClass:
        eq_class = EquivalenceClass(key, self._state.now)
        for task in tasks:
            eq_class.add(task)
        self._moved_to.update(dict.fromkeys(tasks, eq_class))
        self._start_iterating(eq_class)
        return eq_class

    def _start_iterating(self, eq_class: EquivalenceClass) -> None:
        self._rest[eq_class] = rest = iter(eq_class.tasks)
        self._heads[eq_class] = next(rest)
