"""Of the pods that could each start, which would: they are seated in turn, on trial."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice

from scheduler.core.policies.packing import pack
from scheduler.core.resources import total
from scheduler.core.seating import Seating
from scheduler.core.shadow.findings import Findings
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial
from scheduler.core.waiting import waits
from scheduler.core.waiting.cohort import Blocked, Cohort, Verdict
from scheduler.core.waiting.order import Order
from scheduler.core.waiting.pace import Pace
from scheduler.core.waiting.waits import Wait

# A pass cannot be split, so it is cut short rather than hold the news up.
MOST_TURNS = 2000
_STEPS_PER_TRY = 5

_DUE = waits.deferred("would start", "Berthline would start it; it waits for its own scheduler")
_BEHIND = waits.deferred("behind others", "it fits, but Berthline would start other pods first")
# No topic wakes these: each pass tries them again.
_LINED_UP = Blocked(_DUE)


class Lineup:
    """Runs only after a change, and rests in proportion to the steps that it took."""

    def __init__(self, state: State, findings: Findings) -> None:
        self._state = state
        self._findings = findings
        self._cohorts: dict[Cohort, None] = {}
        self._newcomers: list[Cohort] = []
        self._pace = Pace()
        self._seen = -1

    def enter(self, cohort: Cohort) -> Blocked:
        """Returns what to park the cohort under."""
        self._cohorts[cohort] = None
        self._newcomers.append(cohort)
        return _LINED_UP

    def run(self, attempt: Callable[[Cohort], Blocked | None]) -> None:
        state = self._state
        for cohort in self._newcomers:
            if cohort.blocked is _LINED_UP:
                cohort.verdict = None  # Its pods are told nothing until a pass has ranked them.
        self._newcomers.clear()
        if self._seen != state.version:
            if state.now < self._pace.resume_at:
                return
            self._seen = state.version
            self._pass(attempt)
        self._findings.ripen()

    def _pass(self, attempt: Callable[[Cohort], Blocked | None]) -> None:
        state = self._state
        self._cohorts = {cohort: None for cohort in self._cohorts if cohort.blocked is _LINED_UP}
        seated, stopped = self._seat_in_order()
        for cohort in self._cohorts:
            if cohort in stopped and cohort not in seated and attempt(cohort):
                state.backlog.wake(cohort)  # It is no longer only behind others.
            else:
                self._tell(cohort, frozenset(seated.get(cohort, ())), stopped.get(cohort, _BEHIND))
        places = {task: node for each in seated.values() for task, node in each.items()}
        self._findings.would_start(places)
        tries = len(places) + 2 * len(stopped)
        self._pace.rest(state.now, len(self._cohorts) + _STEPS_PER_TRY * tries)

    def _seat_in_order(self) -> tuple[dict[Cohort, dict[Task, str]], dict[Cohort, Wait]]:
        """Each cohort's pods that would start, with their nodes, and what stops its next."""
        state = self._state
        rest = {cohort: iter(cohort.tasks) for cohort in self._cohorts}
        heads: dict[Cohort, Task | None] = {cohort: next(tasks) for cohort, tasks in rest.items()}
        seated: defaultdict[Cohort, dict[Task, str]] = defaultdict(dict)
        stopped = {}
        with Trial(state) as trial:
            order = Order(self._cohorts, heads.get, state.fleet.nodes.capacity)
            for cohort, head in islice(order, MOST_TURNS):
                if isinstance(places := self._seat(cohort, head), Wait):
                    stopped[cohort], heads[cohort] = places, None
                    continue
                for task, node in places.items():
                    trial.start(task, node)
                    # Of two queues with equal shares, the one with more still waiting goes first.
                    state.ledger.count_pending(task.app, task.cost, -1)
                    trial.on_undo(partial(state.ledger.count_pending, task.app, task.cost, 1))
                seated[cohort] |= places
                heads[cohort] = None if cohort.gang else next(rest[cohort], None)
        return seated, stopped

    def _seat(self, cohort: Cohort, head: Task) -> dict[Task, str] | Wait:
        state, seating = self._state, Seating(self._state, cohort)
        tasks = cohort.roster if cohort.gang else [head]
        if short := seating.shortfall(head.app, total(task.cost for task in tasks)):
            asker = "its gang" if cohort.gang else "this pod"
            return waits.over_limit(short, asker=asker, taken="in use or ahead in line")
        if cohort.gang:
            packing = pack(state, tasks, seating)
            return _BEHIND if packing.blocked else packing.places
        if isinstance(nodes := seating.open_nodes(head), Blocked):
            return _BEHIND
        # The node that was named stays while it will do, or each change would rewrite every row.
        named = state.fleet.nodes.only(self._findings.node_for(head)) & nodes
        return {head: seating.choose(head, named if named.any() else nodes)}

    def _tell(self, cohort: Cohort, seated: frozenset[Task], rest: Wait) -> None:
        cohort.verdict = Verdict(rest, seated, _DUE)
        if cohort.newcomers or cohort.verdict != cohort.told:
            self._state.backlog.untold[cohort] = None
