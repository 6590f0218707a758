"""Submits each job of a trace at its time, and records when and where the core starts it."""

import math
from collections.abc import Iterable, Iterator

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
# While nothing runs, a timer may still start a job, as when a budget's period ends. After this many
# timers in a row have not, the core is only trying again for jobs that cannot start.
_MAX_IDLE_TIMERS = 1000


class _Attempt(Struct, gc=False):
    """One set of a job's pods. An evicted job gets a new set."""

    outcome: Outcome
    nodes: dict[str, str]  # By each pod's UID. It is empty until the pod starts.
    started: int = 0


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
        playback, idle_timers = self.playback, 0
        while self._arriving or playback.core.task_count:
            arrival = self._arriving[-1].job.submit + self.offset if self._arriving else math.inf
            timer = max(playback.core.next_timer, playback.now + 1)
            if idle_timers >= _MAX_IDLE_TIMERS:
                timer = math.inf
            if (moment := min(arrival, playback.next_end, timer)) == math.inf:
                break
            playback.advance_to(math.ceil(moment))
            arrived = []
            while self._arriving and self._arriving[-1].job.submit <= self.now:
                arrived.append(self._arriving.pop())
                self._submit(arrived[-1])
            self._settle()
            is_idle = not arrived and playback.next_end == math.inf
            idle_timers = idle_timers + 1 if is_idle else 0
            yield arrived
        self._record_causes()

    def _submit(self, outcome: Outcome) -> None:
        pods = pods_of(outcome.job, len(outcome.evicted), self._scheduler_name, self.playback.now)
        attempt = _Attempt(outcome, {pod.uid: "" for pod in pods})
        self._attempts.update(dict.fromkeys(attempt.nodes, attempt))
        self.playback.handle(map(Seen, pods))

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
        attempt.started += 1
        outcome, job = attempt.outcome, attempt.outcome.job
        if attempt.started < job.pods:
            return
        seconds = min(job.duration, task.runtime_limit or job.duration)
        outcome.queue, outcome.cut_short = task.app.queue.path, seconds < job.duration
        outcome.run = Run(self.now, self.now + seconds, tuple(attempt.nodes.values()))
        self.started += 1
        for uid in attempt.nodes:
            self.playback.end_at(uid, self.playback.now + seconds)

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
        for uid, task in state.pods.tasks.items():
            eq_class = state.scheduling_queue.class_of(task)
            blocked = eq_class.blocked if eq_class else None
            wait = blocked.wait if blocked else state.scheduling_queue.reason_set_aside(task)
            assert wait, f"{task.pod.name} waits for no reason"
            outcome = self.outcome_of(uid)
            outcome.queue = task.placed_in.queue.path if task.placed_in else ""
            outcome.cause = wait.detail


def _no_placeholder(decision: CreatePlaceholder) -> Pod:
    raise AssertionError(f"{decision.name}: a trace has no task groups, so it needs no placeholder")
