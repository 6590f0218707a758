"""Counts the work of a PostFilter run, and records when a timer calls for the next run."""

from scheduler.core.state.state import State

STEPS_PER_FIT = 10
_STEPS_AT_A_TIME = 10_000


class StepCounter:
    def __init__(self, state: State) -> None:
        self._state = state
        self.steps = 0
        self.next_due = float("inf")

    @property
    def spent(self) -> bool:
        # The allowance grows with the pods, so that listing the victims does not use all of it.
        return self.steps >= _STEPS_AT_A_TIME + 2 * len(self._state.pods.tasks)

    def has_reached(self, moment: float) -> bool:
        """Whether the time has been reached. If not, PostFilter is scheduled to run then."""
        if moment <= self._state.now:
            return True
        self.next_due = min(self.next_due, moment)
        return False
