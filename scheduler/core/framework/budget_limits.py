"""Holds the new pods that ask for a resource of which a budget over them is spent."""

from collections.abc import Iterator

from scheduler.core.api.resources import Resources, flavor_in, in_order, plain, total
from scheduler.core.api.rows import GangState
from scheduler.core.nodes.cluster_events import ClusterEvent
from scheduler.core.state import waits
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.queue import Queue
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.state import State
from scheduler.core.state.task import Gang, Task


def check_budget(task: Task, cost: Resources) -> Blocked | None:
    """When the budget changes, `policies/spending.py` requeues the whole subtree."""
    for queue, resource in spent_budgets(task):
        if resource in cost:
            return Blocked(waits.over_budget(queue, resource), _events_that_exempt(task))
    return None


def check_members_budget(head: Task, members: list[Task], gang: Gang | None) -> Blocked | None:
    if not any(spent_budgets(head)):
        return None
    return check_budget(head, _cost_of(members, gang))


def check_spend_is_known(
    state: State, head: Task, members: list[Task], gang: Gang | None
) -> Blocked | None:
    """Hold what a budget could hold, while the ledger is late with what that budget has spent."""
    for queue in head.app.queue.budgeted_levels:
        if queue in state.meters.spends.overdue and (budget := queue.spec.budget):
            asks = not _cost_of(members, gang).keys().isdisjoint(map(plain, budget.hours))
            if asks and not _is_exempt(head):
                return Blocked(waits.for_the_ledger(queue), _events_that_exempt(head))
    return None


def spent_flavors(task: Task) -> set[str]:
    """The flavors whose nodes a budget closes to the task."""
    spent = (name for _, name in spent_budgets(task) if plain(name) in task.cost)
    return set(filter(None, map(flavor_in, spent)))


def spent_budgets(task: Task) -> Iterator[tuple[Queue, str]]:
    """Each level and resource that is closed to the task, from its leaf upwards."""
    for queue in task.app.queue.budgeted_levels:
        if queue.used_up and not _is_exempt(task):
            yield from ((queue, resource) for resource in in_order(queue.used_up))


def _cost_of(members: list[Task], gang: Gang | None) -> Resources:
    absent = gang.absent_requests(members) if gang else {}
    return total([absent, *(task.cost for task in members)])


def _events_that_exempt(task: Task) -> frozenset[ClusterEvent]:
    """A spare member of a running gang becomes exempt when another member ends."""
    return frozenset([ANY_CHANGE] if task.gang and task.gang.started else [])


def _is_exempt(task: Task) -> bool:
    """A node needs its DaemonSet pods, and part of a gang would spend without doing any work."""
    if task.charged or task.pod.daemon:
        return True
    gang = task.gang
    if not gang or gang.state is not GangState.STARTED or not task.is_member:
        return False
    return bool(gang.started) and (gang.incomplete or any(gang.placeholders_for(task)))
