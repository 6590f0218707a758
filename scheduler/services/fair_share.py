"""The shares by which `fairshare.halflife` now orders queues and users."""

import msgspec
from django.utils import timezone

from scheduler.core.api.fair_share import FairShareRow, RecentUse, Share, remembered_share
from scheduler.core.api.resources import Resources
from scheduler.models import Queue


def share_of(queue: Queue, cluster: Resources) -> Share | None:
    """None unless the queue's parent has a half-life."""
    row = _stored(queue)
    return _share(row.own, queue.allocated, {**cluster, **row.basis}) if row and row.own else None


def shares_of_users(queue: Queue, cluster: Resources) -> dict[str, Share]:
    if not (row := _stored(queue)):
        return {}
    basis = {**cluster, **row.basis}
    return {user: _share(use, use.using, basis) for user, use in row.users.items()}


def _stored(queue: Queue) -> FairShareRow | None:
    return msgspec.convert(queue.fair_share, FairShareRow | None)


def _share(use: RecentUse, present: Resources, basis: Resources) -> Share:
    return remembered_share(use.as_of(timezone.now().timestamp()).average, present, basis)
