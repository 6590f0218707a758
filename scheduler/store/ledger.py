"""Writes the usage ledger.

Each term writes its own intervals. It first ends those of earlier terms at their last heartbeat,
and a new interval never starts before the pod's previous one has ended. So a pod that outlives a
leader is counted with no gap and no overlap, and a pod that vanished is not counted further.
"""

from collections.abc import Sequence

from django.db import connection
from django.db.models import Exists, OuterRef
from django.db.models.functions import Greatest

from scheduler.core.api.rows import TaskState
from scheduler.db import bulk
from scheduler.db.values import milliseconds
from scheduler.models import Task, UsageInterval
from scheduler.models.ledger import Submitted
from scheduler.store import records
from scheduler.store.intervals import Interval

_WRITE = """
WITH given ({columns}) AS ({rows}),
joined_up AS (
    SELECT *, {greatest}(
        started,
        coalesce(lag(ended) OVER (PARTITION BY uid ORDER BY serial), 0),
        coalesce((SELECT max(ended) FROM {table} WHERE uid = given.uid), 0)
    ) AS begins
    FROM given
)
INSERT INTO {table}
    (epoch, serial, uid, queue, "user", workload, requests, submitted, started, ended)
SELECT epoch, serial, uid, queue, "user", workload, requests, submitted, begins,
    CASE WHEN ended < begins THEN begins ELSE ended END
FROM joined_up WHERE true
ON CONFLICT (epoch, serial) DO UPDATE SET ended = excluded.ended WHERE {table}.ended IS NULL
"""


def write(intervals: Sequence[Interval], epoch: int) -> None:
    """Store intervals. One never changes once it has ended, so writing it twice is harmless."""
    greatest = "max" if connection.vendor == "sqlite" else "greatest"
    rows = [records.interval(interval, epoch) for interval in intervals]
    bulk.execute(_WRITE, UsageInterval, rows, greatest=greatest)


def end_earlier_terms(last_led: float, epoch: int) -> None:
    # The last leader may have stored a task's start or end without the matching interval, so the
    # ledger is first brought in line with the tasks.
    running = UsageInterval.objects.filter(rolled_up=False, ended=None)
    finished = Task.objects.filter(state=TaskState.FINISHED, uid__in=running.values("uid"))
    for uid, since in finished.values_list("uid", "since"):
        running.filter(uid=uid).update(ended=Greatest("started", milliseconds(since.timestamp())))
    recorded = Exists(UsageInterval.objects.filter(uid=OuterRef("uid")))
    unrecorded = Task.objects.filter(~recorded, state=TaskState.BOUND)
    write(
        [
            # A negative serial cannot collide with those that this term assigns.
            Interval(
                -task.pk,
                task.uid,
                task.queue,
                task.user,
                task.requests,
                task.since.timestamp(),
                namespace=task.namespace,
                workload=task.workload,
                submitted=Submitted(
                    at=milliseconds(task.created.timestamp()),
                    namespace=task.namespace,
                    application=task.application,
                    group=task.group,
                    priority=task.priority,
                    runtime_limit=task.runtime_limit or 0,
                ),
            )
            for task in unrecorded.iterator()
        ],
        epoch,
    )
    running.update(ended=Greatest("started", milliseconds(last_led)))
