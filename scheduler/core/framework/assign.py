"""Decides whether a pod or gang can start now, and where. Nothing here changes the state."""

from functools import partial

from msgspec.structs import replace

from scheduler.core.api.resources import total
from scheduler.core.api.rows import GangState, ReservationKind
from scheduler.core.framework import gate_mode
from scheduler.core.framework.assignment import Assignment, Nodes, NodeSet, allocate
from scheduler.core.framework.budget_limits import check_spend_is_known
from scheduler.core.framework.drivers_share import check_drivers_share
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.framework.flavor_limits import check_gang, least_cost
from scheduler.core.framework.member_choice import member_choices
from scheduler.core.framework.narrowing import narrowed
from scheduler.core.framework.packing import pack
from scheduler.core.state import waits
from scheduler.core.state.equivalence_class import Blocked, EquivalenceClass
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.state import State
from scheduler.core.state.task import Gang, Task


def find_assignment(
    state: State, eq_class: EquivalenceClass, task: Task, nodes: NodeSet = Nodes.ALL
) -> Assignment | Blocked:
    """An assignment on `nodes` for the task, or for its whole gang, or the reason for none."""
    members = eq_class.starting_with(task)
    if blocked := check_readiness(state, eq_class, members):
        return blocked
    if not eq_class.gang or len(eq_class.tasks) == len(members):
        return fit(state, eq_class, members, nodes)
    return _fit_any_members(state, eq_class, members, nodes)


def _fit_any_members(
    state: State, eq_class: EquivalenceClass, first: list[Task], nodes: NodeSet
) -> Assignment | Blocked:
    """A gang that has more pods than it needs starts when any of them fit."""
    refusals: dict[frozenset[Task], Blocked] = {}
    for members in member_choices(state, eq_class, first, nodes):
        if frozenset(members) not in refusals:
            blocked = check_readiness(state, eq_class, members)
            if not isinstance(outcome := blocked or fit(state, eq_class, members, nodes), Blocked):
                return outcome
            refusals[frozenset(members)] = outcome
    blocked = refusals[frozenset(members)]
    if len({task.shape for task in eq_class.tasks if task.is_member}) == 1:
        return blocked
    return replace(blocked, cluster_events=frozenset({ANY_CHANGE}), members=tuple(members))


def check_readiness(
    state: State, eq_class: EquivalenceClass, members: list[Task]
) -> Blocked | None:
    """The reasons to wait that no amount of quota or room would remove."""
    app = eq_class.head.app
    if app.queue.pause and is_paused(state, eq_class):
        return Blocked(waits.paused(app.queue.pause))
    if gang := eq_class.gang:
        if gang.started:  # Some members have been admitted, but their gates are not yet lifted.
            return Blocked(waits.short_of_members(gang, members), frozenset({ANY_CHANGE}))
        # Task groups declare what absent members need, so such a gang can be sized without them.
        if len(members) < gang.size and not gang.spec.groups:
            return Blocked(waits.short_of_members(gang, members))
    for task in members:
        if task.not_before > state.now:
            return Blocked(waits.refused(task.refusal), until=task.not_before)
    started = None if gang else eq_class.head.gang
    if started and _awaits_a_placeholder(state, eq_class, started):
        return Blocked(waits.REPLACING, frozenset({started}))
    if state.meters.spends.overdue and not _has_replaced_a_placeholder(state, eq_class):
        return check_spend_is_known(state, eq_class.head, members, gang)
    return None


def fit(
    state: State, eq_class: EquivalenceClass, members: list[Task], nodes: NodeSet = Nodes.ALL
) -> Assignment | Blocked:
    """Check the limits, and then find nodes. Both allow for what is reserved for others."""
    checker, head = FitChecker(state, eq_class, nodes, members=members), eq_class.head
    if head.app.queue.budgeted_levels and (blocked := checker.check_budget(members, eq_class.gang)):
        return blocked
    if eq_class.gang:
        outcome = _fit_gang(state, checker, head, eq_class.gang, members)
    else:
        outcome = _fit_pod(state, eq_class, checker, *members)
    if isinstance(outcome, Blocked):
        if checker.backfill_until and not eq_class.gang:
            outcome = replace(outcome, backfill_until=checker.backfill_until)
        return checker.with_awaited_victims(outcome)
    is_gated = any(task.gated for task in members) and nodes is not Nodes.UNLIMITED
    return narrowed(state, checker, outcome) if is_gated else outcome


def _fit_pod(
    state: State, eq_class: EquivalenceClass, checker: FitChecker, task: Task
) -> Assignment | Blocked:
    if blocked := _check_admission(state, checker, task):
        return blocked
    if not isinstance(found := checker.allocate(task), Blocked):
        return {task: found}
    if not task.gated:
        return found
    # With no node it may start at any time, so its run-time limit earns it no backfill.
    cautious = FitChecker(state, eq_class, checker.nodes)
    blocked = gate_mode.check_without_a_node(state, cautious, task, found)
    if not blocked and _check_admission(state, cautious, task):
        return replace(found, cluster_events=frozenset({ANY_CHANGE}))
    return blocked or {task: allocate(state, task, "")}


def _check_admission(state: State, checker: FitChecker, task: Task) -> Blocked | None:
    """The reasons for a single pod to wait that do not depend on the nodes."""
    reservation = checker.reservation
    if task.charged or (reservation and reservation.within_quota):
        return None
    # Pods have been evicted for a nominated driver, so other drivers cannot take its share.
    is_nominated = reservation and reservation.nominated
    return (
        checker.check_limits(task.app, task.cost, "this pod")
        or (None if is_nominated else check_drivers_share(state, task))
        or gate_mode.check_victims_replacement(state, checker, task)
    )


def is_paused(state: State, eq_class: EquivalenceClass) -> bool:
    """Whether a pause holds the class back.

    The missing members of a running gang ignore a pause, because half a gang would do no work.
    """
    task, gang = eq_class.head, eq_class.head.gang
    if not task.app.queue.pause or task.charged:
        return False
    if not gang or gang.state is not GangState.STARTED or not gang.counts(task.pod):
        return True
    if _has_replaced_a_placeholder(state, eq_class) or _awaits_a_placeholder(state, eq_class, gang):
        return False
    return not gang.incomplete or not gang.started


def _fit_gang(
    state: State, checker: FitChecker, head: Task, gang: Gang, members: list[Task]
) -> Assignment | Blocked:
    cost = total([gang.absent_requests(members), *(least_cost(state, task) for task in members)])
    blocked = checker.check_limits(head.app, cost, "its gang")
    if blocked := blocked or gate_mode.check_victims_replacement(state, checker, head):
        return blocked
    check = partial(checker.check_limits, head.app, who="its gang")
    if blocked := check_gang(state, members, check):
        return blocked
    packing = pack(state, members, checker)
    fitting = len(packing.assignment)
    if len(members) < gang.size:
        return Blocked(
            waits.short_of_members(gang, members), packing.cluster_events, fitting=fitting
        )
    if blocked := packing.blocked:
        wait = waits.with_members_that_fit(blocked.wait, gang, fitting)
        cluster_events = blocked.cluster_events | packing.cluster_events
        return replace(blocked, wait=wait, cluster_events=cluster_events, fitting=fitting)
    return packing.assignment


def _awaits_a_placeholder(state: State, eq_class: EquivalenceClass, gang: Gang) -> bool:
    """Whether the member will replace a placeholder, and so must not take free resources."""
    head = eq_class.head
    if head.pod.placeholder or head.charged or _has_replaced_a_placeholder(state, eq_class):
        return False
    return any(gang.placeholders_for(head))


def _has_replaced_a_placeholder(state: State, eq_class: EquivalenceClass) -> bool:
    reservation = state.reservations.of(eq_class)
    return bool(reservation and reservation.kind is ReservationKind.PLACEHOLDER)
