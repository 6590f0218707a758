"""Frees the devices of claims that are allocated for pods of ours that are not going to start.

That happens after a refused Binding, and after a failover between the two writes. The claim
controller frees nothing while such a pod exists, and the allocation pins the pod to its node.
"""

from scheduler.core.api.objects.devices import ResourceClaim
from scheduler.core.cache import device_events
from scheduler.core.nodes.devices.filter import NOT_AVAILABLE
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def release_idle_claims(state: State) -> None:
    """Call this after a pass, in which each pod has had the chance to use its allocation."""
    devices = state.node_cache.devices
    _expire_writes(state)
    for key in list(devices.releases.to_review):
        if state.options.shadow or not _review(state, key):
            del devices.releases.to_review[key]
    device_events.follow_changes(state)


def _expire_writes(state: State) -> None:
    """A watch that is restarted can skip the one version that would have shown a write."""
    binder = state.node_cache.devices.binder
    for uid, deadline in list(binder.unsettled.items()):
        if deadline is None:
            binder.unsettled[uid] = state.now + binder.timeout
        elif deadline <= state.now:
            binder.write_ended(uid)


def _review(state: State, key: str) -> bool:
    """Release the claim if that is due. Returns whether it may become due with no change to it."""
    devices = state.node_cache.devices
    claim_state, releases = devices.claims.get(key), devices.releases
    if not (claim := claim_state.seen) or claim_state.holders or releases.is_under_way(key):
        return False
    gone = [pod for pod in releases.take_abandoned(key) if claim.is_reserved_for(pod.uid)]
    if gone:
        state.decisions.add(*releases.release(claim, gone))
        return False
    if not claim.allocation and not claim.for_extended_resources:
        return False
    users = map(state.pods.tasks.get, devices.claims.users(key))
    waiting = [task for task in users if task and task.waiting and not task.gate_mode]
    if claim.for_extended_resources:
        state.decisions.add(*(releases.delete(claim, task.pod) for task in waiting))
        return False
    if claim.reserved_for:
        reserved = {consumer.uid for consumer in claim.reserved_for}
        waiting = [task for task in waiting if task.pod.uid in reserved]
        stuck = [task.pod for task in waiting if _is_stuck(state, task)]
    elif _is_used_without_a_reservation(state, claim):
        return False
    else:
        stuck = [task.pod for task in waiting if _is_pinned(state, task)][:1]
    if stuck:
        state.decisions.add(*releases.release(claim, stuck))
    return bool(waiting)


def _is_stuck(state: State, task: Task) -> bool:
    eq_class = state.scheduling_queue.class_of(task)
    return not eq_class or eq_class.blocked is not None


def _is_pinned(state: State, task: Task) -> bool:
    """Someone may have allocated the claim on purpose. So, as in kube-scheduler, it is cleared only
    if the pod fits no node, and some node was refused for that allocation alone.
    """
    eq_class = state.scheduling_queue.class_of(task)
    return bool(eq_class and eq_class.blocked and NOT_AVAILABLE in eq_class.blocked.wait.reasons)


def _is_used_without_a_reservation(state: State, claim: ResourceClaim) -> bool:
    claims = state.node_cache.devices.claims
    return any(claims.pods[uid].node for uid in claims.users(claim.key))
