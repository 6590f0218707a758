"""The loop that takes waiting pods in scheduling order and starts those that can start.

The live cycle runs it on the real scheduling queue. Explanations, shadow mode and the choice of
which pods are `Unschedulable` run it on a simulated queue, so they cannot disagree with the cycle.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from scheduler.core.framework.assignment import Assignment
from scheduler.core.framework.order import Order
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

Candidate = TypeVar("Candidate")

# This is `find_assignment`, or a function that adds a caller's own steps around it.
Attempt = Callable[[EquivalenceClass, Task], Assignment | Blocked]


class PassQueue(Protocol[Candidate]):
    """The waiting pods as one pass sees them. A candidate is anything that has a next pod."""

    def candidates(self) -> Iterable[Candidate]: ...

    def goes_first(self, candidate: Candidate) -> bool:
        """Whether it goes before all others."""

    def head(self, candidate: Candidate) -> Task | None:
        """Its next pod to try, or None if it has no more in this pass."""

    def take(self, candidate: Candidate, task: Task) -> EquivalenceClass:
        """Prepare to attempt the task, and return the class that it belongs to."""

    def block(
        self, candidate: Candidate, eq_class: EquivalenceClass, blocked: Blocked
    ) -> Iterable[Candidate]:
        """Try no more pods of the class in this pass, but for those that might backfill.

        Returns the further candidates that this brings into the pass.
        """

    def start(
        self, candidate: Candidate, eq_class: EquivalenceClass, assignment: Assignment
    ) -> Iterable[Candidate]:
        """Start the pods, and return the further candidates that this brings into the pass."""


def run_pass(
    state: State, queue: PassQueue[Candidate], attempt: Attempt
) -> Iterator[tuple[Task, Assignment | Blocked]]:
    """Yield each attempted pod with its outcome. The caller may stop after any of them."""
    for takes_part in (queue.goes_first, None):
        order = Order(state, filter(takes_part, queue.candidates()), queue.head)
        for candidate, task in order:
            eq_class = queue.take(candidate, task)
            outcome = attempt(eq_class, task)
            if isinstance(outcome, Blocked):
                activated = queue.block(candidate, eq_class, outcome)
            else:
                activated = queue.start(candidate, eq_class, outcome)
            if activated:
                order.add(filter(takes_part, activated))
            yield task, outcome
