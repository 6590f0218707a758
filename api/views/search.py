"""The route behind the search box."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from api.lookups import search
from api.rest.serializers import WorkloadSerializer
from api.views.base import View


class MatchSerializer(serializers.Serializer[search.Match]):
    kind = serializers.ChoiceField(list(search.Kind))
    name = serializers.CharField(help_text="The object's name, or a queue's full path.")
    exact = serializers.BooleanField()
    namespace = serializers.CharField(help_text="Empty for a queue, a user or a node.")
    uid = serializers.CharField(help_text="The pod's UID. Empty for other kinds.")
    queue = serializers.CharField(help_text="The pod's queue, the queue's path, or empty.")
    state = serializers.CharField(
        help_text="A pod's state, or a workload's: waiting, running or finished."
    )
    workload = WorkloadSerializer(
        allow_null=True, help_text="The workload itself, a pod's, or the one that names a gang."
    )


class FoundSerializer(serializers.Serializer[search.SearchResults]):
    results = MatchSerializer(many=True, help_text="Exact matches first.")
    truncated = serializers.BooleanField(
        help_text=f"True if any kind has more than {search.MAX_RESULTS_PER_KIND} matches."
    )


class Search(View):
    """Search pods, workloads, applications, queues, users and nodes by name or name prefix."""

    def repeatable_by_parameter(self) -> dict[str, bool]:
        return {"q": False}

    @extend_schema(
        parameters=[
            OpenApiParameter(
                "q",
                {"type": "string", "minLength": 1, "maxLength": search.MAX_QUERY_LENGTH},
                required=True,
                description="A name, `namespace/name`, `kind/name`, a UID, or the start of one.",
            )
        ],
        responses=FoundSerializer,
    )
    def get(self, request: Request) -> Response:
        if not (form := search.SearchForm(request.query_params)).is_valid():
            raise ValidationError({"q": [str(each) for each in form.errors["q"]]})
        return Response(FoundSerializer(search.find(self.scope, form.cleaned_data["q"])).data)
