"""The estimates that were made, beside the real starts."""

from django.db import models

from scheduler.core.api.estimates import Basis
from scheduler.models.base import choices


class StartEstimate(models.Model):
    """The first estimate of a pod that gave a time. Later ones are easier, so they do not count."""

    uid = models.TextField(unique=True)
    queue = models.TextField()
    basis = models.TextField(choices=choices(Basis))
    made = models.DateTimeField()
    expected = models.DateTimeField()
    started = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["made"], name="estimate_by_age"),
            models.Index(fields=["basis", "started"], name="estimate_by_start"),
        ]

    def __str__(self) -> str:
        return f"{self.uid} at {self.expected}"
