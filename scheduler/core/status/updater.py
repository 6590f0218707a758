"""Reports why pods wait: a row at once, an event for each new cause, and a throttled condition."""

import heapq
import re
from collections.abc import Iterable
from operator import attrgetter

from scheduler.core.api.decisions import RecordEvent, RecordJobEvent, SetCondition
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import PODS
from scheduler.core.api.rows import CauseKind, TaskState
from scheduler.core.state.equivalence_class import ClassStatus, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Task
from scheduler.core.state.wait import Wait
from scheduler.core.status import job_events

REWRITE_AFTER = 15.0
# When only the numbers in a message change, updates slow down as more pods wait. This protects the
# database and the API server.
_ROW_SECONDS_PER_TASK = 0.002
_CONDITION_SECONDS_PER_TASK = 0.05
_CHANGING_NUMBERS = re.compile(r" \(\d+x\)|, with [^;]*|\d+ of ")

_CONDITION_AND_EVENT = {
    TaskState.SKIPPED: ("SchedulingSkipped", "PodUnschedulable"),
    TaskState.UNSCHEDULABLE: ("Unschedulable", "FailedScheduling"),
    TaskState.PENDING: ("SchedulingDeferred", "SchedulingDeferred"),
}


class StatusUpdater:
    def __init__(self, state: State) -> None:
        self._state = state
        self._rewrites: list[tuple[float, str]] = []
        self._rewriting: set[str] = set()

    def run(self) -> None:
        state = self._state
        for task, wait in state.scheduling_queue.take_newly_set_aside().items():
            self._report(task, wait)
        for eq_class in list(state.scheduling_queue.needs_status):
            if self._report_class(eq_class):
                state.scheduling_queue.mark_reported(eq_class)
        while self._rewrites and self._rewrites[0][0] <= state.now:
            _, uid = heapq.heappop(self._rewrites)
            self._rewriting.remove(uid)
            if (stale := state.pods.tasks.get(uid)) and stale.wait:
                self._rewrite(stale, stale.wait)

    def _report_class(self, eq_class: EquivalenceClass) -> bool:
        """Report a class's status to its tasks. Returns False if some updates were postponed."""
        if not (status := eq_class.status):
            return True
        reported, now = eq_class.reported, self._state.now
        tasks: Iterable[Task] = eq_class.unreported_tasks
        due = reported != status and now >= eq_class.quiet_until
        if due or not reported or reported.wait.identity != status.wait.identity:
            tasks, eq_class.reported = eq_class.tasks, status
            eq_class.quiet_until = now + len(eq_class.tasks) * _ROW_SECONDS_PER_TASK
        elif reported != status:
            # Until the quiet period ends, update only the tasks whose cause has changed.
            same = (
                reported.first_wait
                and status.first_wait
                and reported.first_wait.identity == status.first_wait.identity
            )
            moved = (
                reported.first_tasks ^ status.first_tasks
                if same
                else reported.first_tasks | status.first_tasks
            )
            still_in_class = (
                task for task in moved if self._state.scheduling_queue.class_of(task) is eq_class
            )
            tasks = [*tasks, *sorted(still_in_class, key=attrgetter("rank"))]
            eq_class.reported = ClassStatus(
                reported.wait,
                status.first_tasks,
                reported.first_wait if same else status.first_wait,
            )
        for task in tasks:
            self._report(task, status.on(task))
        eq_class.unreported_tasks = {}
        return eq_class.reported == status

    def _report(self, task: Task, wait: Wait) -> None:
        state, before, pod = self._state, task.wait, task.pod
        if wait == before:
            return
        task.wait = wait
        if before and before.identity == wait.identity:
            state.journal.task_changed(task)
            self._rewrite(task, wait)
            return
        message = wait.message(pod)
        # An admitted pod stays admitted. Its own scheduler writes its condition and its events.
        state.pods.set_state(task, task.state if task.charged else wait.state, message)
        if wait.silent:
            return
        condition, event = _CONDITION_AND_EVENT[wait.state]
        # After a restart, most pods already have this condition, apart from its numbers.
        existing = None if before else pod.condition
        if (
            existing
            and existing.reason == condition
            and _without_numbers(existing.message) == _without_numbers(message)
        ):
            self._rewrite(task, wait)
            job_events.note_cause(state, task, wait, None)
            return
        self._write_condition(task, wait)
        warning = wait.needs_user_action or wait.state is TaskState.UNSCHEDULABLE
        if not task.charged:
            state.decisions.add(RecordEvent(pod, event, _event_message(pod, wait), warning))
        if pod.controller:
            about_pod = f"Pod {pod.name} waits: {wait.detail}"
            job_events.note_cause(state, task, wait, RecordJobEvent(pod, event, about_pod, warning))

    def _rewrite(self, task: Task, wait: Wait) -> None:
        waiting = self._state.queues.root.pending.get(PODS, 0)
        due = task.condition_at + max(REWRITE_AFTER, waiting * _CONDITION_SECONDS_PER_TASK)
        if due <= self._state.now:
            if not task.pod.condition or task.pod.condition.message != wait.message(task.pod):
                self._write_condition(task, wait)
        elif task.pod.uid not in self._rewriting:
            self._rewriting.add(task.pod.uid)
            heapq.heappush(self._rewrites, (due, task.pod.uid))

    def _write_condition(self, task: Task, wait: Wait) -> None:
        # A gated pod keeps `SchedulingGated`, so that no autoscaler reacts to it.
        if not (wait.silent or task.pod.gates or task.charged):
            reason, _ = _CONDITION_AND_EVENT[wait.state]
            self._state.decisions.add(SetCondition(task.pod, reason, wait.message(task.pod)))
            task.condition_at = self._state.now


def _without_numbers(message: str) -> set[str]:
    """A message's clauses, without the counts and amounts that keep changing."""
    return set(re.split("[:;] ", _CHANGING_NUMBERS.sub("", message)))


def _event_message(pod: Pod, wait: Wait) -> str:
    if wait.state is not TaskState.SKIPPED:
        return wait.message(pod)
    skipped = f"Task {pod.full_name} is skipped from scheduling"
    if wait.cause.kind in (CauseKind.PLACEMENT, CauseKind.OTHER):
        return f"{skipped}: {wait.detail}"
    return f"{skipped} because the queue quota has been exceeded: {wait.detail}"
