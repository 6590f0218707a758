"""What each queue with a budget has spent in its present period."""

import math
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from scheduler.core.api.budget import Period, Spend, milliseconds
from scheduler.core.api.config import paths_to_root
from scheduler.core.api.past_use import PastUse
from scheduler.core.api.resources import Resources, add, total
from scheduler.core.state.queue import Queue
from scheduler.core.state.task import Task


class Spends:
    def __init__(self) -> None:
        self._by_queue: dict[Queue, Spend] = {}
        self.by_queue: Mapping[Queue, Spend] = self._by_queue
        # For each budget that lacks the ledger's part of its spend, when counting began.
        self.unread: dict[Queue, float] = {}
        self.overdue: set[Queue] = set()  # Those of them for which the ledger is late.
        self._checks: dict[Queue, float] = {}  # When each queue's `used_up` may next change.
        self._next_check = math.inf

    @property
    def next_timer(self) -> float:
        """When a budget next runs out or is renewed, in a queue in which pods wait."""
        return min((at for queue, at in self._checks.items() if queue.pending), default=math.inf)

    def configure(self, queues: Iterable[Queue], now: float) -> None:
        """Follow the queues' budgets. Each is left using nothing, so add the running pods again."""
        old, unread = dict(self._by_queue), self.unread
        self._by_queue.clear()
        self._checks, self.unread = {}, {}
        for queue in queues:
            if not (budget := queue.spec.budget):
                queue.used_up = frozenset()
            elif (spend := old.get(queue)) and spend.budget.period is budget.period:
                self.put(queue, replace(spend.as_of(now), budget=budget, using={}))
                if queue in unread:
                    self.unread[queue] = unread[queue]
            else:
                self.put(queue, Spend(budget, milliseconds(now)))
                self.unread[queue] = now
        self.overdue &= self.unread.keys()

    def change_use(self, leaf: Queue, by: Resources, now: float) -> None:
        for queue in leaf.path_to_root:
            if spend := self._by_queue.get(queue):
                self.put(queue, replace(spend.as_of(now), using=total([spend.using, by])))

    def put(self, queue: Queue, spend: Spend) -> None:
        self._by_queue[queue] = spend
        is_current = spend.used_up == queue.used_up
        self._checks[queue] = spend.next_change() if is_current else spend.at / 1000 - 0.001
        self._next_check = min(self._next_check, self._checks[queue])

    def periods_unread(self, until: float) -> frozenset[Period]:
        return frozenset(self._by_queue[queue].budget.period for queue in self._unread(until))

    def add_past(self, past: PastUse, running: Iterable[Task]) -> None:
        earlier: dict[str, dict[str, int]] = {queue.path: {} for queue in self._unread(past.until)}
        period_of = {queue.path: spend.budget.period for queue, spend in self._by_queue.items()}
        until = milliseconds(past.until)

        def count(leaf: str, period: Period, amounts: Resources, times: int) -> None:
            for path in paths_to_root(leaf):
                if path in earlier and period_of[path] is period:
                    add(earlier[path], amounts, times)

        periods = self.periods_unread(past.until)
        for period in periods:
            for leaf, amounts in past.spent.get(period, {}).items():
                count(leaf, period, amounts, 1)
        for task in running:
            since = milliseconds(max(past.recorded_until, task.since))
            for period in periods:
                unrecorded = until - max(since, period.around(until)[0])
                count(task.app.queue.path, period, task.cost, max(unrecorded, 0))
        for queue in self._unread(past.until):
            del self.unread[queue]
            self.overdue.discard(queue)
            spend = self._by_queue[queue]
            if spend.budget.period.around(spend.at)[0] <= until:
                self.put(queue, replace(spend, spent=total([spend.spent, earlier[queue.path]])))

    def take_changed(self, now: float) -> Iterator[Queue]:
        """Bring each queue's `used_up` up to date, and yield those for which it has changed."""
        if now < self._next_check:
            return
        for queue in [queue for queue, at in self._checks.items() if at <= now]:
            spend, before = self._by_queue[queue].as_of(now), queue.used_up
            queue.used_up = spend.used_up
            self.put(queue, spend)
            if queue.used_up != before:
                yield queue
        self._next_check = min(self._checks.values(), default=math.inf)

    def _unread(self, until: float) -> list[Queue]:
        return [queue for queue, began in self.unread.items() if began == until]
