"""Periodic jobs that keep the database bounded. Each is safe to run twice, even at once."""

from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import attrgetter

from celery import shared_task
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.db.models import Min, Model, Q, QuerySet
from django.utils import timezone

from scheduler.core.rows import TaskState
from scheduler.models import Event, Eviction, Task, UsageSample
from scheduler.models.history import Resolution
from scheduler.series import means

# Samples of each resolution become the next one's at this age.
ROLL_UPS = (
    (Resolution.FINE, Resolution.MEDIUM, timedelta(hours=1)),
    (Resolution.MEDIUM, Resolution.COARSE, timedelta(days=2)),
)
# Short transactions let the scheduler's writer in between, for SQLite has one write lock.
DELETE_ROWS = 5000


@shared_task
def roll_up_samples() -> None:
    now = timezone.now()
    for fine, coarse, age in ROLL_UPS:
        ripe = UsageSample.objects.filter(resolution=fine, at__lt=_floor(now - age, coarse))
        while oldest := ripe.aggregate(at=Min("at"))["at"]:
            _roll_up(ripe, _floor(oldest, coarse), coarse)


@shared_task
def enforce_retention() -> None:
    _trim(Task.objects.filter(state=TaskState.FINISHED), "since", *settings.RETENTION["TASK"])
    _trim(Event.objects.all(), "at", *settings.RETENTION["EVENT"])
    _trim(Eviction.objects.all(), "at", *settings.RETENTION["EVICTION"])
    _trim(UsageSample.objects.all(), "at", *settings.RETENTION["SAMPLE"])
    call_command("clearsessions")


def _floor(at: datetime, resolution: Resolution) -> datetime:
    return datetime.fromtimestamp(at.timestamp() // resolution * resolution, UTC)


def _roll_up(samples: QuerySet[UsageSample], at: datetime, resolution: Resolution) -> None:
    period = samples.filter(at__gte=at, at__lt=at + timedelta(seconds=resolution))
    start = int(at.timestamp())
    rolled = [
        UsageSample(
            queue=queue,
            at=at,
            resolution=resolution,
            allocated=mean.allocated,
            pending=mean.pending,
        )
        for queue, own in groupby(period.order_by("queue", "at"), attrgetter("queue"))
        for mean in means(list(own), start, start + resolution, resolution)
        if mean.allocated or mean.pending
    ]
    # A twin of this job read all of the period or none of it, so it has the same means or none.
    with transaction.atomic():
        UsageSample.objects.bulk_create(rolled, ignore_conflicts=True)
        period.delete()


def _trim(rows: QuerySet[Model], time: str, days: int, most: int) -> None:
    """Delete what is older than `days`, and then all but the newest `most`."""
    doomed = Q((f"{time}__lt", timezone.now() - timedelta(days=days)))
    for at, pk in rows.order_by(f"-{time}", "-pk").values_list(time, "pk")[most : most + 1]:
        doomed |= Q((f"{time}__lt", at)) | Q((time, at), pk__lte=pk)
    some = rows.filter(doomed).values("pk")[:DELETE_ROWS]
    while rows.filter(pk__in=some).delete()[0]:
        pass
