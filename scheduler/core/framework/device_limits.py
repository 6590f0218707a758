"""Closes a node to a pod if the devices that it would get there would pass a limit.

A waiting pod's cost has only the devices that it needs on every node. What it gets can be more: a
class may select devices of several resources, and a request may have alternatives or ask for all.
"""

from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from scheduler.core.api.resources import Resources
from scheduler.core.nodes.cluster_events import NODES, ROOM
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.plugins import Refusal
from scheduler.core.state import pricing
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

Closed = list[tuple[Mask, Blocked]]  # Some nodes, and the limit that closes them.


def closed_nodes(state: State, task: Task, check: Callable[[Resources], Blocked | None]) -> Closed:
    is_limited = state.quota_tracker.limits(task.app) or task.app.queue.budgeted_levels
    if task.charged or not task.shape.devices or not is_limited:
        return []
    flavors, by_flavor = state.node_cache.flavors, state.quota_tracker.flavored_limits(task.app)
    closed = []
    for cost, nodes in pricing.costs_by_devices(state, task):
        for flavor in () if cost == task.cost else flavors.among(nodes) if by_flavor else [""]:
            blocked = check(pricing.on_flavor(state, cost, flavor))
            if blocked and blocked.spent_resource:
                # With other devices free, the pod may get ones that cost it less.
                blocked = replace(blocked, cluster_events=blocked.cluster_events | {NODES, ROOM})
                closed.append((nodes & flavors.mask(flavor) if by_flavor else nodes, blocked))
    return closed


def check_all_closed(state: State, task: Task, closed: Closed) -> Blocked | None:
    if not closed:
        return None
    possible = state.node_cache.fit(task.shape).feasible_ignoring_pods()
    relevant = [blocked for nodes, blocked in closed if (nodes & possible).any()]
    if not relevant or (possible & ~np.logical_or.reduce([nodes for nodes, _ in closed])).any():
        return None
    cluster_events = frozenset().union(*(each.cluster_events for each in relevant))
    return replace(relevant[0], cluster_events=cluster_events)


def refusals(closed: Closed) -> Iterator[Refusal]:
    for nodes, blocked in closed:
        what = "a budget" if blocked.wait.is_budget else "a limit"
        reason = f"node(s) had devices that would pass {what} of {blocked.spent_resource}"
        yield Refusal(reason, nodes, tuple(blocked.cluster_events))
