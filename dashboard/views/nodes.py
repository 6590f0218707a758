from django.utils.functional import cached_property

from dashboard import meters
from dashboard.filters import NodeFilters
from dashboard.meters import Meter
from dashboard.tables import MeteredTable, Table
from dashboard.views.base import OLDEST_FIRST, DetailPage, ListPage
from scheduler.core.api.resources import PODS, in_order
from scheduler.models import Node, Task


class NodeList(ListPage[Node]):
    template_name = "dashboard/nodes.html"
    refresh_topics = "nodes"
    section = "nodes"
    title = "Nodes"
    queryset = Node.objects.order_by("name")
    filterset_class = NodeFilters

    @cached_property
    def nodes(self) -> MeteredTable[Node]:
        nodes = self.table.rows
        resources = meters.node_columns(
            (node.allocatable for node in nodes), (node.allocated for node in nodes)
        )
        return self.table.with_meters([*resources, PODS], meters.of_node)


class NodePage(DetailPage[Node]):
    template_name = "dashboard/node.html"
    section = "nodes"
    model = Node
    context_name = "node"
    not_found_message = "No such node is in the cluster now."

    @cached_property
    def bars(self) -> list[Meter]:
        node = self.subject
        offered = [name for name, amount in node.allocatable.items() if amount]
        return meters.of_node(node, in_order([*offered, *node.allocated]))

    @cached_property
    def pods(self) -> Table[Task]:
        pods = self.scope.tasks().charged().filter(node=self.subject.name).order_by(*OLDEST_FIRST)
        return Table(self.request, pods, "pods")
