"""Flags a broken gang, and evicts what is left of it if it is not mended in time.

A gang is broken while it is under its size and a replacement exists but cannot start. Its other
members then hold their nodes and do no work.
"""

from scheduler.core.api.decisions import RecordEvent, RecordJobEvent
from scheduler.core.api.events import GangTimeouts
from scheduler.core.api.quantity import show_seconds
from scheduler.core.api.rows import EvictionRule
from scheduler.core.policies.preemption.budgets import EvictionsLeft
from scheduler.core.policies.preemption.evictions import evict, first_to_try
from scheduler.core.policies.step_counter import StepCounter
from scheduler.core.state.state import State
from scheduler.core.state.task import Breakage, Gang, Task


def review_broken_gangs(state: State, step_counter: StepCounter) -> None:
    """Call this after a pass, when every replacement that can start has started."""
    for gang in list(state.gang_checks.may_be_broken):
        step_counter.steps += len(gang.tasks) // 4
        if not (replacements := gang.replacements()):
            del state.gang_checks.may_be_broken[gang]
            _set_breakage(state, gang, None)
        elif gang.breakage or any(_is_stuck(state, task) for task in replacements):
            _review(state, gang, replacements, step_counter)


def resume_timers(state: State, earlier: GangTimeouts) -> None:
    """Give the gangs that were broken under the last leader the deadlines that it had set."""
    for (namespace, application, name), deadline in earlier.recoveries.items():
        app = state.pods.applications.get((namespace, application))
        if not app or not (gang := app.gangs.get(name)):
            continue
        # If every replacement is newer than the record, the gang has been mended and broken again.
        if any(task.arrived <= earlier.recorded_at for task in gang.replacements()):
            since = min(deadline - app.queue.policy.gang_recovery_timeout, state.now)
            _set_breakage(state, gang, Breakage(since))
            state.gang_checks.note_change(gang)


def outlook(state: State, gang: Gang) -> str:
    """A sentence on what becomes of a broken gang."""
    queue, breakage = gang.app.queue, gang.breakage
    assert breakage
    running = sum(bool(task.node) for task in gang.started)
    broken = f"its gang is broken: it needs {gang.size} running members and has {running}"
    if queue.policy.preemption_disabled:
        return f"{broken}. They stay because {queue.path} has preemption.policy: disabled"
    if not queue.policy.gang_recovery_timeout:
        return f"{broken}. They stay because {queue.path} has gang.recovery.timeout: 0s"
    if breakage.deadline is None:
        why = f"{queue.path} is paused" if queue.pause else "maintenance holds the replacement"
        return f"{broken}. They stay while {why}"
    if state.now < breakage.deadline:
        left = show_seconds(breakage.deadline - state.now)
        return f"{broken}. They are evicted in {left} unless the gang recovers"
    return f"{broken}. They are evicted as soon as disruption budgets allow"


def _is_stuck(state: State, task: Task) -> bool:
    if eq_class := state.scheduling_queue.class_of(task):
        return eq_class.blocked is not None
    return task.waiting


def _awaits_maintenance(state: State, task: Task) -> bool:
    eq_class = state.scheduling_queue.class_of(task)
    return bool(eq_class and eq_class.blocked and eq_class.blocked.wait.is_maintenance)


def _review(state: State, gang: Gang, replacements: list[Task], step_counter: StepCounter) -> None:
    is_new = gang.breakage is None
    breakage = gang.breakage or Breakage(state.now)
    _set_breakage(state, gang, breakage)
    _run_timer(state, gang, breakage, replacements)
    if is_new:
        pod, message = replacements[0].pod, outlook(state, gang)
        state.decisions.add(RecordEvent(pod, "GangBroken", message, warning=True))
        if pod.controller and pod.controller.is_job:
            state.decisions.add(RecordJobEvent(pod, "GangBroken", message, warning=True))
    if breakage.deadline is None or not step_counter.has_reached(breakage.deadline):
        return
    holders = map(state.scheduling_queue.class_of, replacements)
    reservations = [holder and state.reservations.of(holder) for holder in holders]
    # If pods are leaving to make room for every replacement, the gang is about to be mended.
    if not all(each and each.nominated for each in reservations):
        _evict_the_rest(state, gang, step_counter)


def _run_timer(state: State, gang: Gang, breakage: Breakage, replacements: list[Task]) -> None:
    queue = gang.app.queue
    stands_still = queue.pause or any(_awaits_maintenance(state, task) for task in replacements)
    if breakage.stopped_at is not None:
        breakage.since += state.now - breakage.stopped_at
    breakage.stopped_at = state.now if stands_still else None
    timeout = queue.policy.gang_recovery_timeout
    runs = timeout and not stands_still and not queue.policy.preemption_disabled
    if (deadline := breakage.since + timeout if runs else None) != breakage.deadline:
        breakage.deadline = deadline
        state.journal.applications.add(gang.app.key)


def _evict_the_rest(state: State, gang: Gang, step_counter: StepCounter) -> None:
    members = list(gang.started)
    if not all(task.can_be_evicted for task in members):
        return
    if not step_counter.has_reached(max(task.no_eviction_before for task in members)):
        return
    if not EvictionsLeft(state, step_counter).exceeded_by(members):
        timeout = show_seconds(gang.app.queue.policy.gang_recovery_timeout)
        why = f"Evicted because its gang has lacked a member for {timeout}, and starts again whole"
        for task in first_to_try(members):
            evict(state, task, EvictionRule.BROKEN_GANG, why, None)


def _set_breakage(state: State, gang: Gang, breakage: Breakage | None) -> None:
    if breakage is not gang.breakage:
        gang.breakage = breakage
        state.journal.applications.add(gang.app.key)
