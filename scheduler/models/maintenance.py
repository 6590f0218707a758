"""Maintenance windows. One that has ended stays, as history, until its retention ends."""

from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from django.db import models
from django.utils import timezone

from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.properties import parse_duration
from scheduler.core.api.selector_syntax import parse_selector
from scheduler.models.overlays import AuditedRecord, ExpiringQuerySet

DEFAULT_LEAD = "24h"

# The leader reads every window again at each poll.
_parse_selector = lru_cache(maxsize=256)(parse_selector)


class Phase(StrEnum):
    PLANNED = "planned"  # Its nodes refuse only pods whose run-time limit reaches into it.
    LEAD = "lead"  # They also refuse pods that have no run-time limit.
    ACTIVE = "active"  # They refuse every pod.
    ENDED = "ended"


class MaintenanceWindowQuerySet(ExpiringQuerySet["MaintenanceWindow"]):
    def active(self) -> "MaintenanceWindowQuerySet":
        return self.in_force().filter(since__lte=timezone.now())

    def soonest_first(self) -> "MaintenanceWindowQuerySet":
        return self.order_by("since", "id")


class MaintenanceWindow(AuditedRecord):
    """A time for which some nodes take no pod. It is in force from its creation to its end."""

    selector = models.TextField(help_text="A label selector for nodes, as kubectl takes it.")
    since = models.DateTimeField()
    until = models.DateTimeField(db_index=True)
    lead = models.TextField(
        default=DEFAULT_LEAD, help_text="How long before it pods with no limit are kept off."
    )

    objects = MaintenanceWindowQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Maintenance of {self.selector}"

    @property
    def node_selector(self) -> Selector:
        return _parse_selector(self.selector)

    @property
    def lead_seconds(self) -> float:
        return parse_duration(self.lead)

    @property
    def lead_since(self) -> datetime:
        return self.since - timedelta(seconds=self.lead_seconds)

    @property
    def phase(self) -> Phase:
        now = timezone.now()
        if self.ended or self.until <= now:
            return Phase.ENDED
        if self.since <= now:
            return Phase.ACTIVE
        return Phase.LEAD if self.lead_since <= now else Phase.PLANNED
