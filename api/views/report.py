"""The usage report, as JSON and as CSV."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from api.lookups import unknown_names
from api.rest import spreadsheets
from api.rest.converters import queue_path
from api.rest.fields import TIME_BOUNDS
from api.views.base import View
from scheduler.accounting.report import GROUPINGS, Line, UsageReport, usage_report
from scheduler.core.api.resources import flavor_in, in_order
from scheduler.services import capacity


class ReportQuery(serializers.Serializer[None]):
    since = serializers.DateTimeField(
        required=False, validators=TIME_BOUNDS, help_text="The start of `until`'s month if unset."
    )
    until = serializers.DateTimeField(
        default=timezone.now, validators=TIME_BOUNDS, help_text="Exclusive. Now if unset."
    )
    by = serializers.ChoiceField(
        [*GROUPINGS, "user,queue"],
        default="queue",
        error_messages={
            "invalid_choice": "Give queue, user, workload, queue,user or queue,workload."
        },
    )
    under = serializers.CharField(
        required=False, help_text="A queue's path: it, and every queue below it."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        last = attrs["until"] - timedelta(microseconds=1)
        month = last.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        if attrs.setdefault("since", month) >= attrs["until"]:
            raise serializers.ValidationError({"since": "Give a time before `until`."})
        return attrs


class LineSerializer(serializers.Serializer[Line]):
    key = serializers.CharField(help_text="The names that `by` asks for, with a comma between.")
    queue = serializers.CharField(source="names.queue", required=False)
    user = serializers.CharField(source="names.user", required=False)
    workload = serializers.CharField(
        source="names.workload", required=False, help_text="`namespace/Kind/name`, or empty."
    )
    seconds = serializers.DictField(
        child=serializers.FloatField(),
        help_text="Core-seconds, byte-seconds or item-seconds. `resource@flavor` is the part of "
        "`resource` that was on that flavor.",
    )
    gpu_hours = serializers.FloatField(
        source="hours.gpu", help_text="Summed over all accelerators. A slice or share counts as 1."
    )
    core_hours = serializers.FloatField(source="hours.core")
    gib_hours = serializers.FloatField(source="hours.gib")


class ReportSerializer(serializers.Serializer[UsageReport]):
    since = serializers.DateTimeField()
    until = serializers.DateTimeField()
    exact = serializers.BooleanField(help_text="False if retention or a gap left any usage out.")
    caveats = serializers.ListField(child=serializers.CharField(), help_text="What is missing.")
    results = LineSerializer(source="lines", many=True)
    next = serializers.URLField(allow_null=True, help_text="Null: a report is one page.")


class CsvRenderer(BaseRenderer):
    media_type = "text/csv"
    format = "csv"

    def render(self, data: UsageReport, *args: object, **kwargs: object) -> str:
        return spreadsheets.to_csv(_csv_rows(data))


class Report(View):
    renderer_classes = (JSONRenderer, CsvRenderer)

    def repeatable_by_parameter(self) -> dict[str, bool]:
        return dict.fromkeys(ReportQuery().fields, False)

    @extend_schema(
        parameters=[ReportQuery],
        responses={(200, "application/json"): ReportSerializer, (200, "text/csv"): str},
    )
    def get(self, request: Request) -> Response:
        """What pods requested, times the seconds for which they were on a node."""
        query = ReportQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        by, under = asked["by"].split(","), queue_path(asked.get("under", ""))
        visible, devices = self.scope.filter_visible, capacity.device_resources()
        report = usage_report(asked["since"], asked["until"], by, visible, under, devices)
        if not report.lines and (unknown := unknown_names.in_report(under, self.scope)):
            raise serializers.ValidationError({"under": [unknown]})
        if not isinstance(request.accepted_renderer, CsvRenderer):
            return Response(ReportSerializer(report).data)
        name = f"usage-{report.since:%Y-%m-%d}-{report.until:%Y-%m-%d}.csv"
        return Response(report, headers={"Content-Disposition": f'attachment; filename="{name}"'})

    def handle_exception(self, exc: Exception) -> Response:
        self.request.accepted_renderer = JSONRenderer()
        self.request.accepted_media_type = JSONRenderer.media_type
        return super().handle_exception(exc)


def _csv_rows(report: UsageReport) -> Iterator[list[str]]:
    # Flavors come last, so that the columns before them can be added up without counting twice.
    resources = sorted(in_order(report.total.seconds), key=lambda name: bool(flavor_in(name)))
    seconds = [f"{resource}_seconds" for resource in resources]
    yield [*report.by, "gpu_hours", "core_hours", "gib_hours", *seconds, "caveats"]
    lines = report.lines
    if report.caveats and not lines:
        # Emit an empty row for the caveats column, or expired data would look like zero usage.
        lines = [Line(dict.fromkeys(report.by, ""), {})]
    for line in lines:
        hours = line.hours
        yield [
            *line.names.values(),
            *(f"{amount:.6f}" for amount in (hours.gpu, hours.core, hours.gib)),
            *(f"{line.seconds.get(resource, 0):.3f}" for resource in resources),
            " ".join(report.caveats),
        ]
