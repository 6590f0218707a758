"""The ledger's intervals, from which `berthline simulate` builds a trace."""

from datetime import datetime
from typing import Any

import msgspec
from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters
from rest_framework import serializers

from api.rest.fields import TIME_BOUNDS, Amounts, Numbers
from api.rest.serializers import ReadOnlySerializer
from api.views.base import ListView
from scheduler.models import LedgerHorizon, UsageInterval
from scheduler.models.units import to_datetime, to_milliseconds


class LedgerTime(serializers.DateTimeField):
    def to_representation(self, value: Any) -> str:
        return super().to_representation(to_datetime(value))


class LedgerAmounts(Amounts):
    def to_representation(self, value: Any) -> Numbers:
        return super().to_representation(msgspec.json.decode(value))


class IntervalSerializer(ReadOnlySerializer[UsageInterval]):
    workload = serializers.CharField(help_text="`namespace/Kind/name`, or empty.")
    requests = LedgerAmounts(help_text="As charged to its queue.")
    started = LedgerTime()
    ended = LedgerTime(allow_null=True, help_text="Null while the pod runs.")
    submitted = LedgerTime(
        source="as_submitted.at",
        allow_null=True,
        help_text="When the pod was created. If an earlier release stored the interval, this is "
        "null, and the fields after it are empty.",
    )
    namespace = serializers.CharField(source="as_submitted.namespace")
    application = serializers.CharField(source="as_submitted.application")
    group = serializers.CharField(source="as_submitted.group")
    priority = serializers.IntegerField(source="as_submitted.priority")
    runtime_limit = serializers.IntegerField(
        source="as_submitted.runtime_limit", help_text="In seconds. Zero is none."
    )
    gang_name = serializers.CharField(
        source="as_submitted.gang_name", help_text="Tells apart the gangs of one application."
    )
    gang_size = serializers.IntegerField(
        source="as_submitted.gang_size", help_text="Zero if the pod declares no gang."
    )
    node_constraints = serializers.DictField(
        source="as_submitted.node_constraints",
        allow_null=True,
        help_text="`nodeSelector`, `affinity` for nodes and `tolerations`, as in the pod's spec.",
    )

    class Meta:
        model = UsageInterval
        fields = (
            *("uid", "workload", "queue", "user", "requests", "started", "ended"),
            *("submitted", "namespace", "application", "group", "priority", "runtime_limit"),
            *("gang_name", "gang_size", "node_constraints"),
        )


def _ended_after(rows: QuerySet[UsageInterval], _: str, since: datetime) -> QuerySet[UsageInterval]:
    horizon = LedgerHorizon.objects.first()
    if horizon and since < (kept_from := to_datetime(horizon.intervals)):
        problem = f"Intervals are kept only from {kept_from:%Y-%m-%d} on. Give a later time."
        raise serializers.ValidationError({"since": [problem]})
    return rows.filter(Q(ended=None) | Q(ended__gte=to_milliseconds(since)))


def _submitted_before(
    rows: QuerySet[UsageInterval], _: str, until: datetime
) -> QuerySet[UsageInterval]:
    moment = to_milliseconds(until)
    return rows.filter(Q(started__lt=moment) | Q(submitted__at__lt=moment))


class IntervalFilter(filters.FilterSet):
    since = filters.IsoDateTimeFilter(
        method=_ended_after, validators=TIME_BOUNDS, help_text="Those that had not ended by then."
    )
    until = filters.IsoDateTimeFilter(
        method=_submitted_before, validators=TIME_BOUNDS, help_text="Of pods created before then."
    )


class IntervalList(ListView[UsageInterval]):
    """The times for which pods were on nodes. A resize or a new leader begins another interval."""

    queryset = UsageInterval.objects.all()
    serializer_class = IntervalSerializer
    filterset_class = IntervalFilter
