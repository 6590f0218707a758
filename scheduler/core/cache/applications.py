"""Which application a task joins, and so which queue, user and group it is charged to."""

import hashlib

from scheduler.core.api.config import ROOT, Config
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
from scheduler.core.cache import admitted_pods, dynamic_queues, gang_membership, queueing, updates
from scheduler.core.state.queue import Lifecycle, Queue
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Task

_MAX_READABLE_NAME_LENGTH = 200


def accept(state: State, task: Task) -> None:
    """Enqueue a waiting task in its application, or set it aside if no queue accepts it."""
    found = _application_for(state, task)
    if isinstance(found, Unplaced):
        queueing.set_aside_unaccepted(state, task, found.message)
        return
    _join(state, task, found)
    if task.pod.gang_problem and not task.pod.gang_name:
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
    gang_membership.note_started_member(state, task)


def change_gang(state: State, task: Task) -> None:
    """Move a pod that has started to the gang that it now declares. It keeps its application."""
    gang_membership.leave(state, task)
    gang_membership.join(state, task)
    gang_membership.note_started_member(state, task)
    if state.scheduling_queue.class_of(task):
        queueing.enqueue(state, task)


def leave(state: State, task: Task) -> None:
    """Remove a task from its application. It must already be dequeued and discharged."""
    if not (application := task.placed_in):
        return
    uid = task.pod.uid
    del application.tasks[uid]
    state.journal.applications.add(application.key)
    gang_membership.leave(state, task)
    state.drivers.remove(task)
    problems = application.gang_problems
    if (problem := problems.pop(uid, None)) and problem != next(iter(problems.values()), None):
        queueing.enqueue_application(state, application)
    if not application.tasks:
        state.pods.remove_application(application)
        state.queues.note_if_idle(application.queue)


def reconfigure(state: State, config: Config) -> None:
    """Apply a new configuration. Existing applications stay in their queues."""
    settings = {queue: _queueing_settings(queue) for queue in state.queues.by_path.values()}
    state.queues.configure(config)
    state.meters.configure(state.queues.by_path.values(), state.pods.tasks.values())
    state.quota_tracker.limits_changed()
    updates.note_more_quota(state)
    if state.node_cache.configure(config):
        _follow_flavors(state)
    dynamic_queues.follow_flavors(state)
    state.journal.changed_owners.update(state.quota_tracker.trackers)
    for app in state.pods.applications.values():
        group = app.group if app.running else app.queue.group_for(app.user, app.groups)
        if group != app.group or settings[app.queue] != _queueing_settings(app.queue):
            app.charge_to(group)
            queueing.enqueue_application(state, app)
            state.journal.applications.add(app.key)
            state.journal.tasks.update(app.tasks)
    state.scheduling_queue.activate_all()
    state.scheduling_queue.bump_version()
    retry_unaccepted(state)


def _queueing_settings(queue: Queue) -> object:
    """The settings that decide a waiting pod's rank or class, or set it aside."""
    return queue.ranks_priority_first, queue.policy.default_runtime, queue.policy.max_runtime


def _follow_flavors(state: State) -> None:
    for task in state.pods.tasks.values():
        if task.charged:
            admitted_pods.note_open_flavors(state, task)
            updates.reprice(state, task)
            updates.note_placement(state, task)
    state.journal.nodes.update(state.node_cache.nodes.slots)


def namespace_seen(state: State, old: Namespace | None, new: Namespace) -> None:
    old = old or Namespace(new.name)
    was, now = (dynamic_queues.annotation_problem(state, each) for each in (old, new))
    if (new.parent_queue, now) != (old.parent_queue, was):
        retry_unaccepted(state, new.name)
    # Pods arrive on a separate watch, so they may have been seen before their namespace.
    if (new.quota, new.problem) != (old.quota, old.problem):
        dynamic_queues.namespace_changed(state, new)


def retry_unaccepted(state: State, namespace: str = "") -> None:
    keys = [key for key in state.pods.unaccepted if namespace in ("", key[0])]
    for key in keys:
        _accept_unaccepted(state, key)


def _accept_unaccepted(state: State, key: tuple[str, str]) -> None:
    for task in state.pods.take_unaccepted(key):
        accept(state, task)


def _application_for(state: State, task: Task) -> Application | Unplaced:
    pod = task.pod
    # An executor follows its own driver, even if another application has their id.
    owner = state.pods.tasks.get(pod.controller.uid) if pod.controller else None
    if owner and owner.placed_in and owner.named_application == task.named_application:
        known = owner.placed_in if pod.submission.application else None
    else:
        known = state.pods.applications.get(task.named_application)
    if known and _may_join(pod, known):
        return known
    if isinstance(path := queue_for(state, pod), Unplaced):
        return path
    return _in_queue(state, task, state.queues.ensure(path, Lifecycle.DYNAMIC))


def _may_join(pod: Pod, application: Application) -> bool:
    """A shared id is not enough for a pod that comes from another user and names another queue."""
    who, path = pod.submission, application.queue.path
    if who.user == application.user or who.queue in ("", application.named_queue):
        return True
    return path in (who.queue.lower(), f"{ROOT}.{who.queue.lower()}")


def queue_for(state: State, pod: Pod) -> str | Unplaced:
    namespace = state.node_cache.namespaces.get(pod.namespace)
    tags = {
        NAMESPACE_TAG: pod.namespace,
        PARENT_QUEUE_TAG: namespace.parent_queue if namespace else "",
    }
    path = place(state.queues.config.rules, pod.submission, tags, state.queues.find)
    if (
        namespace
        and (problem := dynamic_queues.annotation_problem(state, namespace))
        and not (pod.node or pod.admission)
        and isinstance(path, str)
    ):
        # The annotation that cannot be read may be the only limit that a dynamic queue has.
        queue = state.queues.find(path)
        if not queue or queue.lifecycle is Lifecycle.DYNAMIC:
            return Unplaced(f"Its namespace has an unreadable annotation: {problem}")
    return path


def _in_queue(state: State, task: Task, queue: Queue) -> Application:
    pod, who, applications = task.pod, task.pod.submission, state.pods.applications
    name = who.application or _generated_name(pod, queue)
    known = applications.get((pod.namespace, name))
    separate = _separate_name(name, queue, who.user)
    if (pod.namespace, separate) in applications or (known and not _may_join(pod, known)):
        name, known = separate, applications.get((pod.namespace, separate))
    group = "" if known else queue.group_for(who.user, who.groups)
    return known or _create(state, task, name, queue, who.user, group)


def _separate_name(name: str, queue: Queue, user: str) -> str:
    """The name of an application whose id is taken by that of another queue or user."""
    separate = f"{name}@{queue.path}/{user}"
    if len(separate) <= _MAX_READABLE_NAME_LENGTH:
        return separate
    return f"{name[:_MAX_READABLE_NAME_LENGTH]}@{hashlib.sha256(separate.encode()).hexdigest()}"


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
        name = _separate_name(name, queue, admission.user)
        known = state.pods.applications.get((pod.namespace, name))
    return known or _create(state, task, name, queue, admission.user, admission.group)


def _generated_name(pod: Pod, queue: Queue) -> str:
    if pod.gang_name:
        return f"gang-{pod.gang_name}"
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
    application.named_queue = pod.submission.queue
    application.charge_to(group)
    state.pods.add_application(application)
    namespace = state.node_cache.namespaces.get(pod.namespace)
    if namespace and dynamic_queues.takes_namespace_quota(queue):
        dynamic_queues.apply_namespace_quota(state, namespace, queue)
        if (problem := dynamic_queues.annotation_problem(state, namespace)) and not pod.node:
            event = RecordEvent(pod, "InvalidAnnotation", problem, warning=True)
            state.decisions.add(event)
    return application


def _join(state: State, task: Task, application: Application) -> None:
    pod = task.pod
    task.placed_in = application
    application.tasks[pod.uid] = task
    state.journal.applications.add(application.key)
    state.journal.task_changed(task)
    if pod.drives or pod.driven_by:
        state.drivers.add(task)
    if pod.gang or application.gangs:
        gang_membership.join(state, task)
