"""The usage ledger. Times are Unix milliseconds, so that either database adds them up exactly."""

from functools import cached_property

import msgspec
from django.db import models
from msgspec import Struct

from scheduler.models.control import ONLY


class Submitted(Struct, frozen=True, omit_defaults=True, gc=False):
    """When and how a pod was submitted. It is stored as JSON, so never rename a field."""

    at: int | None = None
    namespace: str = ""
    application: str = ""
    group: str = ""
    priority: int = 0
    runtime_limit: int = 0  # In seconds. Zero is none.
    gang_name: str = ""
    gang_size: int = 0  # Zero is no gang.
    # Its node selector, required node affinity and tolerations, as fields of a pod's spec.
    node_constraints: dict[str, object] | None = None


class UsageRecord(models.Model):
    """One pod's requests, and the queue and user that they are charged to."""

    queue = models.TextField()
    user = models.TextField(blank=True)
    # The JSON is stored as text so that queries can group by it. Amounts are multiplied by time in
    # Python, where they cannot overflow.
    requests = models.TextField()

    class Meta:
        abstract = True


class UsageInterval(UsageRecord):
    """A time in which a pod ran with the same requests. One pod's intervals never overlap."""

    epoch = models.BigIntegerField()
    serial = models.BigIntegerField()
    uid = models.TextField()
    started = models.BigIntegerField()
    ended = models.BigIntegerField(null=True)  # While null, it lasts until the leader's heartbeat.
    rolled_up = models.BooleanField(db_default=False)
    # A `workload_key`, or empty. The daily totals leave it out, or they would need a row a Job.
    workload = models.TextField(blank=True, db_default="")
    # A `Submitted`, or null if an earlier release wrote the row. A column for each of its fields
    # would make the ledger's writes half as slow again.
    submitted = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["epoch", "serial"], name="interval_once")]
        indexes = [
            models.Index(fields=["uid"], name="interval_by_pod"),
            models.Index(
                fields=["id"], condition=models.Q(rolled_up=False), name="interval_not_rolled_up"
            ),
            models.Index(
                fields=["ended", "id", "started"],
                condition=models.Q(rolled_up=True),
                name="interval_rolled_up",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.uid} from {self.started}"

    @cached_property
    def as_submitted(self) -> Submitted:
        return msgspec.convert(self.submitted or {}, Submitted)


class UsageTotal(UsageRecord):
    """The total time for which pods with the same requests ran on one day (UTC)."""

    day = models.BigIntegerField()  # The start of the day.
    # A hash of queue, user and requests, which may be too long to index.
    digest = models.TextField()
    milliseconds = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "digest"], name="total_once")]

    def __str__(self) -> str:
        return f"{self.queue} on the day from {self.day}"


class LedgerHorizon(models.Model):
    """How far retention has trimmed the ledger. Roll-up jobs lock this row to run one at a time."""

    id = models.SmallIntegerField(primary_key=True, default=ONLY)
    intervals = models.BigIntegerField(default=0)  # Every interval that ends after this is kept.
    totals = models.BigIntegerField(default=0)  # Every day from this one on is kept.

    def __str__(self) -> str:
        return f"Intervals since {self.intervals}, totals since {self.totals}"
