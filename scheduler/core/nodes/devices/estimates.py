"""What a claim's devices will be charged as, before any have been chosen."""

from scheduler.core.api.objects.devices import ClaimSpec, ExactRequest
from scheduler.core.api.resources import Resources, add
from scheduler.core.nodes.devices.inventory import Inventory
from scheduler.core.nodes.table import NodeTable


def least(inventory: Inventory, spec: ClaimSpec) -> Resources:
    """What it takes on any node. A request that can get several resources is sure of none."""
    amounts: dict[str, int] = {}
    for request in spec.requests:
        resources = [_resources(inventory, each) for each in request.alternatives]
        if all(resources) and len(common := set().union(*resources)) == 1:
            add(amounts, {common.pop(): min(each.count or 1 for each in request.alternatives)})
    return amounts


def likely(inventory: Inventory, nodes: NodeTable, spec: ClaimSpec) -> Resources:
    """What it takes if each request gets its first choice, on the largest node."""
    amounts: dict[str, int] = {}
    for first in (request.alternatives[0] for request in spec.requests):
        if resources := _resources(inventory, first):
            named = inventory.names.of_class(first.device_class)
            resource = named if named in resources else min(resources)
            on_nodes = nodes.devices.total.get(resource)
            all_of_them = 1 if on_nodes is None else max(int(on_nodes.max()), 1)
            add(amounts, {resource: first.count or all_of_them})
    return amounts


def _resources(inventory: Inventory, request: ExactRequest) -> set[str]:
    if request.admin_access:
        return set()
    # The nodes that have such devices may be yet to come, so then the class decides.
    return inventory.resources_for(request) or {inventory.names.of_class(request.device_class)} - {
        ""
    }
