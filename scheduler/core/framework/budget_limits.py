"""Holds the new pods that ask for a resource of which a budget over them is spent."""

from collections.abc import Iterator

from scheduler.core.api.resources import Resources, flavor_in, in_order, plain, total
from scheduler.core.api.rows import GangState
from scheduler.core.state import waits
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.queue import Queue
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.task import Gang, Task


def check_budget(task: Task, cost: Resources) -> Blocked | None:
    """When the budget changes, `policies/spending.py` requeues the whole subtree."""
    for queue, resource in spent_budgets(task):
        if resource in cost:
            # A spare member of a running gang becomes exempt when another member ends.
            cluster_events = [ANY_CHANGE] if task.gang and task.gang.started else []
            return Blocked(waits.over_budget(queue, resource), frozenset(cluster_events))
    return None


def check_members_budget(head: Task, members: list[Task], gang: Gang | None) -> Blocked | None:
    if not any(spent_budgets(head)):
        return None
    absent = gang.absent_requests(members) if gang else {}
    return check_budget(head, total([absent, *(task.cost for task in members)]))


def spent_flavors(task: Task) -> set[str]:
    """The flavors whose nodes a budget closes to the task."""
    spent = (name for _, name in spent_budgets(task) if plain(name) in task.cost)
    return set(filter(None, map(flavor_in, spent)))


def spent_budgets(task: Task) -> Iterator[tuple[Queue, str]]:
    """Each level and resource that is closed to the task, from its leaf upwards."""
    for queue in task.app.queue.budgeted_levels:
        if queue.used_up and not _is_exempt(task):
            yield from ((queue, resource) for resource in in_order(queue.used_up))


def _is_exempt(task: Task) -> bool:
    """A node needs its DaemonSet pods, and part of a gang would spend without doing any work."""
    if task.charged or task.pod.daemon:
        return True
    gang = task.gang
    if not gang or gang.state is not GangState.STARTED or not task.is_member:
        return False
    return bool(gang.started) and (gang.incomplete or any(gang.placeholders_for(task)))
