"""The levels of topology that apply to a pod, and the domain that its running gang is in."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from scheduler.core.api.objects.pod import Topology
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.domain_tree import DomainTree
from scheduler.core.nodes.plugins import Refusal
from scheduler.core.state.scheduling_queue import ANY_CHANGE
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


class Levels(Struct, frozen=True):
    tree: DomainTree
    required: int | None  # The widest level that the pods may span.
    preferred: int  # The level of which they should use the fewest domains.

    @property
    def narrowest_first(self) -> range:
        """The levels at which one domain may be chosen."""
        return range(len(self.tree.labels) - 1, (self.required or 0) - 1, -1)


def levels_of(state: State, task: Task) -> Levels | None:
    """None if topology plays no part in placing the task."""
    request, labels = task.pod.topology, state.node_cache.topology
    if request == Topology() and (not labels or _has_own_preferences(task)):
        return None
    if request.required and request.required not in labels:
        labels = (request.required, *labels)
    required = labels.index(request.required) if request.required else None
    if request.preferred and request.preferred not in labels:
        labels = (*labels[: 0 if required is None else required + 1], request.preferred)
    preferred = labels.index(request.preferred) if request.preferred else len(labels) - 1
    return Levels(state.node_cache.domain_tree(labels), required, preferred)


def required_refusal(state: State, task: Task) -> Refusal | None:
    """The nodes that a required topology rules out, given the members that have started."""
    if not task.pod.topology.required:
        return None
    levels, label = levels_of(state, task), task.pod.topology.required
    assert levels
    level = levels.tree.labels.index(label)
    labelled = levels.tree.labelled(level)
    if (slot := next((s for s in started_peers(state, task) if labelled[s]), None)) is None:
        return Refusal(f"node(s) didn't have the label {label}", ~labelled)
    outside = ~levels.tree.domain_of(slot, level)
    return Refusal(f"node(s) were outside its gang's domain of {label}", outside, (ANY_CHANGE,))


def near_its_gang(state: State, task: Task) -> Iterator[Mask]:
    """The domains that its running gang uses, at each level from the widest."""
    if not task.gang or not task.gang.started or not (levels := levels_of(state, task)):
        return
    slots = list(started_peers(state, task))
    for grouping in levels.tree.groupings:
        yield np.isin(grouping.column, grouping.column[slots])


def started_peers(state: State, task: Task) -> Iterator[int]:
    """The nodes of the started members of its gang that ask for the same topology.

    An admitted member for which no node is forecast counts as being on one that it is narrowed to.
    """
    nodes, admitted = state.node_cache.nodes, []
    for peer in task.gang.started if task.gang else ():
        if peer.pod.topology != task.pod.topology:
            continue
        if nodes.get(peer.node):
            yield nodes.slots[peer.node]
        elif peer.gate_mode and not peer.node:
            admitted.append(peer.pod.constraints)
    if label := task.pod.topology.required:
        for constraints in dict.fromkeys(admitted):
            selected = nodes.selected(constraints.node_selector, constraints.node_affinity)
            if np.unique(nodes.domains(label).column[selected]).size == 1:
                yield nodes.first(selected)


def _has_own_preferences(task: Task) -> bool:
    """A pod's own preferences come before a topology that it did not ask for."""
    constraints = task.pod.constraints
    return bool(constraints.preferred_nodes or constraints.preferred_pods or constraints.spread)
