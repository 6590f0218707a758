"""Keeps each dynamic queue's quota in step with the annotations of its pods' namespace."""

from scheduler.core.api.config import Quota
from scheduler.core.api.objects.cluster import Namespace
from scheduler.core.api.placement import RECOVERY_QUEUE
from scheduler.core.api.resources import flavor_in
from scheduler.core.cache import updates
from scheduler.core.state.queue import Lifecycle, Queue
from scheduler.core.state.state import State


def takes_namespace_quota(queue: Queue) -> bool:
    return queue.lifecycle is Lifecycle.DYNAMIC and queue.path != RECOVERY_QUEUE


def annotation_problem(state: State, namespace: Namespace) -> str:
    """Why the namespace's annotations cannot be used. A mistyped flavor would limit nothing."""
    declared = [flavor.name for flavor in state.queues.config.flavors]
    unknown = [name for name in _flavored(namespace) if flavor_in(name) not in declared]
    if namespace.problem or not unknown:
        return namespace.problem
    known = f"the flavors are {', '.join(declared)}" if declared else "there are none"
    return f"{unknown[0]} names a flavor that the queue file does not declare; {known}"


def follow_flavors(state: State) -> None:
    """Apply the quotas that were waiting for a flavor to be declared."""
    for namespace in state.node_cache.namespaces.values():
        if _flavored(namespace):
            namespace_changed(state, namespace)


def namespace_changed(state: State, namespace: Namespace) -> None:
    apps = state.pods.applications.values()
    in_use = {app.queue for app in apps if app.namespace == namespace.name}
    for queue in state.queues.by_path.values():
        if queue in in_use or _follows(queue, namespace):
            apply_namespace_quota(state, namespace, queue)


def apply_namespace_quota(state: State, namespace: Namespace, queue: Queue) -> None:
    """If several namespaces share a queue, the last one to give a quota sets it."""
    follows, gives_quota = _follows(queue, namespace), namespace.quota != Quota()
    # A slip in an annotation must not lift the limit that is in force.
    if not takes_namespace_quota(queue) or (follows and annotation_problem(state, namespace)):
        return
    source = (namespace.name, namespace.quota) if gives_quota else None
    if (follows or gives_quota) and state.queues.set_namespace_quota(queue, source):
        state.quota_tracker.limits_changed()
        updates.note_more_quota(state)
        for eq_class in state.scheduling_queue.by_queue.get(queue, ()):
            state.scheduling_queue.activate(eq_class)
        state.scheduling_queue.notify()


def _flavored(namespace: Namespace) -> list[str]:
    return list(filter(flavor_in, [*namespace.quota.max, *namespace.quota.guaranteed]))


def _follows(queue: Queue, namespace: Namespace) -> bool:
    return queue.namespace_quota is not None and queue.namespace_quota[0] == namespace.name
