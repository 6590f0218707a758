"""What a queue's row says about the recent use that fair share orders by."""

import heapq

from scheduler.core.api.fair_share import FairShareRow, RecentUse, remembered_share
from scheduler.core.state.queue import Queue
from scheduler.core.state.state import State

# The row is written whenever a pod of the queue starts or ends, so it must stay small.
_MAX_USERS = 50


def fair_share_row(state: State, queue: Queue) -> FairShareRow | None:
    if not (queue.half_life_among_siblings or queue.policy.half_life_of_users):
        return None
    recent_uses, now = state.meters.recent_uses, state.meters.now
    basis = {**state.node_cache.nodes.capacity, **queue.share_basis}

    def share(entry: tuple[str, RecentUse]) -> float:
        use = entry[1].as_of(now)
        return remembered_share(use.average, use.using, basis).value

    return FairShareRow(
        queue.share_basis,
        recent_uses.of_queue(queue, now) if queue.half_life_among_siblings else None,
        dict(heapq.nlargest(_MAX_USERS, recent_uses.users_of(queue).items(), key=share)),
    )
