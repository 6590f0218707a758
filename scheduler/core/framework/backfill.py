"""Tries the shorter pods of a class whose first pod a reservation has blocked."""

from collections.abc import Callable

from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


class BackfillSearch:
    """Finds the pods to backfill in few attempts, however many different limits a class has.

    Each pod that is blocked says how short the next must be, which rules out one more reservation.
    """

    def __init__(self, state: State, waits_in: Callable[[EquivalenceClass, Task], bool]) -> None:
        self._state = state
        self._waits_in = waits_in
        self._next: dict[EquivalenceClass, Task] = {}
        self._first_refusals: dict[EquivalenceClass, Blocked] = {}

    def next_task(self, eq_class: EquivalenceClass) -> Task | None:
        """The pod to try instead of the first, if there is one."""
        if (task := self._next.get(eq_class)) and not self._waits_in(eq_class, task):
            self.restart(eq_class)  # Another pod of its application has started, and regrouped it.
            return None
        return task

    def after_refusal(self, eq_class: EquivalenceClass, blocked: Blocked) -> Blocked | None:
        """Why the class's first pod was blocked, or None while a shorter one is left to try."""
        if blocked.backfill_until is None and not self._next:
            return blocked
        first = self._first_refusals.setdefault(eq_class, blocked)
        shorter = eq_class.backfill_candidates(blocked, self._state.now)
        if task := next((each for each in shorter if self._waits_in(eq_class, each)), None):
            self._next[eq_class] = task
            return None
        self.restart(eq_class)
        return first

    def restart(self, eq_class: EquivalenceClass) -> bool:
        """Go back to the class's first pod. Returns whether a shorter one was being tried."""
        self._first_refusals.pop(eq_class, None)
        return self._next.pop(eq_class, None) is not None

    def clear(self) -> None:
        self._next.clear()
        self._first_refusals.clear()
