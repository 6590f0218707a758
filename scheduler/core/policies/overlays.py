"""Applies grants, pauses and windows, and handles the pods that wait in a paused queue."""

from scheduler.core.api.overlay import Overlay, Pause
from scheduler.core.api.rows import GangState, TaskState
from scheduler.core.cache import queueing, updates
from scheduler.core.framework.assign import is_paused
from scheduler.core.framework.assignment import Assignment
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.framework.loop import Attempt
from scheduler.core.framework.packing import pack
from scheduler.core.state import waits
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def apply_overlay(state: State, overlay: Overlay) -> None:
    """Apply new grants, pauses and windows, and requeue only the classes that they affect."""
    windows = state.queues.overlay.windows
    changed = state.queues.apply_overlay(overlay)
    if windows != state.queues.overlay.windows:
        _follow_windows(state, regroups=not (windows and state.queues.overlay.windows))
    if not changed:
        return
    state.quota_tracker.limits_changed()
    updates.note_more_quota(state)
    for queue in changed:
        for eq_class in state.scheduling_queue.by_queue.get(queue, ()):
            state.scheduling_queue.activate(eq_class)
    state.scheduling_queue.notify()


def _follow_windows(state: State, *, regroups: bool) -> None:
    """While there is any window, only pods with equal run-time limits share a class."""
    for eq_class in list(state.scheduling_queue.eq_classes.values()) if regroups else ():
        queueing.regroup(state, eq_class)
    state.scheduling_queue.activate_all()
    state.scheduling_queue.bump_version()


def reconcile(state: State) -> None:
    """End expired grants and windows, and requeue the paused gangs whose pods have changed."""
    if state.queues.next_expiry <= state.now:
        apply_overlay(state, state.queues.overlay)
    if state.queues.overlay.pauses:
        due = state.gang_checks.due()
        state.scheduling_queue.requeue_on(gang.app for gang in due if gang.app.queue.pause)


def decide_paused(
    state: State, eq_class: EquivalenceClass, task: Task, pause: Pause, attempt: Attempt
) -> Assignment | Blocked:
    """Start only the missing members of a running gang, and never preempt or reserve for them."""
    app, wait = eq_class.head.app, waits.paused(pause)
    cluster_events = frozenset([app] if eq_class.head.gang else [])
    if not is_paused(state, eq_class):
        outcome = attempt(eq_class, task)
        if not isinstance(outcome, Blocked):
            return outcome
        if not outcome.needs_resources and outcome.wait.state is TaskState.PENDING:
            # It is backing off, or waiting for its placeholder or victims to terminate.
            return outcome
        return Blocked(wait, cluster_events | outcome.cluster_events)
    updates.set_reservation(state, eq_class, None)
    if gang := eq_class.gang:
        # Its timeout starts afresh once the queue resumes.
        gang.deadline = gang.create_placeholders_at = None
        gang_members = eq_class.starting_with(eq_class.head)
        gang.state = GangState.WAITING if len(gang_members) == gang.size else GangState.GATHERING
        gang.fitting = len(pack(state, gang_members, FitChecker(state, eq_class)).assignment)
        state.journal.applications.add(app.key)
    return Blocked(wait, cluster_events)
