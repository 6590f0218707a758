"""The real scheduling queue, as the scheduling pass uses it."""

from scheduler.core.cache import binding, device_events, queueing
from scheduler.core.framework import wait_lists
from scheduler.core.framework.assignment import Assignment
from scheduler.core.framework.backfill import BackfillSearch
from scheduler.core.framework.order import goes_first
from scheduler.core.framework.wait_lists import WaitListScan
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

Candidate = EquivalenceClass | WaitListScan


class LiveQueue:
    """Offers the active classes, and the wait lists for which something has been freed."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._backfill = BackfillSearch(state, self._waits_in)

    def candidates(self) -> list[Candidate]:
        self._backfill.clear()  # The last pass may have ended early.
        return [*self._state.scheduling_queue.active, *wait_lists.scans(self._state)]

    def goes_first(self, candidate: Candidate) -> bool:
        return isinstance(candidate, EquivalenceClass) and goes_first(self._state, candidate)

    def head(self, candidate: Candidate) -> Task | None:
        if isinstance(candidate, WaitListScan):
            return candidate.head()
        if not candidate.tasks or candidate.blocked:
            return None
        return self._backfill.next_task(candidate) or candidate.head

    def take(self, candidate: Candidate, task: Task) -> EquivalenceClass:
        return candidate.activate(task) if isinstance(candidate, WaitListScan) else candidate

    def block(
        self, candidate: Candidate, eq_class: EquivalenceClass, blocked: Blocked
    ) -> list[Candidate]:
        if not (first := self._backfill.after_refusal(eq_class, blocked)):
            return [] if eq_class is candidate else [eq_class]
        lacks = wait_lists.wait_list_key(self._state, eq_class, first)
        self._state.scheduling_queue.block(eq_class, first, lacks)
        return []

    def start(
        self, candidate: Candidate, eq_class: EquivalenceClass, assignment: Assignment
    ) -> list[Candidate]:
        # A pod that backfills may be of another application than the first of its class.
        state, app = self._state, next(iter(assignment), eq_class.head).app
        activated: list[Candidate] = [*state.scheduling_queue.blocked_on(app)]
        if eq_class is not candidate:
            activated.append(eq_class)  # It has left its wait list, and is now a candidate itself.
        for task, allocation in assignment.items():
            binding.assume(state, task, allocation)
        device_events.follow_changes(state)
        if not self._backfill.restart(eq_class):  # After a backfill, its first pod still waits.
            eq_class.waiting_since, eq_class.lacks_nodes = state.now, False
        if eq_class.gang and not eq_class.gang.undecided:
            queueing.enqueue_gang(state, eq_class.gang)
        if app.running and not app.has_run:
            activated += queueing.note_first_run(state, app)
        return activated

    def _waits_in(self, eq_class: EquivalenceClass, task: Task) -> bool:
        return self._state.scheduling_queue.class_of(task) is eq_class
