"""The shares by which `fairshare.halflife` orders sibling queues, and the users of a fair leaf."""

from scheduler.core.api.fair_share import is_under_guarantee, remembered_share
from scheduler.core.api.resources import Resources
from scheduler.core.api.rows import CauseKind
from scheduler.core.state.queue import Queue
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def queue_share(state: State, queue: Queue, task: Task) -> tuple[bool, float]:
    """The sort key of a queue whose next pod is `task`. Past use never outweighs a guarantee."""
    past = state.meters.recent_uses.of_queue(queue, state.meters.now).average
    levels = task.app.queue.path_to_root
    below = levels[: levels.index(queue) + 1]
    is_owed = any(
        is_under_guarantee(each.quota.guaranteed, each.all_held, task.cost) for each in below
    )
    return not is_owed, remembered_share(past, queue.usage.used, _basis(state, queue)).value


def user_rank(state: State, task: Task, held: Resources) -> tuple[float, float]:
    """The sort key of a user who has `held` in a fair leaf, and whose next pod is `task`."""
    leaf, priority = task.app.queue, -task.pod.priority
    past = state.meters.recent_uses.of_user(leaf, task.app.user, state.meters.now).average
    share = remembered_share(past, held, _basis(state, leaf)).value
    return (priority, share) if leaf.policy.by_priority else (share, priority)


def held_by_its_user(state: State, task: Task) -> Resources:
    tracker = state.quota_tracker.trackers.get((CauseKind.USER, task.app.user))
    usage = tracker.levels.get(task.app.queue.path) if tracker else None
    return usage.used if usage else {}


def _basis(state: State, queue: Queue) -> Resources:
    return {**state.node_cache.nodes.capacity, **queue.share_basis}
