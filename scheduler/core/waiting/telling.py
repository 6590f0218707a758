"""What a waiting pod is told: its row at once, an event for each cause, its condition sparingly."""

import heapq
from collections.abc import Iterable

from scheduler.core.decisions import Announce, SetCondition
from scheduler.core.objects.pod import Pod
from scheduler.core.rows import CauseKind, TaskState
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.waiting.backlog import Cohort, Split
from scheduler.core.waiting.waits import Wait

REWRITE_AFTER = 15.0
# Numbers that merely drift must not keep the database or the API server busy with a huge cohort.
_ROW_SECONDS_PER_TASK = 0.002
_CONDITION_SECONDS_PER_TASK = 0.05

_CONDITION_AND_EVENT = {
    TaskState.SKIPPED: ("SchedulingSkipped", "PodUnschedulable"),
    TaskState.UNSCHEDULABLE: ("Unschedulable", "FailedScheduling"),
    TaskState.PENDING: ("SchedulingDeferred", "SchedulingDeferred"),
}


class Teller:
    def __init__(self, state: State) -> None:
        self._state = state
        self._rewrites: list[tuple[float, str]] = []
        self._rewriting: set[str] = set()

    def run(self) -> None:
        state = self._state
        for task, wait in state.set_aside.items():
            self._tell(task, wait)
        state.set_aside.clear()
        untold = state.backlog.untold
        for cohort in list(untold):
            if self._tell_cohort(cohort):
                del untold[cohort]
        while self._rewrites and self._rewrites[0][0] <= state.now:
            _, uid = heapq.heappop(self._rewrites)
            self._rewriting.remove(uid)
            if (drifted := state.tasks.get(uid)) and drifted.wait:
                self._rewrite(drifted, drifted.wait)

    def _tell_cohort(self, cohort: Cohort) -> bool:
        """Returns whether that is all for now. Parking or labelling brings the cohort back."""
        if not cohort.blocked:
            return True
        wait, split, now = cohort.blocked.wait, cohort.split, self._state.now
        if wait.state is TaskState.UNSCHEDULABLE and not cohort.labelled:
            return True
        tasks: Iterable[Task] = cohort.newcomers
        told, news = cohort.told, (wait, split)
        if told != news:
            if not told or _causes(*told) != _causes(*news) or now >= cohort.quiet_until:
                tasks, cohort.told = cohort.tasks, news
                cohort.quiet_until = now + len(cohort.tasks) * _ROW_SECONDS_PER_TASK
            elif split and told[1]:
                moved = (task for task in split.first ^ told[1].first if task.cohort is cohort)
                tasks = [*tasks, *sorted(moved, key=lambda task: task.rank)]
                cohort.told = (told[0], Split(split.first, told[1].rest))
        for task in tasks:
            self._tell(task, wait if not split or task in split.first else split.rest)
        cohort.newcomers = {}
        return cohort.told == news

    def _tell(self, task: Task, wait: Wait) -> None:
        state, before, pod = self._state, task.wait, task.pod
        if wait == before:
            return
        task.wait = wait
        if before and before.identity == wait.identity:
            state.journal.task_changed(task)
            self._rewrite(task, wait)
            return
        message = wait.message(pod)
        state.set_state(task, wait.state, message)
        if wait.silent:
            return
        condition, event = _CONDITION_AND_EVENT[wait.state]
        # After a restart most pods already say what we would tell them.
        said = pod.condition and (pod.condition.reason, pod.condition.message)
        if not before and said == (condition, message):
            return
        self._write_condition(task, wait)
        warning = wait.needs_a_person or wait.state is TaskState.UNSCHEDULABLE
        state.decisions.append(Announce(pod, event, _event_message(pod, wait), warning))

    def _rewrite(self, task: Task, wait: Wait) -> None:
        size = len(task.cohort.tasks) if task.cohort else 1
        due = task.condition_at + max(REWRITE_AFTER, size * _CONDITION_SECONDS_PER_TASK)
        if due <= self._state.now:
            if not task.pod.condition or task.pod.condition.message != wait.message(task.pod):
                self._write_condition(task, wait)
        elif task.pod.uid not in self._rewriting:
            self._rewriting.add(task.pod.uid)
            heapq.heappush(self._rewrites, (due, task.pod.uid))

    def _write_condition(self, task: Task, wait: Wait) -> None:
        # A gated pod keeps `SchedulingGated`, so that no autoscaler reacts to it.
        if not wait.silent and not task.pod.gates:
            reason, _ = _CONDITION_AND_EVENT[wait.state]
            self._state.decisions.append(SetCondition(task.pod, reason, wait.message(task.pod)))
            task.condition_at = self._state.now


def _causes(wait: Wait, split: Split | None) -> object:
    return wait.identity, split and split.rest.identity


def _event_message(pod: Pod, wait: Wait) -> str:
    if wait.state is not TaskState.SKIPPED:
        return wait.message(pod)
    skipped = f"Task {pod.full_name} is skipped from scheduling"
    if wait.cause.kind is CauseKind.PLACEMENT:
        return f"{skipped}: {wait.detail}"
    return f"{skipped} because the queue quota has been exceeded: {wait.detail}"
