"""Stands in for the cluster: every write succeeds at once, and pods end when they are due to."""

import heapq
import math
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.decisions import (
    CreatePlaceholder,
    Decision,
    DeleteExtendedClaim,
    Evict,
    ReleaseClaim,
)
from scheduler.core.api.events import Event, Gone, Seen
from scheduler.core.api.objects.devices import ResourceClaim
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.rows import TaskState
from scheduler.core.playback import claims
from scheduler.core.playback.snapshot import as_deleted, as_started
from scheduler.core.scheduler import Scheduler
from scheduler.core.state.task import Task

MakePlaceholder = Callable[[CreatePlaceholder], Pod]


class Changes(Struct):
    """What the core did at one moment."""

    started: list[Task] = []
    evicted: list[tuple[Task, str]] = []  # Each victim, with the reason.
    any: bool = False  # Whether it changed anything at all, such as a reservation.


class Playback:
    def __init__(
        self,
        core: Scheduler,
        make_placeholder: MakePlaceholder,
        *,
        reports_waits: bool = False,
        honours_grace_periods: bool = False,
    ) -> None:
        """Without `reports_waits`, no time is spent on telling pods why they wait.

        Without `honours_grace_periods`, a pod that is evicted or terminating is gone at once.
        """
        self._honours_grace_periods = honours_grace_periods
        self.core = core
        self.now = core.state.now
        self._state = core.state
        self._make_placeholder = make_placeholder
        self._cycle = core.cycle if reports_waits else core.decide
        self._ends: list[tuple[float, str]] = []

    @property
    def next_end(self) -> float:
        return self._ends[0][0] if self._ends else math.inf

    @property
    def next_due(self) -> float:
        """When a pod next ends, or the core next acts on a timer."""
        return min(self.next_end, self.core.next_timer)

    def end_at(self, uid: str, moment: float) -> None:
        heapq.heappush(self._ends, (moment, uid))

    def handle(self, events: Iterable[Event]) -> None:
        self.core.handle(events, self.now)

    def advance_to(self, moment: float) -> None:
        """Set the clock, and end the pods that are due by then."""
        self.now, ended = moment, []
        while self.next_end <= moment:
            ended.append(Gone(Pod, heapq.heappop(self._ends)[1]))
        self.handle(ended)

    def settle(self) -> Changes:
        """Run cycles at the present time, until the core has nothing more to do."""
        changes, journal = Changes(), self._state.journal
        while True:
            events = self._carry_out(self._cycle(self.now), changes)
            changes.any |= bool(events or journal.reservations)
            journal.clear()
            if not events and not self.core.busy:
                return changes
            self.handle(events)

    def _carry_out(self, decisions: list[Decision], changes: Changes) -> list[Event]:
        state = self._state
        changed_claims = *claims.as_decided(state).values(), *claims.as_cleared(state)
        events: list[Event] = list(map(Seen, changed_claims))
        for decision in decisions:
            if isinstance(decision, CreatePlaceholder):
                events.append(Seen(self._make_placeholder(decision)))
            elif isinstance(decision, Evict):
                changes.evicted.append((state.pods.tasks[decision.pod.uid], decision.message))
                self._spend_disruption_budgets(decision.pod)
            elif isinstance(decision, ReleaseClaim | DeleteExtendedClaim):
                self.handle(claims.after_write(decision, self._claim))
        for task in state.journal.tasks.values():
            is_admitted = task.state is TaskState.ADMITTED and (task.gated or task.node)
            if task.state is TaskState.ASSUMED or is_admitted:
                events.append(Seen(as_started(task, self.now)))
                if task.node or task.gate_mode:
                    changes.started.append(task)
        return events + self._remove_leaving_pods()

    def _remove_leaving_pods(self) -> list[Event]:
        leaving = [task.pod for task in self._state.pods.leaving]
        if not self._honours_grace_periods:
            return [Gone(Pod, pod.uid) for pod in leaving]
        deleted = [as_deleted(pod, self.now) for pod in leaving if not pod.terminating]
        for pod in deleted:
            self.end_at(pod.uid, pod.gone_by)
        return list(map(Seen, deleted))

    def _claim(self, key: str) -> ResourceClaim | None:
        return self._state.node_cache.devices.claims.get(key).seen

    def _spend_disruption_budgets(self, victim: Pod) -> None:
        for budget in list(self._state.budgets.selecting(victim)):
            if budget.protects(victim):
                self.handle([Seen(replace(budget, allowed=budget.allowed - 1))])
