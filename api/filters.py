"""The query parameters that narrow each list."""

from datetime import UTC, datetime

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Model, QuerySet
from django_filters import rest_framework as filters

from scheduler import models
from scheduler.core.quantity import LARGEST
from scheduler.core.rows import CauseKind, GangState, TaskState
from scheduler.models.base import choices, subtree


class Under(filters.CharFilter):
    def __init__(self, column: str = "queue") -> None:
        super().__init__(column, help_text="A queue's path: it, and every queue below it.")
        self.column = column

    def filter(self, qs: QuerySet[Model], value: str) -> QuerySet[Model]:
        return qs.filter(subtree(self.column, value.lower())) if value else qs


class Integer(filters.Filter):
    field_class = forms.IntegerField


class Time(filters.IsoDateTimeFilter):
    def __init__(self, lookup: str) -> None:
        # Near either end of the calendar, an offset leaves a time with no form in UTC.
        earliest, latest = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
        bounds = [MinValueValidator(earliest), MaxValueValidator(latest)]
        super().__init__("at", lookup, validators=bounds)


class Flag(filters.TypedChoiceFilter):
    """Unlike the library's own, this refuses a value that is neither true nor false."""

    def __init__(self) -> None:
        super().__init__(choices=[("true", "true"), ("false", "false")], coerce="true".__eq__)


class QueueFilter(filters.FilterSet):
    under = Under("path")
    dynamic = Flag()
    draining = Flag()
    over_quota = Flag()

    class Meta:
        model = models.Queue
        fields = ("parent",)


class TaskFilter(filters.FilterSet):
    state = filters.MultipleChoiceFilter(choices=choices(TaskState), distinct=False)
    under = Under()
    cause = filters.ChoiceFilter("cause_kind", choices=choices(CauseKind))
    placeholder = Flag()
    gate_mode = Flag()

    class Meta:
        model = models.Task
        fields = (
            *("queue", "namespace", "name", "application", "user", "group", "node"),
            *("cause_queue", "cause_subject", "cause_resource"),
        )


class PredicateFailureFilter(filters.FilterSet):
    under = Under()
    reason = filters.CharFilter("failures__reason")

    class Meta:
        model = models.Task
        fields = ("queue", "namespace", "name", "application")


class FailureCauseFilter(filters.FilterSet):
    under = Under()

    class Meta:
        model = models.PredicateFailure
        fields = ("queue",)


class NodeFilter(filters.FilterSet):
    cordoned = Flag()

    class Meta:
        model = models.Node
        fields = ()


class TrackerFilter(filters.FilterSet):
    class Meta:
        model = models.Usage
        fields = ("queue",)


class ApplicationFilter(filters.FilterSet):
    under = Under()
    running = Flag()
    gang = filters.MultipleChoiceFilter("gang_state", choices=choices(GangState), distinct=False)

    class Meta:
        model = models.Application
        fields = ("queue", "namespace", "name", "user", "group")


class ReservationFilter(filters.FilterSet):
    under = Under()

    class Meta:
        model = models.Reservation
        fields = ("queue", "namespace", "application", "kind")


class HistoryFilter(filters.FilterSet):
    under = Under()
    since = Time("gte")
    until = Time("lt")


class EvictionFilter(HistoryFilter):
    victim = filters.CharFilter("victim_uid", help_text="A pod's UID.")
    asker = filters.CharFilter("asker_uid", help_text="A pod's UID.")

    class Meta:
        model = models.Eviction
        fields = ("queue", "asker_queue", "rule", "node")


class EventFilter(HistoryFilter):
    after = Integer("id", "gt", min_value=0, max_value=LARGEST, help_text="The last id seen.")

    class Meta:
        model = models.Event
        fields = ("queue", "kind", "subject", "change")
