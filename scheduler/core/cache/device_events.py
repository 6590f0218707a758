"""Carries changes to devices and claims over to the pods that use them or wait for them."""

from scheduler.core.cache import queueing
from scheduler.core.cache.device_waits import device_wait
from scheduler.core.nodes.cluster_events import ROOM
from scheduler.core.nodes.devices.filter import PUBLISHED, claim_changed
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def follow_changes(state: State) -> None:
    """Call this after a batch of events, and after starting pods."""
    devices, scheduling_queue = state.node_cache.devices, state.scheduling_queue
    while changes := devices.store.take_changes():
        uids = {uid: None for key in changes.claims for uid in devices.claims.users(key)}
        for uid in list(state.pods.tasks if changes.all_pods else uids | changes.pods):
            if task := state.pods.tasks.get(uid):
                _update(state, task)
        devices.releases.to_review |= changes.claims
        cluster_events = [*map(claim_changed, changes.claims)]
        cluster_events += [PUBLISHED] if changes.published else []
        scheduling_queue.notify([*cluster_events, ROOM] if changes.freed_nodes else cluster_events)
        for node in changes.freed_nodes:
            scheduling_queue.note_freed(node)
        state.journal.nodes.update(changes.nodes)
        state.pre_binds.note_change()


def _update(state: State, task: Task) -> None:
    if not task.placed_in:
        return
    if not state.scheduling_queue.class_of(task):
        if task.waiting:
            queueing.enqueue(state, task)
    elif device_wait(state, task.pod) or state.shapes.shape(task.pod) != task.shape:
        queueing.enqueue(state, task)
