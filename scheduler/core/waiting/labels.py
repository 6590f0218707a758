"""Which pods may be called `Unschedulable`.

Autoscalers buy nodes for such pods. So of those that fit no node, only as many as the limits would
admit are given that reason, in scheduling order. The rest are told of the limit.
"""

from collections import defaultdict
from collections.abc import Iterator

from scheduler.core.quota.ledger import Ceiling, CeilingKey
from scheduler.core.resources import add, excess, total
from scheduler.core.rows import TaskState
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial
from scheduler.core.waiting import waits
from scheduler.core.waiting.backlog import Cohort, Split
from scheduler.core.waiting.order import Order
from scheduler.core.waiting.pace import Pace

_SURPLUS = waits.for_gang("beyond its gang", "it waits for its gang to start")


class Labeller:
    def __init__(self, state: State) -> None:
        self._state = state
        self._pace = Pace()
        self._seen = -1

    def run(self) -> None:
        state = self._state
        if self._seen == state.version or state.now < self._pace.resume_at:
            return
        self._seen = state.version
        cohorts = [cohort for cohort in state.backlog.cohorts.values() if _fits_no_node(cohort)]
        contested = self._contested(cohorts)
        splits = self._admit_in_order(contested)
        for cohort in cohorts:
            split = splits.get(cohort)
            if cohort.gang and not split:
                split = Split(frozenset(cohort.roster), _SURPLUS)
            cohort.split, cohort.labelled = split, True
            state.backlog.untold[cohort] = None
        walked = sum(len(s.first if (s := splits.get(c)) else c.tasks) for c in contested)
        self._pace.rest(state.now, len(state.backlog.cohorts) + 2 * walked)

    def _contested(self, cohorts: list[Cohort]) -> list[Cohort]:
        """The cohorts under a limit that cannot admit all that waits under it."""
        ledger = self._state.ledger
        demand: defaultdict[CeilingKey, dict[str, int]] = defaultdict(dict)
        for cohort in cohorts:
            cost = total(task.cost for task in cohort.next_to_start)
            for ceiling in ledger.ceilings(cohort.head.app):
                add(demand[ceiling.key], cost, 1 if cohort.gang else len(cohort.tasks))

        def is_tight(ceiling: Ceiling) -> bool:
            wanted = total((demand[ceiling.key], ledger.usage(ceiling).used))
            return bool(ceiling.max_applications or excess(wanted, ceiling.max))

        return [c for c in cohorts if any(map(is_tight, ledger.ceilings(c.head.app)))]

    def _admit_in_order(self, cohorts: list[Cohort]) -> dict[Cohort, Split]:
        """Charge the cohorts' pods in turn, on trial, and note where each cohort is stopped."""
        state = self._state
        lines: dict[Cohort, Iterator[Task]] = {cohort: iter(cohort.tasks) for cohort in cohorts}
        heads: dict[Cohort, Task | None] = {cohort: next(line) for cohort, line in lines.items()}
        admitted: defaultdict[Cohort, list[Task]] = defaultdict(list)
        splits = {}
        with Trial(state) as trial:
            for cohort in Order(cohorts, heads.get, state.fleet.nodes.capacity):
                head = heads[cohort]
                assert head
                tasks = cohort.roster if cohort.gang else [head]
                if short := state.ledger.shortfall(head.app, total(task.cost for task in tasks)):
                    asker = "its gang" if cohort.gang else "this pod"
                    rest = waits.over_limit(short, asker=asker, taken="in use or ahead in line")
                    splits[cohort], heads[cohort] = Split(frozenset(admitted[cohort]), rest), None
                    continue
                for task in tasks:
                    trial.start(task, "")
                admitted[cohort] += tasks
                heads[cohort] = None if cohort.gang else next(lines[cohort], None)
        return splits


def _fits_no_node(cohort: Cohort) -> bool:
    return cohort.blocked is not None and cohort.blocked.wait.state is TaskState.UNSCHEDULABLE
