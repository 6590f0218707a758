"""What has become of each of a node's accelerators, for the map of the cluster."""

from collections import Counter
from collections.abc import Iterator

from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.resources import total
from scheduler.core.api.rows import AcceleratorUse
from scheduler.core.state.state import State


def accelerator_use(state: State, node: Node) -> dict[str, AcceleratorUse]:
    node_cache = state.node_cache
    if not (accelerators := node_cache.accelerators.resources()):
        return {}
    devices = Counter(resource for resource, _ in node_cache.devices.local_devices(node.name))
    sizes = total([node.allocatable, devices])
    return {r: _use(state, node, r, sizes[r]) for r in sorted(accelerators & sizes.keys())}


def _use(state: State, node: Node, resource: str, size: int) -> AcceleratorUse:
    by_queue: Counter[str] = Counter()
    foreign = reserved = 0
    for uid, amount in _holders(state, node, resource):
        if not (task := state.pods.tasks.get(uid)):
            foreign += amount
        elif task.bound_node:
            by_queue[task.app.queue.path] += amount
        else:
            reserved += amount  # It is only expected here.
    for reservation in state.reservations.on_node.get(node.name, ()):
        reserved += reservation.requests_by_node[node.name].get(resource, 0)
    unused = max(size - by_queue.total() - foreign, 0)
    reserved, slot = min(reserved, unused), state.node_cache.nodes.slots[node.name]
    stranded = state.node_cache.accelerators.stranded(slot, unused - reserved)
    return AcceleratorUse(size, dict(+by_queue), foreign, reserved, stranded)


def _holders(state: State, node: Node, resource: str) -> Iterator[tuple[str, int]]:
    """The UID of each pod that has some, with the amount. It is empty if no pod is charged."""
    nodes, devices = state.node_cache.nodes, state.node_cache.devices
    if node.allocatable.get(resource):
        occupants = nodes.occupants[nodes.slots[node.name]].items()
        yield from ((uid, pod.requests.get(resource, 0)) for uid, pod in occupants)
    for charged_as, claim in devices.local_devices(node.name):
        if claim and charged_as == resource:
            yield devices.claims.payer(claim), 1
