"""When a pod that is within its limits keeps its gate.

A single pod is admitted even if no node fits, so that autoscalers see it. But its own scheduler
knows nothing of guarantees, gangs or our reservations, so some pods must stay hidden from it.
"""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from scheduler.core.api.objects.selectors import EVERYTHING
from scheduler.core.api.rows import ReservationKind, TaskState
from scheduler.core.framework import domains, maintenance
from scheduler.core.framework.budget_limits import check_budget
from scheduler.core.framework.fit_checker import FitChecker, reserved_for
from scheduler.core.nodes.columns import Mask
from scheduler.core.state import pricing, waits
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def check_victims_replacement(state: State, checker: FitChecker, task: Task) -> Blocked | None:
    """Hold the pods of a victim's application, or their scheduler would refill the freed room.

    They are held until the preemptor is bound, even if our filters find no node for them. The
    victim had one, so their scheduler may see room where we see none.
    """
    if not task.gate_mode:
        return None
    until_bound = filter(None, state.expected_binds.protected.values())
    for other in chain(state.reservations.values(), dict.fromkeys(until_bound)):
        preempts = other.kind is ReservationKind.PREEMPTION and other is not checker.reservation
        if (
            preempts
            and other.requests_by_node
            and any(t.app.key == task.app.key for t in other.awaits)
        ):
            blocked = reserved_for(other.first.pod, "the room that its application frees")
            return replace(blocked, needs_resources=False)
    return None


def check_without_a_node(
    state: State, checker: FitChecker, task: Task, no_node: Blocked
) -> Blocked | None:
    """Why a gated pod that has found no node keeps its gate, or None to admit it."""
    if no_node.wait.state is not TaskState.UNSCHEDULABLE:
        return no_node
    kept = replace(no_node, cluster_events=frozenset({ANY_CHANGE}))
    if task.completes_a_gang or (checker.reservation and checker.reservation.nominated):
        return kept
    if task.gang and task.pod.topology.required:
        levels = domains.levels_of(state, task)
        # The first member to start chooses its gang's domain, and that takes a node.
        if levels and not domains.pinned_domain(state, task, levels):
            return kept
    if task.shape.devices:
        # It is charged for the devices that it will likely get, which may be more than its cost.
        likely = pricing.plain_cost(state, task.pod, as_admitted=True)
        blocked = check_budget(task, likely) or checker.check_limits(task.app, likely, "this pod")
        if blocked:
            return replace(blocked, cluster_events=frozenset({ANY_CHANGE}))
    windows = maintenance.windows_in_the_way(state, task)
    usable = state.node_cache.fit(task.shape).feasible_ignoring_pods()
    closes_all = any(window.selector == EVERYTHING for window in windows)
    if windows and usable.any():
        closes_all = not (usable & ~maintenance.closed_nodes(state, task, state.now)).any()
    if closes_all:
        return kept  # Its node affinity would be narrowed, for good, to no node that it could use.
    # If our filters allow no node, its scheduler may still ignore whatever they refuse it for.
    wants = task.pod.constraints
    selected = state.node_cache.nodes.selected(wants.node_selector, wants.node_affinity)
    if at_risk := _at_risk(state, task, usable if usable.any() else selected):
        why = f"would preempt pods that run within {at_risk}"
    elif holder := next(
        (t for t, n in _promised_room(state, checker) if _is_in(state, usable, n)), None
    ):
        why = f"could give it room that is reserved for {holder.pod.full_name}"
    elif state.queues.overlay.windows and (usable & maintenance.closing_nodes(state, task)).any():
        why = "could bind it too late to end before a maintenance window"
    else:
        return None
    note = f"it keeps its gate until it fits, because {task.pod.scheduler_name} {why}"
    return replace(kept, wait=waits.no_node(no_node.wait.reasons, note))


def _at_risk(state: State, task: Task, usable: Mask) -> str:
    """A guarantee or fair share whose pods the task's own scheduler could preempt for it.

    We would then evict the task to restore that, and its replacement would do the same.
    """
    if not task.pod.may_preempt:
        return ""
    for (leaf, priority), running in state.pods.started.items():
        if priority >= task.pod.priority:
            continue
        for queue in leaf.path_not_shared_with(task.app.queue):
            guaranteed = {resource for resource, floor in queue.quota.guaranteed.items() if floor}
            if guaranteed and any(
                not guaranteed.isdisjoint(each.cost) and _is_in(state, usable, each.node)
                for each in running
            ):
                return f"the guarantee of {queue.path}"
            if queue in leaf.sharing_levels and any(_is_in(state, usable, t.node) for t in running):
                return f"the fair share of {queue.path}"
    return ""


def _promised_room(state: State, checker: FitChecker) -> Iterator[tuple[Task, str]]:
    """The nodes that are reserved, or that an admitted gang or preemptor is about to get."""
    for other in state.reservations.values():
        if other.requests_by_node and checker.respects(other):
            yield from ((other.first, node) for node in other.requests_by_node)
    yield from ((each, each.node) for each in state.expected_binds.protected)


def _is_in(state: State, nodes: Mask, name: str) -> bool:
    slot = state.node_cache.nodes.slots.get(name)
    return slot is not None and bool(nodes[slot])
