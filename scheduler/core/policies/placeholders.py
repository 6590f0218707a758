"""Placeholders hold a gang's room for members that do not exist yet."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator

from scheduler.core.api.decisions import CreatePlaceholder, DeletePlaceholder, Fail
from scheduler.core.api.objects.pod import TaskGroup
from scheduler.core.api.resources import covers
from scheduler.core.api.rows import GangState, ReservationKind
from scheduler.core.cache import admitted_pods, queueing, updates
from scheduler.core.framework.assignment import Assignment
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.framework.simulation import Simulation
from scheduler.core.state import pricing, waits
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Gang, Task

# Members that are created together should not be mistaken for missing ones.
GRACE = 2.0
_CREATE_AGAIN_AFTER = 30.0
_TIMED_OUT = "ResourceReservationTimeout", "Scheduling has timed out due to insufficient resources"


def create_missing(
    state: State, eq_class: EquivalenceClass, absent: list[tuple[TaskGroup, int]]
) -> None:
    """Create placeholders for the absent members of a gang that is within its quota."""
    app, gang = eq_class.head.app, eq_class.gang
    assert gang
    if gang.create_placeholders_at is None:
        gang.create_placeholders_at = state.now + GRACE
    if state.now < gang.create_placeholders_at:
        return
    gang.create_placeholders_at = state.now + _CREATE_AGAIN_AFTER
    real = (task for task in gang.real_pods() if not task.leaving)
    if not (owner := min(real, key=lambda task: task.pod.uid != app.originator, default=None)):
        return
    for group, count in absent:
        for number in range(count):
            name = _name(app, group, f"{owner.pod.uid} {state.now} {number}")
            state.decisions.add(
                CreatePlaceholder(
                    name, owner.pod, app.name, app.queue.path, gang.spec, group, owner.gated
                )
            )


def creation_refused(state: State, owner: Task, why: str) -> None:
    if (gang := owner.gang) and not gang.refusal:
        gang.refusal = f"a placeholder for its gang could not be created: {why}"
        state.scheduling_queue.notify((gang,))


def replace(state: State, eq_class: EquivalenceClass, gang: Gang) -> Assignment | Blocked | None:
    """Swap a member for a placeholder of its task group. None means to schedule it as usual."""
    task, checker = eq_class.head, FitChecker(state, eq_class)
    if checker.reservation and checker.reservation.kind is ReservationKind.PLACEHOLDER:
        if not (awaited := checker.reservation.awaited):
            return None
        wait = waits.deferred("replacing", "its placeholder is being removed", silent=True)
        return Blocked(wait, frozenset(awaited))
    if (
        task.pod.placeholder
        or task.charged
        or not (first := next(gang.placeholders_for(task), None))
    ):
        return None

    outcome: str | Blocked = ""
    for placeholder in _candidates_to_replace(state, gang, task, first):
        outcome = _place_instead(state, task, placeholder, checker)
        if isinstance(outcome, str):
            _swap(state, task, placeholder, outcome)
            return {}
    assert isinstance(outcome, Blocked)
    if covers(first.cost, task.cost):
        return Blocked(outcome.wait, frozenset({ANY_CHANGE}))
    # The member is larger than declared, so its group's placeholders may be what blocks it.
    for placeholder in list(gang.placeholders_for(task)):
        _delete(state, placeholder)
    return None


def clean_up(state: State, gang: Gang) -> None:
    """Delete the placeholders that no member will need, and fail a Hard gang's waiting pods."""
    for placeholder in _unneeded(state, gang):
        _delete(state, placeholder)
    if gang.state is GangState.FAILED:
        for task in gang.tasks:
            if task.waiting and not task.leaving:
                state.decisions.add(Fail(task.pod, *_TIMED_OUT))
                updates.request_removal(state, task)
                queueing.enqueue(state, task)
    state.gang_checks.mark_checked(gang)
    if gang.placeholders and gang.deadline and state.now < gang.deadline:
        state.gang_checks.check_at(gang, gang.deadline)


def _unneeded(state: State, gang: Gang) -> list[Task]:
    placeholders = [task for task in gang.placeholders.values() if not task.leaving]
    if not placeholders:
        return []
    real = gang.real_pods()
    expired = gang.state is GangState.STARTED and (gang.deadline or 0) <= state.now
    if not real or expired or gang.state in (GangState.DISSOLVED, GangState.FAILED):
        return placeholders
    # A waiting member will replace a started placeholder, so that one is still needed. A
    # placeholder that has not started is of no use to it.
    vacancies = Counter({group.name: group.members for group in gang.spec.groups})
    vacancies.subtract(task.pod.task_group for task in real if task.charged and not task.leaving)
    queued = (task for task in real if task.waiting and state.scheduling_queue.class_of(task))
    waiting = Counter(task.pod.task_group for task in queued)
    unneeded = []
    for task in sorted(placeholders, key=lambda task: not task.charged):
        group = task.pod.task_group
        if vacancies[group] > (0 if task.charged else waiting[group]):
            vacancies[group] -= 1
        else:
            unneeded.append(task)
    return unneeded


def _candidates_to_replace(state: State, gang: Gang, member: Task, first: Task) -> Iterator[Task]:
    """Yield one placeholder on each node that could suit the member, and then `first`."""
    if member.needs_a_node:
        slots = state.node_cache.nodes.slots
        possible = state.node_cache.fit(member.shape).feasible_ignoring_pods()
        for task in gang.placeholders_for(member):
            if task.node in slots and possible[slots[task.node]]:
                possible[slots[task.node]] = False
                yield task
    yield first


def _place_instead(
    state: State, task: Task, placeholder: Task, checker: FitChecker
) -> str | Blocked:
    """Where the member would go once the placeholder has gone."""
    nodes = state.node_cache.nodes
    with Simulation(state) as simulation:
        simulation.end(placeholder)
        larger = not covers(placeholder.cost, task.cost)
        if larger and (blocked := checker.check_limits(task.app, task.cost, "this pod")):
            return blocked
        if not task.needs_a_node:
            return ""
        # The placeholder's resources belong to the gang, even if others have since reserved that
        # node.
        slot = nodes.slots.get(placeholder.node)
        if slot is not None and not larger and state.node_cache.fit(task.shape).feasible[slot]:
            return placeholder.node
        candidates = checker.available_nodes(task)
        if isinstance(candidates, Blocked):
            return candidates
        if slot is not None and candidates[slot]:
            return placeholder.node
        return checker.choose(task, candidates)


def _swap(state: State, task: Task, placeholder: Task, node: str) -> None:
    _delete(state, placeholder)
    reservation = Reservation(
        ReservationKind.PLACEHOLDER,
        state.now,
        {task: node},
        pricing.cost_on(state, task, node),
        state.quota_tracker.limit_keys(task.app),
        awaits=[placeholder],
        within_quota=covers(placeholder.cost, task.cost),
    )
    updates.set_reservation(state, queueing.isolate(state, task), reservation)


def _delete(state: State, placeholder: Task) -> None:
    state.decisions.add(DeletePlaceholder(placeholder.pod))
    updates.request_removal(state, placeholder)
    if placeholder.waiting:
        queueing.enqueue(state, placeholder)
    else:
        admitted_pods.update_queueing(state, placeholder)


def _name(app: Application, group: TaskGroup, seed: str) -> str:
    suffix = hashlib.sha256(f"{seed} {group.name}".encode()).hexdigest()[:10]
    return re.sub(r"[^a-z0-9]+", "-", f"tg-{app.name[:28]}-{group.name[:20]}-{suffix}".lower())
