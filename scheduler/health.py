"""Whether scheduling goes on, and what is wrong."""

from contextlib import closing
from datetime import timedelta

import redis
from django.conf import settings
from django.db import Error as DatabaseError
from django.utils import timezone
from msgspec import Struct
from redis.backoff import NoBackoff
from redis.retry import Retry

from scheduler.models import Leader, QueueFile

STALE_AFTER = timedelta(seconds=15)
REDIS_TIMEOUT = 0.5
DATABASE_PROBLEM = "The database is unreachable."


class Health(Struct, frozen=True):
    scheduling: bool
    drift: int
    revision: int | None  # In force. None until a scheduler has run.
    problems: tuple[str, ...]
    shadow: bool = False
    quoted: tuple[str, ...] = ()  # Those of the problems that may name pods, queues or users.


def check() -> Health:
    problems = [problem] if (problem := redis_problem()) else []
    try:
        leader = Leader.objects.first() or Leader()
        refusals = list(QueueFile.objects.exclude(problem="").values_list("problem", flat=True))
    except DatabaseError:
        return Health(False, 0, None, (DATABASE_PROBLEM, *problems))
    idle = _why_idle(leader)
    listed = (*([idle] if idle else leader.problems), *problems, *refusals)
    quoted = (*([] if idle else leader.problems), *refusals)
    return Health(not idle, leader.drift, leader.revision, listed, leader.shadow is True, quoted)


def why_idle() -> str | None:
    """Why nothing is being scheduled, if that is so."""
    return _why_idle(Leader.objects.first() or Leader())


def redis_problem() -> str | None:
    if not settings.REDIS_URL:
        return None
    client = redis.Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=REDIS_TIMEOUT,
        socket_connect_timeout=REDIS_TIMEOUT,
        retry=Retry(NoBackoff(), 0),
    )
    try:
        with closing(client):
            client.ping()
    except redis.RedisError:
        return "Redis is unreachable, so live updates and periodic jobs have stopped."
    return None


def _why_idle(leader: Leader) -> str | None:
    if leader.heartbeat is None:
        return "No scheduler has synced with the cluster yet."
    if not leader.active:
        return "No scheduler is leading."
    if timezone.now() - leader.heartbeat > STALE_AFTER:
        return f"The scheduler has been silent since {leader.heartbeat:%Y-%m-%d %H:%M:%S} UTC."
    return None
