"""What a pod is charged: its request and its devices, and both again under its node's flavor."""

from collections.abc import Iterator

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import (
    CPU,
    MEMORY,
    Resources,
    flavor_in,
    plain,
    total,
    with_flavor,
)
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.devices import charges
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def plain_cost(state: State, pod: Pod, *, as_admitted: bool = False) -> Resources:
    """Its cost with no flavor. A waiting pod's has the devices that it needs on every node."""
    devices, cost = state.node_cache.devices, _own_cost(state, pod)
    if not devices.concerns(pod):
        return cost
    return total([cost, devices.charges(pod, as_admitted=as_admitted)])


def costs_by_devices(state: State, task: Task) -> Iterator[tuple[Resources, Mask]]:
    """Each cost with no flavor that a waiting pod could have, and the nodes where it would."""
    assert task.shape.devices
    for amounts, nodes in charges.by_nodes(
        state.node_cache.devices.store, task.pod, task.shape.devices
    ):
        yield total([_own_cost(state, task.pod), amounts]), nodes


def _own_cost(state: State, pod: Pod) -> Resources:
    if CPU in pod.requests or MEMORY in pod.requests or not state.options.best_effort_memory:
        return pod.requests
    return {**pod.requests, MEMORY: state.options.best_effort_memory}


def flavored(state: State, cost: Resources, flavor: str) -> Resources:
    """What a flavor adds to a cost. One that is not declared counts only accelerators."""
    node_cache = state.node_cache
    return {
        with_flavor(resource, flavor): amount
        for resource, amount in (cost.items() if flavor else ())
        if not flavor_in(resource)
        and (node_cache.flavors.declared or node_cache.accelerators.includes(resource))
    }


def on_flavor(state: State, cost: Resources, flavor: str) -> Resources:
    """A cost together with what a flavor adds to it."""
    return {**cost, **flavored(state, cost, flavor)} if flavor else cost


def cost_in(state: State, task: Task, flavor: str) -> Resources:
    cost = plain_cost(state, task.pod) if task.flavor else task.cost
    return on_flavor(state, cost, flavor)


def cost_on(state: State, task: Task, node: str) -> Resources:
    """The one place that prices a pod on a node."""
    flavor, needs = state.node_cache.flavors.of(node), task.known_shape and task.shape.devices
    if needs and node and not task.charged:
        devices = charges.on_node(state.node_cache.devices.store, task.pod, needs, node)
        if devices is not None:
            return on_flavor(state, total([_own_cost(state, task.pod), devices]), flavor)
    return cost_in(state, task, flavor)


def added_cost_on(state: State, task: Task, node: str) -> Resources:
    """An admitted pod adds nothing, as it holds quota for every flavor that is open to it."""
    return {} if task.charged else cost_on(state, task, node)


def depends_on_flavor(state: State, task: Task) -> bool:
    """Whether a limit or a guarantee over the task counts something that it asks for by flavor."""
    app = task.app
    names = state.quota_tracker.flavored_limits(app) | app.queue.flavored_guarantees
    return bool(names) and any(plain(name) in task.cost for name in names)
