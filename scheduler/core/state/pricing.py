"""What a pod is charged: its request, and the same again under the flavor of its node."""

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import CPU, MEMORY, Resources, flavor_in, plain, with_flavor
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def plain_cost(state: State, pod: Pod) -> Resources:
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


def cost_in(state: State, task: Task, flavor: str) -> Resources:
    cost = plain_cost(state, task.pod) if task.flavor else task.cost
    return {**cost, **flavored(state, cost, flavor)} if flavor else cost


def cost_on(state: State, task: Task, node: str) -> Resources:
    """The one place that prices a pod on a node."""
    return cost_in(state, task, state.node_cache.flavors.of(node))


def added_cost_on(state: State, task: Task, node: str) -> Resources:
    """An admitted pod adds nothing, as it holds quota for every flavor that is open to it."""
    return {} if task.charged else cost_on(state, task, node)


def depends_on_flavor(state: State, task: Task) -> bool:
    """Whether a limit or a guarantee over the task counts something that it asks for by flavor."""
    app = task.app
    names = state.quota_tracker.flavored_limits(app) | app.queue.flavored_guarantees
    return bool(names) and any(plain(name) in task.cost for name in names)
