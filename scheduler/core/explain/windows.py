"""Whether maintenance windows hold a pod back, and how long it would have to wait for them."""

from msgspec.structs import replace

from scheduler.core.api.explanation import Action, Step
from scheduler.core.api.quantity import show_seconds
from scheduler.core.explain.explained_pod import ExplainedPod
from scheduler.core.framework import maintenance
from scheduler.core.framework.simulation import Simulation
from scheduler.core.nodes.columns import Mask
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.state import State
from scheduler.core.state.task import Task
from scheduler.core.state.wait import Wait


def closed_everywhere(state: State, explained: ExplainedPod) -> Wait | None:
    """The reason to wait, if windows close every node that it could use once other pods end."""
    task = explained.task
    if not state.queues.overlay.windows or not task.needs_a_node or task.pod.problem:
        return None
    blocked = maintenance.check_all_closed(state, task, _usable_nodes(state, task))
    return blocked.wait if blocked else None


def step_of_waiting(state: State, explained: ExplainedPod) -> Step | None:
    """Waiting for maintenance to end, if that is among the pod's blockers."""
    if not state.queues.overlay.windows or not _is_held(state, explained):
        return None
    ends = (_next_opening(state, member) for member in _distinct(explained.existing))
    if (end := min(filter(None, ends), default=None)) is None:
        return None
    left = show_seconds(end - state.now)
    return Step(Action.WAIT, f"Wait {left}, until maintenance ends on nodes that it could use")


def lift(state: State, simulation: Simulation) -> None:
    simulation.set_attribute(state.queues, "overlay", replace(state.queues.overlay, windows=()))


def _is_held(state: State, explained: ExplainedPod) -> bool:
    if closed_everywhere(state, explained):
        return True
    task = explained.task
    found = explained.pack().blocked if explained.gang else explained.checker.allocate(task)
    return isinstance(found, Blocked) and found.wait.is_maintenance


def _next_opening(state: State, task: Task) -> float | None:
    """When a node that is closed to the task first opens. Another window may follow too soon."""
    closed = _usable_nodes(state, task) & maintenance.closed_nodes(state, task, state.now)
    for end in sorted(window.until for window in state.queues.overlay.windows):
        if (closed & ~maintenance.closed_nodes(state, task, end)).any():
            return end
    return None


def _usable_nodes(state: State, task: Task) -> Mask:
    nodes = state.node_cache.nodes
    usable = state.node_cache.fit(task.shape).feasible_ignoring_pods()
    for resource, amount in task.shape.requests:
        usable &= nodes.allocatable(resource) >= amount
    return usable


def _distinct(members: list[Task]) -> list[Task]:
    return list({(each.shape, each.longest_run): each for each in members}.values())
