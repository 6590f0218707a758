"""Which pods may be called `Unschedulable`.

Autoscalers buy nodes for such pods. So of those that fit no node, only as many as the limits would
admit are given that reason, in scheduling order. The rest are told of the limit.
"""

from collections import defaultdict
from collections.abc import Iterator

from scheduler.core.quota.ledger import Ceiling
from scheduler.core.quota.usage import Usage
from scheduler.core.resources import PODS, add, excess, total
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial
from scheduler.core.waiting import waits
from scheduler.core.waiting.cohort import Cohort, Verdict
from scheduler.core.waiting.order import Order
from scheduler.core.waiting.pace import Pace
from scheduler.core.waiting.waits import Wait

_SURPLUS = waits.for_gang("beyond its gang", "it waits for its gang to start")

_Cut = tuple[list[Task], Wait]  # Those whom the limits would admit, and what stops the next.


class Labeller:
    def __init__(self, state: State) -> None:
        self._state = state
        self._pace = Pace()
        self._seen = -1

    def run(self) -> None:
        state, backlog = self._state, self._state.backlog
        if self._seen == state.version:
            return
        if state.now < self._pace.resume_at:
            # One team's long backlog must not delay the news for pods that no limit could stop.
            for cohort in backlog.untold:
                if not cohort.verdict and not self._may_meet_a_limit(cohort):
                    self._label(cohort, None)
            return
        self._seen = state.version
        # One that is awake keeps its place, or those behind it would be called up for a moment.
        cohorts = [cohort for cohort in backlog.cohorts.values() if cohort.lacks_nodes]
        contested = self._contested(cohorts)
        cuts = self._admit_in_order(contested)
        for cohort in cohorts:
            self._label(cohort, cuts.get(cohort))
        walked = sum(len(cuts[c][0] if c in cuts else c.tasks) for c in contested)
        self._pace.rest(state.now, len(backlog.cohorts) + 2 * (len(contested) + walked))

    def _label(self, cohort: Cohort, cut: _Cut | None) -> None:
        if not cohort.blocked:
            return
        if cohort.gang and not cut:
            cut = cohort.roster, _SURPLUS
        ask = cohort.blocked.wait
        cohort.verdict = Verdict(cut[1], frozenset(cut[0]), ask) if cut else Verdict(ask)
        if cohort.newcomers or cohort.verdict != cohort.told:
            self._state.backlog.untold[cohort] = None

    def _may_meet_a_limit(self, cohort: Cohort) -> bool:
        return any(
            self._is_tight(ceiling, Usage(pending := ceiling.queue.pending, pending.get(PODS, 0)))
            for ceiling in self._state.ledger.ceilings(cohort.head.app)
        )

    def _contested(self, cohorts: list[Cohort]) -> list[Cohort]:
        """The cohorts under a limit that cannot admit all that lacks nodes under it."""
        peers: defaultdict[tuple[Ceiling, ...], list[Cohort]] = defaultdict(list)
        for cohort in cohorts:
            peers[self._state.ledger.ceilings(cohort.head.app)].append(cohort)
        peers.pop((), None)
        demand: defaultdict[object, Usage] = defaultdict(Usage)
        for ceilings, group in peers.items():
            wanted = _demand(group)
            for ceiling in ceilings:
                add(demand[ceiling.key].used, wanted.used)
                demand[ceiling.key].applications += wanted.applications
        return [
            cohort
            for ceilings, group in peers.items()
            if any(self._is_tight(ceiling, demand[ceiling.key]) for ceiling in ceilings)
            for cohort in group
        ]

    def _is_tight(self, ceiling: Ceiling, demand: Usage) -> bool:
        usage = self._state.ledger.usage(ceiling)
        too_many = 0 < ceiling.max_applications < usage.applications + demand.applications
        return too_many or bool(excess(total((usage.used, demand.used)), ceiling.max))

    def _admit_in_order(self, cohorts: list[Cohort]) -> dict[Cohort, _Cut]:
        """Charge the cohorts' pods in turn, on trial, and note where each cohort is stopped."""
        state = self._state
        rest: dict[Cohort, Iterator[Task]] = {cohort: iter(cohort.tasks) for cohort in cohorts}
        heads: dict[Cohort, Task | None] = {cohort: next(tasks) for cohort, tasks in rest.items()}
        admitted: defaultdict[Cohort, list[Task]] = defaultdict(list)
        cuts = {}
        with Trial(state) as trial:
            for cohort, head in Order(cohorts, heads.get, state.fleet.nodes.capacity):
                tasks = cohort.roster if cohort.gang else [head]
                if short := state.ledger.shortfall(head.app, total(task.cost for task in tasks)):
                    asker = "its gang" if cohort.gang else "this pod"
                    wait = waits.over_limit(short, asker=asker, taken="in use or ahead in line")
                    cuts[cohort], heads[cohort] = (admitted[cohort], wait), None
                    continue
                for task in tasks:
                    trial.start(task, "")
                admitted[cohort] += tasks
                heads[cohort] = None if cohort.gang else next(rest[cohort], None)
        return cuts


def _demand(cohorts: list[Cohort]) -> Usage:
    """All that the cohorts ask for, and the most applications that they could start."""
    demand = Usage()
    for cohort in cohorts:
        times = 1 if cohort.gang else len(cohort.tasks)
        for task in cohort.next_to_start:
            add(demand.used, task.cost, times)
        demand.applications += 0 if cohort.head.app.running else times
    return demand
