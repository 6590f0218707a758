"""Who holds the accelerators on the nodes that a waiting pod could use."""

from collections import Counter

import numpy as np

from scheduler.core.api.explanation import Holder, LimitUsage
from scheduler.core.explain.explained_pod import ExplainedPod
from scheduler.core.framework.domains import required_refusal
from scheduler.core.framework.packing import main_members
from scheduler.core.state.state import State
from scheduler.core.state.task import Application

NAMED_HOLDERS = 5


def accelerator_usage(state: State, explained: ExplainedPod) -> LimitUsage | None:
    nodes, accelerators = state.node_cache.nodes, state.node_cache.accelerators
    task = main_members(state, [explained.task, *explained.existing])[0]
    resource = next((r for r, _ in task.shape.requests if r in accelerators.resources()), None)
    possible = state.node_cache.fit(task.shape).feasible_ignoring_pods()
    if refusal := required_refusal(state, task):
        possible &= ~refusal.nodes
    if not resource or not possible.any():
        return None
    held: Counter[Application] = Counter()
    for slot in np.flatnonzero(possible).tolist():
        for holder in filter(None, map(state.pods.tasks.get, nodes.occupants[slot])):
            if amount := holder.room.get(resource):
                held[holder.app] += amount
    holders = tuple(
        Holder(app.namespace, app.name, app.queue.path, app.user, resource, amount)
        for app, amount in held.most_common(NAMED_HOLDERS)
    )
    there_are = int(nodes.allocatable(resource)[possible].sum())
    used = there_are - int(nodes.free(resource)[possible].sum())
    wanted = sum(each.room.get(resource, 0) for each in explained.members)
    return LimitUsage(resource, there_are, used, wanted, holders)
