"""One scheduling cycle."""

from collections.abc import Callable

from scheduler.core import applications, starts
from scheduler.core.policies import gangs, placeholders
from scheduler.core.policies.review import Review
from scheduler.core.seating import Seating
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.waiting import filing, waits
from scheduler.core.waiting.backlog import Blocked, Cohort
from scheduler.core.waiting.labels import Labeller
from scheduler.core.waiting.order import Order
from scheduler.core.waiting.telling import Teller

# A cycle ends after this many starts, so that binds go out while the rest are decided.
_BATCH = 256


class Cycle:
    def __init__(self, state: State) -> None:
        self._state = state
        self._review = Review(state)
        self._labeller = Labeller(state)
        self._teller = Teller(state)

    def run(self) -> None:
        state = self._state

        # 1. Act on what has come due.
        state.backlog.ring_alarms(state.now)
        starts.check_provisioning(state)
        placeholders.tend(state)
        if any(queue.draining for queue in state.queues.sweep()):
            applications.retry_unplaced(state)

        # 2. Start what fits: first those to whom room was promised, then everyone in order.
        self._take_turns(self._is_promised)
        all_tried = self._take_turns(lambda cohort: True)

        # 3. Make room for those who have waited too long, by evicting or by reserving.
        if all_tried:
            self._review.run()

        # 4. Tell the rest why they wait.
        self._labeller.run()
        self._teller.run()

    def _take_turns(self, takes_part: Callable[[Cohort], bool]) -> bool:
        """Returns whether every cohort had its turn."""
        state = self._state
        if not (cohorts := list(filter(takes_part, state.backlog.awake))):
            return True
        # Ranking costs a step for each cohort, so with many of them a batch is longer.
        budget = max(_BATCH, len(cohorts) // 4)
        order = Order(cohorts, _head_if_awake, state.fleet.nodes.capacity)
        for cohort in order:
            app = cohort.head.app
            outcome = self._try(cohort)
            if isinstance(outcome, Blocked):
                state.backlog.park(cohort, outcome)
                continue
            for task, node in outcome.items():
                starts.assume(state, task, node)
            cohort.stuck_since = state.now
            if cohort.gang and not cohort.gang.undecided:
                filing.refile(state, app)
            if app.running and not app.has_run:
                order.add(filter(takes_part, filing.note_first_run(state, app)))
            if (budget := budget - len(outcome)) <= 0:
                return False
        return True

    def _try(self, cohort: Cohort) -> dict[Task, str] | Blocked:
        """The tasks to start now, each with its node; in gate mode, with none."""
        state, task = self._state, cohort.head
        seating = Seating(state, cohort)
        if cohort.gang:
            return gangs.decide(state, cohort, seating)
        if task.not_before > state.now:
            return Blocked(waits.refused(task.refusal), until=task.not_before)
        if task.app.gang and (swap := placeholders.replace(state, cohort, seating)) is not None:
            return swap
        prepaid = seating.own and seating.own.within_quota
        if not prepaid and (blocked := seating.check_limits(task.app, task.cost, "this pod")):
            return seating.explain(blocked)
        if task.gated:
            return {task: ""}
        nodes = seating.open_nodes(task)
        if isinstance(nodes, Blocked):
            return seating.explain(nodes)
        return {task: seating.choose(task, nodes)}

    def _is_promised(self, cohort: Cohort) -> bool:
        reservation, gang = self._state.reservations.get(cohort), cohort.head.app.gang
        return bool((reservation and reservation.firm) or (gang and gang.incomplete))


def _head_if_awake(cohort: Cohort) -> Task | None:
    return cohort.head if cohort.tasks and not cohort.blocked else None
