"""What is amiss with a configuration on this cluster, although it is valid."""

from collections.abc import Iterator
from functools import partial

from scheduler.core.api.quantity import show
from scheduler.core.api.resources import flavor_in, plain
from scheduler.core.api.total_guarantees import overcommitted, total_guarantees
from scheduler.core.state.state import State


def warnings(state: State) -> Iterator[str]:
    node_cache = state.node_cache
    for flavor in node_cache.flavors.declared:
        if not node_cache.flavors.mask(flavor.name).any():
            yield f"No node has the flavor {flavor.name}."
    for label in node_cache.topology:
        if not node_cache.nodes.domains(label).labelled.any():
            yield f"No node has the topology label {label}."
    for entry in state.queues.config.devices:
        if entry.device_class not in node_cache.devices.store.inventory.classes:
            yield f"There is no DeviceClass named {entry.device_class}."
    yield from _overcommitted_guarantees(state)


def _overcommitted_guarantees(state: State) -> Iterator[str]:
    queues = state.queues.below(state.queues.root)
    promised = total_guarantees({queue.path: queue.quota.guaranteed for queue in queues})
    for resource, capacity in overcommitted(promised, partial(_capacity, state)).items():
        yield (
            f"The guarantees of {resource} add up to {show(resource, promised[resource])}, but"
            f" the cluster has {show(resource, capacity)}. They cannot all be met at once."
        )


def _capacity(state: State, resource: str) -> int:
    nodes = state.node_cache.nodes
    if not (flavor := flavor_in(resource)):
        return nodes.capacity.get(resource, 0)
    return int(nodes.allocatable(plain(resource))[state.node_cache.flavors.mask(flavor)].sum())
