"""Tells a Job why its pods wait, so that `kubectl describe job` has the answer."""

from scheduler.core.api.decisions import RecordJobEvent
from scheduler.core.state.state import State
from scheduler.core.state.task import Task
from scheduler.core.state.wait import Wait


def note_cause(state: State, task: Task, wait: Wait, event: RecordJobEvent | None) -> None:
    """Send the event unless the Job has had one for this cause. Call this when a cause is new.

    `event` is None if an earlier leader has already reported the cause.
    """
    controller = task.pod.controller
    if not controller or not controller.is_job:
        return
    told, cause = state.workloads.told(controller.uid), wait.identity
    # A cause is news again once no pod has it and the Job has been told of another.
    told.last_task = {
        known: other
        for known, other in told.last_task.items()
        if other is not task and other.wait and other.wait.identity == known
    }
    if cause != told.last and cause not in told.last_task:
        told.last = cause
        if event:
            state.decisions.add(event)
    told.last_task[cause] = task
