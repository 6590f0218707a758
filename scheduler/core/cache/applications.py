"""Which application a task joins, and so which queue, user and group it is charged to."""

import hashlib

from scheduler.core.api.config import Config, Quota
from scheduler.core.api.decisions import RecordEvent
from scheduler.core.api.objects.cluster import Namespace
from scheduler.core.api.objects.pod import Admission, Pod
from scheduler.core.api.placement import (
    NAMESPACE_TAG,
    PARENT_QUEUE_TAG,
    RECOVERY_QUEUE,
    Unplaced,
    place,
)
from scheduler.core.api.rows import GangState
from scheduler.core.cache import queueing
from scheduler.core.state.queue import Lifecycle, Queue
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Gang, Task

_MAX_READABLE_NAME_LENGTH = 200


def accept(state: State, task: Task) -> None:
    """Enqueue a waiting task in its application, or set it aside if no queue accepts it."""
    found = _application_for(state, task)
    if isinstance(found, Unplaced):
        queueing.set_aside_unaccepted(state, task, found.message)
        return
    _join(state, task, found)
    if task.pod.gang_problem:
        found.gang_problems[task.pod.uid] = task.pod.gang_problem
        if len(found.gang_problems) == 1:
            queueing.enqueue_application(state, found)
    queueing.enqueue(state, task)
    # The application now has a queue, so its unaccepted pods can join it.
    _accept_unaccepted(state, found.key)


def adopt(state: State, task: Task) -> None:
    """Find the application of a pod that has already started. This cannot be refused."""
    pod = task.pod
    if pod.admission:
        application = _admitted_application(state, task, pod.admission)
    elif isinstance(found := _application_for(state, task), Unplaced):
        queue = state.queues.ensure(RECOVERY_QUEUE, Lifecycle.DYNAMIC)
        application = _in_queue(state, task, queue)
    else:
        application = found
    _join(state, task, application)
    if not application.has_run:
        queueing.note_first_run(state, application)
    _accept_unaccepted(state, application.key)
    if not (gang := application.gang) or not gang.undecided:
        return
    if pod.admission.gang_started if pod.admission else gang.counts(pod):
        gang.state, gang.confirmed = GangState.STARTED, True
        gang.deadline = task.since + gang.spec.timeout
        queueing.enqueue_application(state, application)


def leave(state: State, task: Task) -> None:
    """Remove a task from its application. It must already be dequeued and discharged."""
    if not (application := task.placed_in):
        return
    uid = task.pod.uid
    del application.tasks[uid]
    state.journal.applications.add(application.key)
    if application.gang:
        application.gang.placeholders.pop(uid, None)
        state.gang_checks.note_change(application)
    problems = application.gang_problems
    if (problem := problems.pop(uid, None)) and problem != next(iter(problems.values()), None):
        queueing.enqueue_application(state, application)
    if not application.tasks:
        state.pods.remove_application(application)
        state.gang_checks.discard(application)
        state.queues.note_if_idle(application.queue)


def reconfigure(state: State, config: Config) -> None:
    """Apply a new configuration. Existing applications stay in their queues."""
    orders = {queue: queue.ranks_priority_first for queue in state.queues.by_path.values()}
    state.queues.configure(config)
    state.quota_tracker.limits_changed()
    state.node_cache.nodes.sort_by(config.node_sort)
    state.journal.changed_owners.update(state.quota_tracker.trackers)
    for app in state.pods.applications.values():
        group = app.group if app.running else app.queue.group_for(app.user, app.groups)
        if group != app.group or orders[app.queue] != app.queue.ranks_priority_first:
            app.charge_to(group)
            queueing.enqueue_application(state, app)
            state.journal.applications.add(app.key)
            state.journal.tasks.update(app.tasks)
    state.scheduling_queue.activate_all()
    state.scheduling_queue.bump_version()
    retry_unaccepted(state)


def namespace_seen(state: State, old: Namespace | None, new: Namespace) -> None:
    if (new.parent_queue, new.problem) != ((old.parent_queue, old.problem) if old else ("", "")):
        retry_unaccepted(state, new.name)
    # Pods arrive on a separate watch, so they may have been seen before their namespace.
    if not old and (new.quota != Quota() or new.problem):
        for app in state.pods.applications.values():
            if app.namespace == new.name:
                _apply_namespace_quota(state, next(iter(app.tasks.values())).pod, app.queue)


def retry_unaccepted(state: State, namespace: str = "") -> None:
    keys = [key for key in state.pods.unaccepted if namespace in ("", key[0])]
    for key in keys:
        _accept_unaccepted(state, key)


def _accept_unaccepted(state: State, key: tuple[str, str]) -> None:
    for task in state.pods.take_unaccepted(key):
        accept(state, task)


def _application_for(state: State, task: Task) -> Application | Unplaced:
    if known := state.pods.applications.get(task.named_application):
        return known
    if isinstance(path := queue_for(state, task.pod), Unplaced):
        return path
    return _in_queue(state, task, state.queues.ensure(path, Lifecycle.DYNAMIC))


def queue_for(state: State, pod: Pod) -> str | Unplaced:
    namespace = state.node_cache.namespaces.get(pod.namespace)
    tags = {
        NAMESPACE_TAG: pod.namespace,
        PARENT_QUEUE_TAG: namespace.parent_queue if namespace else "",
    }
    path = place(state.queues.config.rules, pod.submission, tags, state.queues.find)
    if (
        namespace
        and namespace.problem
        and not (pod.node or pod.admission)
        and isinstance(path, str)
    ):
        # The annotation that cannot be read may be the only limit that a dynamic queue has.
        queue = state.queues.find(path)
        if not queue or queue.lifecycle is Lifecycle.DYNAMIC:
            return Unplaced(f"Its namespace has an unreadable annotation: {namespace.problem}")
    return path


def _in_queue(state: State, task: Task, queue: Queue) -> Application:
    who = task.pod.submission
    name = who.application or _generated_name(task.pod, queue)
    known = state.pods.applications.get((task.pod.namespace, name))
    group = "" if known else queue.group_for(who.user, who.groups)
    return known or _create(state, task, name, queue, who.user, group)


def _admitted_application(state: State, task: Task, admission: Admission) -> Application:
    pod, name = task.pod, admission.application
    # The placement rules run only to distinguish a dynamic queue from a removed one.
    dynamic = not state.queues.find(admission.queue) and queue_for(state, pod) == admission.queue
    queue = state.queues.ensure(
        admission.queue, Lifecycle.DYNAMIC if dynamic else Lifecycle.REMEMBERED
    )
    known = state.pods.applications.get((pod.namespace, name))
    if known and (known.queue, known.user) != (queue, admission.user):
        # The application id now belongs to another queue or user. The pod stays charged as it was
        # admitted, so it gets an application of its own.
        name = f"{name}@{queue.path}/{admission.user}"
        known = state.pods.applications.get((pod.namespace, name))
    return known or _create(state, task, name, queue, admission.user, admission.group)


def _generated_name(pod: Pod, queue: Queue) -> str:
    peers = f"{queue.path}-{pod.submission.user}"
    if len(peers) > _MAX_READABLE_NAME_LENGTH:
        peers = hashlib.sha256(peers.encode()).hexdigest()
    controller = pod.controller.uid if pod.controller else peers
    return f"gang-{controller}" if pod.gang or pod.gang_problem else f"auto-{peers}"


def _create(
    state: State, task: Task, name: str, queue: Queue, user: str, group: str
) -> Application:
    pod = task.pod
    application = Application(
        pod.namespace, name, queue, user, pod.submission.groups, task.arrived, pod.uid
    )
    application.charge_to(group)
    state.pods.add_application(application)
    _apply_namespace_quota(state, pod, queue)
    return application


def _apply_namespace_quota(state: State, pod: Pod, queue: Queue) -> None:
    namespace = state.node_cache.namespaces.get(pod.namespace)
    if not namespace or queue.lifecycle is not Lifecycle.DYNAMIC or queue.path == RECOVERY_QUEUE:
        return
    if namespace.problem and not pod.node:
        state.decisions.add(RecordEvent(pod, "InvalidAnnotation", namespace.problem, warning=True))
    given, current = namespace.quota, queue.quota
    amounts = given if given.max or given.guaranteed else current
    applications = given.max_applications or current.max_applications
    if (quota := Quota(amounts.max, amounts.guaranteed, applications)) != current:
        state.queues.set_quota(queue, quota)
        state.quota_tracker.limits_changed()
        state.scheduling_queue.notify([(queue.path, None)])


def _join(state: State, task: Task, application: Application) -> None:
    pod = task.pod
    if pod.gang and not application.gang:
        gang = application.gang = Gang(pod.gang)
        gang.started = {
            t: None for t in application.tasks.values() if t.charged and gang.counts(t.pod)
        }
        queueing.enqueue_application(state, application)
    task.placed_in = application
    application.tasks[pod.uid] = task
    state.journal.applications.add(application.key)
    state.journal.task_changed(task)
    if application.gang and pod.placeholder:
        application.gang.placeholders[pod.uid] = task
    state.gang_checks.note_change(application)
