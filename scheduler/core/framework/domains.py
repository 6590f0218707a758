"""The levels of topology that apply to a pod, and the domain that its running gang is in."""

from collections import defaultdict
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
    if not (pinned := pinned_domain(state, task, levels)):
        return Refusal(f"node(s) didn't have the label {label}", ~labelled)
    reason = f"node(s) were outside its gang's domain of {levels.tree.labels[pinned[1]]}"
    return Refusal(reason, ~(labelled & levels.tree.domain_of(*pinned)), (ANY_CHANGE,))


def pinned_domain(state: State, task: Task, levels: Levels) -> tuple[int, int] | None:
    """A node and a level that give the domain to which started members hold the task, if any do.

    Two members that require different levels share a domain of the wider one.
    """
    assert levels.required is not None
    found = None
    for peer, slot in _started_peers(state, task):
        if not (theirs := levels_of(state, peer)) or theirs.required is None:
            continue
        shared = _shared_level(levels, theirs)
        if shared is not None and levels.tree.labelled(shared)[slot]:
            if shared == levels.required:
                return slot, shared
            found = slot, shared
    return found


def _shared_level(ours: Levels, theirs: Levels) -> int | None:
    """The narrowest of our levels that both require, or lie within by what they require."""
    assert ours.required is not None
    assert theirs.required is not None
    their_labels = theirs.tree.labels[: theirs.required + 1]
    levels = range(ours.required, -1, -1)
    named = (ours.tree.labels[ours.required], their_labels[-1])
    return next(
        (n for n in levels if (key := ours.tree.labels[n]) in their_labels and key in named), None
    )


def near_its_gang(state: State, task: Task) -> Iterator[Mask]:
    """The domains that its running gang uses, at each level from the widest."""
    if not task.gang or not task.gang.started or not (levels := levels_of(state, task)):
        return
    peers = _started_peers(state, task)
    slots = [slot for peer, slot in peers if peer.pod.topology == task.pod.topology]
    for grouping in levels.tree.groupings:
        yield np.isin(grouping.column, grouping.column[slots])


def _started_peers(state: State, task: Task) -> Iterator[tuple[Task, int]]:
    """The started members of its gang, with their nodes.

    An admitted member for which no node is forecast counts as being on one that it is narrowed to.
    """
    nodes, admitted = state.node_cache.nodes, {}
    for peer in task.gang.started if task.gang else ():
        if nodes.get(peer.node):
            yield peer, nodes.slots[peer.node]
        elif peer.gate_mode and not peer.node and peer.pod.topology.required:
            admitted[peer.pod.constraints] = peer
    for constraints, peer in admitted.items():
        selected = nodes.selected(constraints.node_selector, constraints.node_affinity)
        if np.unique(nodes.domains(peer.pod.topology.required).column[selected]).size == 1:
            yield peer, nodes.first(selected)


def narrowest_required(state: State, members: list[Task]) -> list[Task]:
    """The members that require the narrowest level. The others' domains lie around theirs."""
    by_label: defaultdict[str, list[Task]] = defaultdict(list)
    for task in members:
        by_label[task.pod.topology.required].append(task)
    by_label.pop("", None)

    def number_of_domains(tasks: list[Task]) -> tuple[int, int]:
        levels = levels_of(state, tasks[0])
        assert levels
        return len(levels.tree.groupings[levels.required or 0].numbers), levels.required or 0

    return max(by_label.values(), key=number_of_domains, default=[])


def required_around(state: State, task: Task, slot: int) -> Mask | None:
    """The domain that the task requires around a node, if it requires one."""
    levels = levels_of(state, task) if task.pod.topology.required else None
    return levels.tree.domain_of(slot, levels.required or 0) if levels else None


def _has_own_preferences(task: Task) -> bool:
    """A pod's own preferences come before a topology that it did not ask for."""
    constraints = task.pod.constraints
    return bool(constraints.preferred_nodes or constraints.preferred_pods or constraints.spread)
