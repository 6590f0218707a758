"""What has become of each of a node's accelerators, for the map of the cluster."""

from collections import Counter

from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.rows import AcceleratorUse
from scheduler.core.state.state import State


def accelerator_use(state: State, node: Node) -> dict[str, AcceleratorUse]:
    resources = state.node_cache.accelerators.resources() & node.allocatable.keys()
    return {resource: _use(state, node, resource) for resource in sorted(resources)}


def _use(state: State, node: Node, resource: str) -> AcceleratorUse:
    nodes, total = state.node_cache.nodes, node.allocatable[resource]
    slot = nodes.slots[node.name]
    by_queue: Counter[str] = Counter()
    foreign = reserved = 0
    for uid, pod in nodes.occupants[slot].items():
        amount = pod.requests.get(resource, 0)
        if not (task := state.pods.tasks.get(uid)):
            foreign += amount
        elif task.bound_node:
            by_queue[task.app.queue.path] += amount
        else:
            reserved += amount  # It is only expected here.
    for reservation in state.reservations.on_node.get(node.name, ()):
        reserved += reservation.requests_by_node[node.name].get(resource, 0)
    unused = max(total - by_queue.total() - foreign, 0)
    reserved = min(reserved, unused)
    stranded = state.node_cache.accelerators.stranded(slot, unused - reserved)
    return AcceleratorUse(total, dict(+by_queue), foreign, reserved, stranded)
