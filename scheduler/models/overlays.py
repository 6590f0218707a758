"""Grants and pauses. One that has ended stays, as history, until its retention ends."""

from typing import Self, TypeVar

from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone

Row = TypeVar("Row", bound=models.Model)


class AuditedRecord(models.Model):
    """Who made something and why, and who ended it."""

    author = models.TextField()
    reason = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True, help_text="When somebody ended it, if anybody has.")
    ended_by = models.TextField(blank=True)
    ended_reason = models.TextField(blank=True)

    class Meta:
        abstract = True


class OverlayRecord(AuditedRecord):
    """A grant or a pause. It applies to a queue's path, whichever revision is in force."""

    queue = models.TextField(db_index=True)

    class Meta:
        abstract = True


class ExpiringQuerySet(models.QuerySet[Row]):
    """For audited records that end by themselves at their `until`."""

    def in_force(self) -> Self:
        return self.filter(ended=None, until__gt=timezone.now())

    def inactive(self) -> Self:
        """Latest first, each with its `end`: when it ran out, or when somebody ended it."""
        over = self.exclude(ended=None, until__gt=timezone.now())
        return over.annotate(end=Coalesce("ended", "until")).order_by("-end")


class GrantQuerySet(ExpiringQuerySet["Grant"]):
    pass


class Grant(OverlayRecord):
    resources = models.JSONField()
    until = models.DateTimeField(db_index=True)

    objects = GrantQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Grant {self.pk} to {self.queue}"


class PauseQuerySet(models.QuerySet["Pause"]):
    def in_force(self) -> "PauseQuerySet":
        return self.filter(ended=None)

    def inactive(self) -> "PauseQuerySet":
        return self.exclude(ended=None).annotate(end=models.F("ended")).order_by("-end")


class Pause(OverlayRecord):
    from_above = models.BooleanField(
        default=False,
        help_text="True if an administrator or an ancestor queue's lead set the pause. "
        "The queue's own leads cannot end it.",
    )

    objects = PauseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["queue"], condition=models.Q(ended=None), name="one_pause_in_force"
            )
        ]

    def __str__(self) -> str:
        return f"Pause of {self.queue}"
