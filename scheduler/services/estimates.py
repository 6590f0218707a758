"""What estimates read from the stored history, and their record against real starts."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec
from django.db.models import OuterRef, Subquery

from scheduler.core.api.estimates import Basis
from scheduler.core.estimates.accuracy import Accuracy, score
from scheduler.core.estimates.history import RECENT_PODS, RunTimes, Work
from scheduler.core.estimates.outlook import Outlook
from scheduler.db import values
from scheduler.models import StartEstimate, UsageInterval, units
from scheduler.models.base import split_workload_key, subtree

_ROWS_AT_A_TIME = 1000
_SCORED = 1000  # Accuracy is that of this many of the latest starts on each basis.


def past_run_times() -> RunTimes:
    """The run times of the pods that started last and have ended, from the usage ledger."""
    works: dict[str, Work] = {}
    seconds: dict[str, float] = {}
    columns = "uid", "queue", "user", "requests", "workload", "started", "ended"
    latest = UsageInterval.objects.order_by("-id").values_list(*columns)[:RECENT_PODS]
    # A resize or a change of leader gives a pod several intervals.
    for uid, queue, user, requests, workload_key, started, ended in latest:
        ran = math.inf if ended is None else (ended - started) / 1000
        seconds[uid] = seconds.get(uid, 0) + ran
        namespace, workload = split_workload_key(workload_key)
        amounts = msgspec.json.decode(requests, type=dict[str, int])
        works[uid] = Work(queue, user, amounts, namespace, workload if workload_key else None)
    return RunTimes((works[uid], ran) for uid, ran in seconds.items() if ran < math.inf)


def record(outlook: Outlook, uids: Iterable[str]) -> None:
    """Store the estimates of these pods, except of those that have one already."""
    rows = [
        StartEstimate(
            uid=values.name(uid),
            queue=values.path(outlook.pods[uid].queue),
            basis=outlook.starts[uid].basis,
            made=datetime.fromtimestamp(outlook.as_of, UTC),
            expected=datetime.fromtimestamp(outlook.starts[uid].moment, UTC),
        )
        for uid in uids
    ]
    StartEstimate.objects.bulk_create(rows, ignore_conflicts=True)


def note_real_starts() -> None:
    intervals = UsageInterval.objects.filter(uid=OuterRef("uid")).order_by("started")
    open_rows = StartEstimate.objects.filter(started=None)
    bound = open_rows.annotate(bound_at=Subquery(intervals.values("started")[:1]))
    rows = list(bound.filter(bound_at__isnull=False))
    for row in rows:
        row.started = units.to_datetime(row.bound_at)
    for first in range(0, len(rows), _ROWS_AT_A_TIME):
        # SQLite has one write lock, so short transactions let the scheduler write in between.
        StartEstimate.objects.bulk_update(rows[first : first + _ROWS_AT_A_TIME], ["started"])


def accuracy(queue: str) -> list[Accuracy]:
    """For a queue and those below it. A basis with no real start yet is left out."""
    found = []
    scored = StartEstimate.objects.filter(subtree("queue", queue)).order_by("-started")
    for basis in (Basis.LIMITS, Basis.HISTORY):
        latest = scored.filter(basis=basis, started__isnull=False)[:_SCORED]
        times = [
            (made.timestamp(), expected.timestamp(), started.timestamp())
            for made, expected, started in latest.values_list("made", "expected", "started")
            if started
        ]
        if times:
            found.append(score(basis, times))
    return found
