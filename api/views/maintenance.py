"""Maintenance windows. They add no revision, and the scheduler follows them within 2 s."""

from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from api.rest.fields import TIME_BOUNDS, Amounts
from api.rest.inputs import StrictSerializer
from api.rest.serializers import ReadOnlySerializer, WorkloadSerializer
from api.views.base import ListView, View, is_dry_run, write_metadata
from api.views.overlays import END_REASON, OverlayFilter
from scheduler.core.api.quantity import to_number
from scheduler.models import MaintenanceWindow
from scheduler.models.maintenance import DEFAULT_LEAD
from scheduler.services.maintenance import (
    MAX_LEAD_LENGTH,
    MAX_SELECTOR_LENGTH,
    MaintenanceService,
)
from scheduler.services.maintenance_impact import AffectedWorkload, Impact, UnmetGuarantee
from scheduler.services.revisions import MAX_REASON_LENGTH

MAX_LISTED_WORKLOADS = 1000

_DRY_RUN = OpenApiParameter(
    "dry_run", bool, description="Change nothing, and answer 200 with the window's impact."
)


class NewMaintenanceWindow(StrictSerializer):
    selector = serializers.CharField(
        max_length=MAX_SELECTOR_LENGTH, help_text="A label selector for nodes, as kubectl takes it."
    )
    since = serializers.DateTimeField(
        validators=TIME_BOUNDS, help_text="When it begins. With no offset, the time is in UTC."
    )
    until = serializers.DateTimeField(validators=TIME_BOUNDS, help_text="When it ends.")
    reason = serializers.CharField(required=False, allow_blank=True, max_length=MAX_REASON_LENGTH)
    lead = serializers.CharField(
        default=DEFAULT_LEAD,
        max_length=MAX_LEAD_LENGTH,
        help_text="For this long before it, its nodes take no pod that has no run-time limit.",
    )


class MaintenanceWindowSerializer(ReadOnlySerializer[MaintenanceWindow]):
    class Meta:
        model = MaintenanceWindow
        fields = (
            *("id", "selector", "since", "until", "lead"),
            *("author", "reason", "created", "ended", "ended_by", "ended_reason"),
        )


class SavedMaintenanceWindowSerializer(MaintenanceWindowSerializer):
    warnings = serializers.SerializerMethodField(help_text="As in a dry run.")

    class Meta:
        model = MaintenanceWindow
        fields = (*MaintenanceWindowSerializer.Meta.fields, "warnings")

    def get_warnings(self, window: MaintenanceWindow) -> list[str]:
        return list(self.context["warnings"])


class AffectedWorkloadSerializer(serializers.Serializer[AffectedWorkload]):
    namespace = serializers.CharField()
    workload = WorkloadSerializer(help_text="A pod with no controller has the kind `Pod`.")
    queue = serializers.CharField()
    pods = serializers.IntegerField(help_text="Those that could still be on the nodes.")
    nodes = serializers.ListField(child=serializers.CharField())
    requests = Amounts()
    ends = serializers.DateTimeField(
        allow_null=True,
        help_text="When their run-time limits and grace periods end. Null if one has no limit.",
    )


@extend_schema_field(float)
class AmountOfResource(serializers.ReadOnlyField):
    """An amount of the `resource` that is beside it."""

    def get_attribute(self, instance: UnmetGuarantee) -> int | float:
        return to_number(instance.resource, getattr(instance, str(self.source)))


class UnmetGuaranteeSerializer(serializers.Serializer[UnmetGuarantee]):
    resource = serializers.CharField()
    guaranteed = AmountOfResource(help_text="What the guarantees add up to.")
    capacity = AmountOfResource(help_text="What all nodes have.")
    available = AmountOfResource(help_text="The least that is left, with overlapping windows.")
    since = serializers.DateTimeField(help_text="When only that is left.")
    queues = serializers.ListField(child=serializers.CharField(), help_text="Who guarantees it.")


class MaintenanceImpactSerializer(serializers.Serializer[Impact]):
    nodes = serializers.ListField(child=serializers.CharField(), help_text="Those selected now.")
    pods = serializers.IntegerField(help_text="Running pods that could still be on them.")
    workloads = serializers.SerializerMethodField(
        help_text=f"Those pods by workload: the {MAX_LISTED_WORKLOADS} that have the most."
    )
    guarantees = UnmetGuaranteeSerializer(many=True, help_text="Those that could not be met.")
    warnings = serializers.ListField(child=serializers.CharField())

    @extend_schema_field(AffectedWorkloadSerializer(many=True))
    def get_workloads(self, impact: Impact) -> list[object]:
        listed = impact.workloads[:MAX_LISTED_WORKLOADS]
        return list(map(AffectedWorkloadSerializer().to_representation, listed))


class MaintenanceView(View):
    @property
    def service(self) -> MaintenanceService:
        return MaintenanceService(self.scope, self.request.user.get_username())

    @property
    def reason(self) -> str:
        return write_metadata(self.request)[1]


class WindowList(MaintenanceView, ListView[MaintenanceWindow]):
    """The windows that have not ended, newest first; or with `history`, those that have."""

    queryset = MaintenanceWindow.objects.all()
    serializer_class = MaintenanceWindowSerializer
    filterset_class = OverlayFilter
    ordering = "-id"

    def write_parameters(self) -> dict[str, bool]:
        return super().write_parameters() | {"dry_run": False}

    @extend_schema(
        request=NewMaintenanceWindow,
        parameters=[_DRY_RUN],
        responses={200: MaintenanceImpactSerializer, 201: SavedMaintenanceWindowSerializer},
    )
    def post(self, request: Request) -> Response:
        """Keep pods that could run into a window off its nodes. Nothing is evicted."""
        given = NewMaintenanceWindow(data=request.data)
        given.is_valid(raise_exception=True)
        window = self.service.draft(**{"reason": self.reason, **given.validated_data})
        impact = Impact(window, self.scope)
        if is_dry_run(request):
            return Response(MaintenanceImpactSerializer(impact).data)
        context = {"warnings": impact.warnings}
        self.service.add(window)
        body = SavedMaintenanceWindowSerializer(window, context=context).data
        location = reverse("api:maintenance-window", [window.pk], request=request)
        return Response(body, status.HTTP_201_CREATED, headers={"Location": location})


class WindowDetail(MaintenanceView):
    @extend_schema(responses=MaintenanceWindowSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One window, ended or not."""
        windows = self.scope.filter_visible(MaintenanceWindow.objects.filter(pk=id))
        if not (window := windows.first()):
            raise NotFound(f"There is no maintenance window {id}.")
        return Response(MaintenanceWindowSerializer(window).data)

    @extend_schema(responses={204: None}, parameters=END_REASON)
    def delete(self, request: Request, id: int) -> Response:
        """Cancel the window, or end it now. It remains in the history."""
        if not self.service.end(id, self.reason):
            raise NotFound(f"There is no maintenance window {id} that has not ended.")
        return Response(status=status.HTTP_204_NO_CONTENT)
