"""Which gang a task belongs to."""

from scheduler.core.api.rows import GangState
from scheduler.core.cache import queueing, updates
from scheduler.core.state.state import State
from scheduler.core.state.task import Gang, Task


def join(state: State, task: Task) -> None:
    """Add a task to the gang that has its `gang_name`, creating the gang if the pod declares it."""
    app, pod = task.app, task.pod
    if gang := app.gangs.get(pod.gang_name):
        if pod.gang and pod.gang_source:
            gang.declared = pod.gang  # The PodGroup or the Job may have been resized.
        _add(state, gang, task)
    elif pod.gang:
        # Pods that do not declare it belong to a gang of the whole application too.
        others = () if pod.gang_name else (t for t in app.tasks.values() if not t.pod.gang_name)
        gang = app.gangs[pod.gang_name] = Gang(app, pod.gang_name, pod.gang)
        for each in others:
            if each is not task:
                _add(state, gang, each)
        queueing.enqueue_gang(state, gang)
        _add(state, gang, task)


def leave(state: State, task: Task) -> None:
    if not (gang := task.gang):
        return
    task.gang = None
    del gang.tasks[task]
    gang.started.pop(task, None)
    gang.drivers.discard(task)
    gang.placeholders.pop(task.pod.uid, None)
    state.gang_checks.note_change(gang)
    if not gang.tasks:
        remove(state, gang)


def note_started_member(state: State, task: Task) -> None:
    """Mark a gang as started, because the cluster shows that this pod was started with it."""
    gang, admission = task.gang, task.pod.admission
    if gang and gang.undecided and (admission.gang_started if admission else task.is_member):
        gang.state, gang.confirmed = GangState.STARTED, True
        gang.deadline = task.since + gang.spec.timeout
        queueing.enqueue_gang(state, gang)


def restart(state: State, old: Gang, new: Gang) -> None:
    """Move every pod to a new gang of the same name, which has yet to start."""
    state.gang_checks.forget(old)
    new.app.gangs[new.name] = new
    for task in old.tasks:
        _add(state, new, task)
    queueing.enqueue_gang(state, new)


def remove(state: State, gang: Gang) -> None:
    del gang.app.gangs[gang.name]
    for task in gang.tasks:
        task.gang = None
    queueing.enqueue_gang(state, gang)
    state.gang_checks.forget(gang)


def _add(state: State, gang: Gang, task: Task) -> None:
    task.gang = gang
    gang.tasks[task] = None
    if task.pod.drives:
        gang.drivers.add(task)
    if task.pod.placeholder:
        gang.placeholders[task.pod.uid] = task
    updates.note_placement(state, task)
