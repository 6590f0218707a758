"""The nodes' totals by flavor and by domain."""

from typing import Any

from drf_spectacular.utils import extend_schema
from msgspec.structs import asdict
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from api.rest.fields import Amounts
from api.rest.serializers import AcceleratorCountsSerializer
from api.views.base import View
from scheduler.models import Node
from scheduler.services import capacity
from scheduler.services.capacity import Totals


class TotalsSerializer(serializers.Serializer[Any]):
    nodes = serializers.IntegerField()
    free_nodes = serializers.IntegerField(help_text="Nodes whose accelerators are all free.")
    allocatable = Amounts(help_text="With the devices that claims can take.")
    allocated = Amounts(help_text="By the pods and claims of every scheduler.")
    accelerators = serializers.DictField(child=AcceleratorCountsSerializer())


class FlavorSerializer(TotalsSerializer):
    name = serializers.CharField(help_text="Empty for the nodes that have no flavor.")


class DomainSerializer(TotalsSerializer):
    domain = serializers.ListField(
        child=serializers.CharField(), help_text="As in `nodes/`: a value for each topology label."
    )


class FlavorsSerializer(serializers.Serializer[Any]):
    results = FlavorSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Null: this is one page.")


class DomainsSerializer(serializers.Serializer[Any]):
    results = DomainSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Null: this is one page.")


class Flavors(View):
    @extend_schema(responses=FlavorsSerializer)
    def get(self, request: Request) -> Response:
        """The totals of the nodes of each flavor."""
        groups = capacity.by_flavor(capacity.summarise(Node.objects.all(), self.scope.sees))
        results = [{"name": name, **asdict(Totals.of(nodes))} for name, nodes in groups.items()]
        return Response(FlavorsSerializer({"results": results}).data)


class Domains(View):
    @extend_schema(responses=DomainsSerializer)
    def get(self, request: Request) -> Response:
        """The totals of the nodes that have accelerators, in each narrowest domain."""
        nodes = capacity.summarise(Node.objects.with_accelerators(), self.scope.sees)
        results = [
            {"domain": domain, **asdict(Totals.of(members))}
            for domain, members in capacity.by_domain(nodes).items()
        ]
        return Response(DomainsSerializer({"results": results}).data)
