"""Adds waiting tasks to their equivalence classes, or sets them aside with a reason."""

from collections.abc import Hashable, Iterable

from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.core.api.rows import GangState
from scheduler.core.cache import updates
from scheduler.core.cache.device_waits import device_wait
from scheduler.core.state import waits
from scheduler.core.state.drivers import needs_share
from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Gang, Rank, Task
from scheduler.core.state.wait import Wait


def enqueue(state: State, task: Task) -> None:
    """Add a task to the scheduling queue. Call this again whenever its class or rank may change."""
    dequeue(state, task)
    if wait := obstacle(task) or device_wait(state, task.pod):
        state.scheduling_queue.set_aside(task, wait)
        updates.count_pending(state, task, not (wait.silent or task.charged))
    else:
        task.known_shape, task.rank = state.shapes.shape(task.pod), rank(task)
        task.queued_run = task.longest_run
        updates.count_pending(state, task, not task.charged)
        _add_to_class(state, task)
    state.gang_checks.note_change(task.gang)


def set_aside_unaccepted(state: State, task: Task, why: str) -> None:
    state.pods.add_unaccepted(task)
    # The PodGroup that it waits for may name its queue.
    wait = _external_wait(task) or task.gang_wait or waits.no_queue(task.pod, why)
    state.scheduling_queue.set_aside(task, wait)


def dequeue(state: State, task: Task) -> None:
    if not task.placed_in:
        state.pods.discard_unaccepted(task)
    eq_class = state.scheduling_queue.class_of(task)
    if (
        eq_class
        and (reservation := state.reservations.of(eq_class))
        and task in reservation.node_by_task
    ):
        updates.set_reservation(state, eq_class, None)
    state.scheduling_queue.remove(task)
    updates.count_pending(state, task, False)


def enqueue_application(state: State, application: Application) -> None:
    _enqueue_again(state, application.tasks.values())


def enqueue_gang(state: State, gang: Gang) -> None:
    state.gang_checks.note_change(gang)
    _enqueue_again(state, gang.tasks)


def _enqueue_again(state: State, tasks: Iterable[Task]) -> None:
    for task in tasks:
        if task.waiting or state.scheduling_queue.class_of(task):
            enqueue(state, task)


def isolate(state: State, task: Task) -> EquivalenceClass:
    """Give the task a class of its own, unless it is in a gang's. Only such a class can reserve."""
    eq_class = state.scheduling_queue.class_of(task)
    assert eq_class
    if eq_class.gang or eq_class.key is task:
        return eq_class
    waiting_since, eq_class.waiting_since = eq_class.waiting_since, state.now
    state.scheduling_queue.remove(task)
    return state.scheduling_queue.add(task, task, waiting_since)


def regroup(state: State, eq_class: EquivalenceClass) -> None:
    """Move the tasks of a shared class to the classes that they now belong in."""
    for task in () if eq_class.gang or eq_class.key is eq_class.head else list(eq_class.tasks):
        state.scheduling_queue.remove(task)
        joined = _add_to_class(state, task)
        joined.waiting_since = min(joined.waiting_since, eq_class.waiting_since)


def note_first_run(state: State, application: Application) -> list[EquivalenceClass]:
    """Regroup the waiting pods of an application that has started its first pod.

    From now on it is ranked and limited separately from new applications. Returns the classes that
    need another attempt.
    """
    application.has_run = True
    eq_classes: dict[EquivalenceClass, None] = {}
    for task in application.tasks.values():
        if (
            (eq_class := state.scheduling_queue.class_of(task))
            and not eq_class.gang
            and eq_class.key is not task
        ):
            if eq_class.wait_list and task is eq_class.head:
                eq_classes[eq_class] = None  # Losing its head takes the class off its wait list.
            state.scheduling_queue.remove(task)
            eq_classes[_add_to_class(state, task)] = None
    return [eq_class for eq_class in eq_classes if eq_class.tasks]


def _add_to_class(state: State, task: Task) -> EquivalenceClass:
    if (gang := task.gang) and gang.holds_back(task.pod) and not task.charged:
        return state.scheduling_queue.add(task, gang, state.now, gang)
    return state.scheduling_queue.add(
        task, task if task.refusals else _equivalence_key(state, task), state.now
    )


def rank(task: Task) -> Rank:
    app, pod = task.app, task.pod
    priority, age = -pod.priority, app.submitted
    first = (priority, age) if app.queue.ranks_priority_first else (age, priority)
    return *first, app.namespace, app.name, pod.created, task.arrived, pod.name, pod.uid


def _equivalence_key(state: State, task: Task) -> Hashable:
    app, pod = task.app, task.pod
    return (
        task.shape,
        app if app.has_run else (app.queue, app.owners),
        pod.priority,
        task.gated,
        task.gate_mode,
        task.charged,
        pod.may_preempt,
        pod.required_node,
        pod.daemon,
        needs_share(task),
        pod.driven_by,
        pod.topology,
        # Which nodes a window closes depends on how long the pod may run.
        bool(state.queues.overlay.windows) and task.queued_run,
        task.gang and (task.gang, pod.task_group, pod.placeholder, task.is_member),
    )


def _external_wait(task: Task) -> Wait | None:
    if task.leaving:
        return waits.LEAVING
    if any(gate != QUOTA_GATE for gate in task.pod.gates):
        return waits.gated(task.pod)
    return None


def obstacle(task: Task) -> Wait | None:
    """The reason that the task cannot be attempted at all, if there is one."""
    app, pod = task.app, task.pod
    if wait := _external_wait(task):
        return wait
    if pod.problem:
        return waits.faulty("unreadable pod", pod.problem)
    if not task.charged and pod.runtime_limit > app.queue.policy.max_runtime > 0:
        return waits.over_max_runtime(app.queue, pod.runtime_limit)
    if task.gang_wait:
        return task.gang_wait
    if app.gang_problems:
        problem = next(iter(app.gang_problems.values()))
        return waits.for_gang("bad gang annotation", problem, needs_user_action=True)
    if task.gang and task.gang.state is GangState.FAILED:
        return waits.LEAVING
    return None
