"""Workloads: the Jobs, Deployments and other top controllers of pods."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from api.rest.filters import WorkloadFilter
from api.rest.serializers import ApplicationSerializer
from api.views.base import View
from api.views.filtered import GroupedList
from scheduler.core.api.objects.workloads import Workload
from scheduler.models import Task
from scheduler.services import workloads
from scheduler.services.workloads import WorkloadSummary


class WorkloadSummarySerializer(serializers.Serializer[WorkloadSummary]):
    namespace = serializers.CharField()
    kind = serializers.CharField(source="workload.kind")
    name = serializers.CharField(source="workload.name")
    queue = serializers.CharField(help_text="Of several, the first in alphabetical order.")
    user = serializers.CharField(help_text="Of several, the first in alphabetical order.")
    created = serializers.DateTimeField(help_text="When the oldest pod counted was created.")
    gated = serializers.IntegerField(help_text="Pods that another controller's gate holds.")
    waiting = serializers.IntegerField(help_text="Other pods that have no node.")
    running = serializers.IntegerField(help_text="Pods that have a node.")


class WholeWorkloadSerializer(WorkloadSummarySerializer):
    finished = serializers.IntegerField(help_text="Finished pods that are still kept.")
    applications = serializers.SerializerMethodField(help_text="With their gangs.")

    @extend_schema_field(ApplicationSerializer(many=True))
    def get_applications(self, summary: WorkloadSummary) -> object:
        scope = self.context["scope"]
        pods = scope.tasks().of_workload(summary.namespace, summary.workload)
        applications = scope.filter_visible(workloads.applications_of(pods))
        return ApplicationSerializer(applications, many=True).data


class WorkloadList(GroupedList):
    """The workloads that have unfinished pods."""

    serializer_class = WorkloadSummarySerializer
    group_class = WorkloadSummary
    filterset_class = WorkloadFilter
    ordering = "key"

    def get_queryset(self) -> QuerySet[Task]:
        if getattr(self, "swagger_fake_view", False):
            return Task.objects.in_a_workload()
        return self.scope.tasks().unfinished().in_a_workload()

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any, Any]:
        return workloads.grouped(super().filter_queryset(queryset))


class WorkloadDetail(View):
    """One workload, or a Job that is part of one, for as long as one of its pods is kept."""

    @extend_schema(responses=WholeWorkloadSerializer)
    def get(self, request: Request, namespace: str, kind: str, name: str) -> Response:
        summary = workloads.summary_of(self.scope.tasks(), namespace, Workload(kind, name))
        if not summary:
            raise NotFound("No such workload is known.")
        return Response(WholeWorkloadSerializer(summary, context={"scope": self.scope}).data)
