"""Submits each job of a trace at its time, and records when and where the core starts it."""

import math
from collections.abc import Iterable, Iterator
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.config import Config
from scheduler.core.api.decisions import CreatePlaceholder
from scheduler.core.api.events import Configured, Gone, Seen
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.options import Options
from scheduler.core.playback.playback import Playback
from scheduler.core.replay.trace import Outcome, Run, TraceJob, pods_of
from scheduler.core.scheduler import Scheduler
from scheduler.core.state.task import Task

# Two jobs could otherwise evict each other for ever.
MAX_EVICTIONS = 100
# Budgets follow the calendar. A trace that is not in Unix seconds counts from 1 January 2024 in
# UTC, which begins a day, a week and a month.
_FIRST_UNIX_TIME, _MONDAY = 1_000_000_000, 1_704_067_200
# While nothing runs, a timer may still start a job, or may only try again for one that never can.
# After some timers in a row have started nothing, they act only on the hour. They stop once that
# has gone on for longer than a month, which is a budget's longest period.
_EXACT_IDLE_TIMERS = 100
_MAX_IDLE_TIMERS = _EXACT_IDLE_TIMERS + 32 * 24
_HOUR = 3600


class _Attempt(Struct, gc=False):
    """One set of a job's pods. An evicted job gets a new set."""

    outcome: Outcome
    durations: dict[str, int]  # By each pod's UID.
    nodes: dict[str, str] = {}  # Of the pods that have started.


class Replay:
    """The clock moves in whole seconds, so the core's timers act up to a second late."""

    def __init__(
        self, jobs: Iterable[TraceJob], nodes: Iterable[Node], config: Config, options: Options
    ) -> None:
        in_order = sorted(jobs, key=lambda job: (job.submit, job.name))
        self.outcomes = [Outcome(job) for job in in_order]
        self.started = 0  # How many jobs run or have ended.
        first = in_order[0].submit if in_order else 0
        # The core's clock is this far ahead of the trace's.
        self.offset = _MONDAY if first < _FIRST_UNIX_TIME else 0
        core = Scheduler(options)
        core.restore(Configured(config), nodes, first + self.offset)
        self.playback = Playback(core, _no_placeholder)
        self._scheduler_name = options.scheduler_names[0]
        self._arriving = self.outcomes[::-1]
        self._attempts: dict[str, _Attempt] = {}  # By each pod's UID.
        self._waiting = 0  # How many jobs wait.
        self._idle_timers = 0

    @property
    def now(self) -> int:
        """The time on the trace's clock."""
        return int(self.playback.now) - self.offset

    def outcome_of(self, uid: str) -> Outcome:
        return self._attempts[uid].outcome

    def run(self) -> list[Outcome]:
        for _ in self.moments():
            pass
        return self.outcomes

    def moments(self) -> Iterator[list[Outcome]]:
        """Run to the end. After each moment has settled, yield the jobs that arrived in it."""
        playback = self.playback
        while self._arriving or playback.core.task_count:
            arrival = self._arriving[-1].job.submit + self.offset if self._arriving else math.inf
            if (moment := min(arrival, playback.next_end, self._next_timer())) == math.inf:
                break
            playback.advance_to(math.ceil(moment))
            arrived = []
            while self._arriving and self._arriving[-1].job.submit <= self.now:
                arrived.append(self._arriving.pop())
                self._submit(arrived[-1])
            self._settle()
            is_idle = not arrived and playback.next_end == math.inf
            self._idle_timers = self._idle_timers + 1 if is_idle else 0
            yield arrived
        self._record_causes()

    def _next_timer(self) -> float:
        if not self._waiting or self._idle_timers >= _MAX_IDLE_TIMERS:
            return math.inf
        timer = max(self.playback.core.next_timer, self.playback.now + 1)
        if self._idle_timers < _EXACT_IDLE_TIMERS or timer == math.inf:
            return timer
        return math.ceil(timer / _HOUR) * _HOUR

    def _submit(self, outcome: Outcome) -> None:
        pods = pods_of(outcome.job, len(outcome.evicted), self._scheduler_name, self.playback.now)
        attempt = _Attempt(outcome, {pod.uid: duration for pod, duration in pods})
        self._attempts.update(dict.fromkeys(attempt.durations, attempt))
        self._waiting += 1
        self.playback.handle(Seen(pod) for pod, _ in pods)

    def _settle(self) -> None:
        while True:
            changes = self.playback.settle()
            for task in changes.started:
                self._record_start(task)
            for task, why in changes.evicted:
                if attempt := self._attempts.get(task.pod.uid):
                    self._start_again(attempt, why)
            if not changes.evicted:
                return

    def _record_start(self, task: Task) -> None:
        attempt = self._attempts[task.pod.uid]
        attempt.nodes[task.pod.uid] = task.node
        if len(attempt.nodes) < len(attempt.durations):
            return
        outcome, duration = attempt.outcome, attempt.outcome.job.duration
        seconds = min(duration, task.runtime_limit or duration)
        nodes = tuple(attempt.nodes[uid] for uid in attempt.durations)
        outcome.queue, outcome.cut_short = task.app.queue.path, seconds < duration
        outcome.run = Run(self.now, self.now + seconds, nodes)
        self.started += 1
        self._waiting -= 1
        for uid, own_duration in attempt.durations.items():
            self.playback.end_at(uid, self.playback.now + min(seconds, own_duration))

    def _start_again(self, attempt: _Attempt, why: str) -> None:
        """End every pod of an evicted job and create new ones, which run its whole duration."""
        outcome = attempt.outcome
        assert outcome.run, f"{outcome.job.name} was evicted before it started"
        outcome.evicted += (replace(outcome.run, end=self.now),)
        outcome.run, outcome.cut_short = None, False
        self.started -= 1
        for uid in attempt.nodes:
            del self._attempts[uid]
        self.playback.handle(Gone(Pod, uid) for uid in attempt.nodes)
        if len(outcome.evicted) < MAX_EVICTIONS:
            self._submit(outcome)
        else:
            outcome.cause = f"it was evicted {MAX_EVICTIONS} times. The last time: {why}"

    def _record_causes(self) -> None:
        state = self.playback.core.state
        # A job's last attempt may be old, and name pods that have since ended as its cause.
        state.scheduling_queue.activate_all()
        self._settle()
        for task in filter(attrgetter("waiting"), state.pods.tasks.values()):
            eq_class = state.scheduling_queue.class_of(task)
            blocked = eq_class.blocked if eq_class else None
            wait = blocked.wait if blocked else state.scheduling_queue.reason_set_aside(task)
            assert wait, f"{task.pod.name} waits for no reason"
            outcome = self.outcome_of(task.pod.uid)
            outcome.queue = task.placed_in.queue.path if task.placed_in else ""
            outcome.cause = wait.detail


def _no_placeholder(decision: CreatePlaceholder) -> Pod:
    raise AssertionError(f"{decision.name}: a trace has no task groups, so it needs no placeholder")
