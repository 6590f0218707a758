from collections.abc import Iterator

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

from api.metrics import budgets, flavors, ours, yunikorn
from api.views.base import FixedFormat, View
from scheduler.models import Leader, Node, Queue
from scheduler.services import health


class _DatabaseCollector(Collector):
    def __init__(self, state: health.Health) -> None:
        self._health = state

    def collect(self) -> Iterator[Metric]:
        queues = list(Queue.objects.order_by("path"))
        nodes = list(Node.objects.only("cordoned", "allocatable", "allocated"))
        by_flavor = flavors.totals_by_flavor()
        yield from budgets.of_budgets(queues)
        yield from budgets.of_fair_shares(queues)
        flavors.drop_unwanted_flavors(queues, by_flavor)
        yield from ours.of_health(self._health)
        yield from ours.of_queues(queues)
        yield from ours.of_waiting_pods()
        yield from ours.of_broken_gangs(queues)
        yield from ours.of_maintenance()
        yield from flavors.of_flavors(by_flavor)
        yield from yunikorn.of_queues(queues, nodes)
        yield from yunikorn.of_applications()
        yield from yunikorn.of_nodes(nodes)


@extend_schema(exclude=True)
class Metrics(FixedFormat, View):
    def get(self, request: Request) -> HttpResponse:
        if not self.scope.sees_all:
            raise PermissionDenied("Metrics cover every team, so they need a viewer of root.")
        state = health.check()
        text = generate_latest(_DatabaseCollector(state)).decode()
        if state.scheduling:  # A dead leader's last metrics would look healthy.
            text += Leader.objects.values_list("metrics", flat=True).get()
        return HttpResponse(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
