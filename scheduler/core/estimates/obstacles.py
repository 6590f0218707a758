"""Finds the pods that no amount of waiting starts, by trying them on an empty cluster."""

import math

from msgspec.structs import replace

from scheduler.core.api.estimates import Basis, Estimate
from scheduler.core.api.events import Gone, Overlaid, Seen
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.overlay import NO_OVERLAY, Overlay
from scheduler.core.api.rows import TaskState
from scheduler.core.cache import updates
from scheduler.core.estimates.forward import UNTIL_BUDGETS_RENEW
from scheduler.core.framework.assign import find_assignment, is_paused
from scheduler.core.playback import claims
from scheduler.core.playback.playback import Playback
from scheduler.core.policies import spending
from scheduler.core.state import waits
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.wait import Wait

_LACKS_NODES_OR_QUOTA = (TaskState.UNSCHEDULABLE, TaskState.SKIPPED)
ENDS_FIRST = Estimate(
    None,
    Basis.UNKNOWN,
    "It is expected to be deleted or to fail before its turn comes, as when its Job's"
    " activeDeadlineSeconds passes.",
)
_GRANT_ENDS_FIRST = Estimate(
    None, Basis.UNKNOWN, "It fits only under a grant, which is expected to end before its turn."
)


def find_obstacles(playback: Playback, today: Overlay) -> dict[str, Estimate]:
    """By UID, the pods that still wait and that the end of other pods would not help.

    This ends every running pod, so the playback cannot go on afterwards.
    """
    state, found = playback.core.state, dict[str, Estimate]()
    scheduling_queue = state.scheduling_queue
    for eq_class in scheduling_queue.eq_classes.values():
        if (pause := eq_class.head.app.queue.pause) and is_paused(state, eq_class):
            found |= _for_all(eq_class, _unknown(waits.paused(pause)))
    _empty(playback, today)
    for eq_class in list(scheduling_queue.eq_classes.values()):
        if estimate := _try_alone(state, eq_class):
            found |= _for_all(eq_class, estimate)
    if today.grants:
        playback.handle([Overlaid(NO_OVERLAY)])
        for eq_class in list(scheduling_queue.eq_classes.values()):
            if eq_class.head.pod.uid not in found and _try_alone(state, eq_class):
                found |= _for_all(eq_class, _GRANT_ENDS_FIRST)
    for uid, task in state.pods.tasks.items():
        is_set_aside = task.waiting and not scheduling_queue.class_of(task)
        if is_set_aside and (wait := scheduling_queue.reason_set_aside(task)):
            found[uid] = _for_wait(wait)
    return found


def _empty(playback: Playback, today: Overlay) -> None:
    """Keep today's grants, but not the pauses, maintenance windows and spend, which all pass."""
    state = playback.core.state
    grants = tuple(replace(grant, until=math.inf) for grant in today.grants)
    running = [task.pod for task in state.pods.tasks.values() if task.node]
    running += state.pods.foreign_pods.values()
    playback.handle([Overlaid(Overlay(grants))])
    playback.handle([Gone(Pod, pod.uid) for pod in running if not pod.daemon])
    playback.now += UNTIL_BUDGETS_RENEW
    playback.handle([Seen(claim) for claim in claims.as_cleared(state)])
    spending.reconcile(state)
    for holder in list(state.reservations):
        updates.set_reservation(state, holder, None)


def _try_alone(state: State, eq_class: EquivalenceClass) -> Estimate | None:
    head = eq_class.head
    outcome = find_assignment(state, eq_class, head)
    if not isinstance(outcome, Blocked):
        if all(allocation.node or not task.needs_a_node for task, allocation in outcome.items()):
            return None
        outcome = Blocked(waits.no_node(state.node_cache.fit(head.shape).reasons()[0]))
    wait = outcome.wait
    if wait.state is TaskState.UNSCHEDULABLE and head.pod.constraints.affinity:
        return None  # It may fit only beside one of the pods that were just ended.
    return _for_wait(wait)


def _for_all(eq_class: EquivalenceClass, estimate: Estimate) -> dict[str, Estimate]:
    return {task.pod.uid: estimate for task in eq_class.tasks}


def _for_wait(wait: Wait) -> Estimate:
    if wait is waits.LEAVING:
        return ENDS_FIRST
    if wait.state not in _LACKS_NODES_OR_QUOTA:
        return _unknown(wait)
    message = f"It cannot start on today's nodes and limits, even if all else ends: {wait.detail}."
    return Estimate(None, Basis.NEVER, message)


def _unknown(wait: Wait) -> Estimate:
    message = f"It waits for something that has no known time: {wait.detail}."
    return Estimate(None, Basis.UNKNOWN, message)
