"""Finds the node that needs the smallest change to fit a pod, and that change."""

from collections.abc import Iterator, Mapping

import numpy as np

from scheduler.core.api.explanation import Action, Step
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.selectors import NodeTerm, Requirement, as_int64
from scheduler.core.api.resources import Resources
from scheduler.core.explain.changes import AddResources, Change, Label, Uncordon, Untaint, in_words
from scheduler.core.framework import maintenance
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.nodes.columns import Scores
from scheduler.core.nodes.table import NodeTable
from scheduler.core.nodes.tolerations import CORDON, repels, tainted_nodes
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def nearest(
    state: State, checker: FitChecker, task: Task, committed: Mapping[str, Resources]
) -> Change:
    """The change to the best node, or an empty change if no node would do.

    A node that is large enough is preferred, then one with the fewest labels and taints to change,
    then one with the most free. `committed` is the part of each node that no ending pod can free.
    """
    nodes, constraints = state.node_cache.nodes, task.shape.constraints
    reserved = {node: checker.reserved_on(node) for node in state.reservations.on_node}
    too_small, lacking = np.zeros(len(nodes), np.bool_), np.zeros(len(nodes))
    for resource, amount in task.shape.requests:
        too_small |= nodes.allocatable(resource) - _column(nodes, committed, resource) < amount
        free = nodes.free(resource) - _column(nodes, reserved, resource)
        lacking += np.maximum(float(amount) - free, 0) / float(amount)

    terms_to_match = list(_satisfiable_terms(constraints))
    mismatches = np.array(
        [_mismatches(nodes, term_to_match) for term_to_match in terms_to_match]
    ).reshape(len(terms_to_match), len(nodes))
    labels = mismatches.min(axis=0, initial=np.inf)
    cordoned = nodes.cordoned() & repels(CORDON, constraints.tolerations)
    edits = labels + (cordoned | tainted_nodes(nodes, constraints.tolerations))
    refusals = [*checker.refusals(task), *maintenance.refusals(state, task)]
    fit = state.node_cache.fit(task.shape).refusing(refusals)
    slots = np.flatnonzero(fit.feasible_after_node_edits() & np.isfinite(edits))
    if not slots.size:
        return Change()
    slot = slots[np.lexsort((lacking[slots], edits[slots], too_small[slots]))[0]]
    node = nodes.nodes[slot]
    assert node

    change = _node_edits(node, terms_to_match[mismatches[:, slot].argmin()], constraints)
    for resource, amount in task.shape.requests:
        taken = nodes.used_on(slot).get(resource, 0) + reserved.get(node.name, {}).get(resource, 0)
        change[AddResources(node.name, resource)] = (
            amount + taken - nodes.size_of(slot).get(resource, 0)
        )
    return +change


def larger_node(state: State, task: Task) -> Step | None:
    """The step to take if every node would be too small for the pod even when empty."""
    nodes, requests = state.node_cache.nodes, task.room
    if task.shape.devices and not state.node_cache.devices.could_ever_fit(task.shape):
        message = (
            "No node has the devices that its claims ask for, even with all of them free. "
            "Add a node that has, or change the claims"
        )
        return Step(Action.NODE, message, resources=requests)
    usable = state.node_cache.fit(task.shape).feasible_after_node_edits()
    sizes = {resource: nodes.allocatable(resource)[usable] for resource in requests}
    holds = {resource: sizes[resource] >= amount for resource, amount in task.shape.requests}
    if not usable.any() or np.logical_and.reduce(list(holds.values())).any():
        return None
    if lacking := [resource for resource in holds if not holds[resource].any()]:
        largest = {resource: int(sizes[resource].max()) for resource in lacking}
        found = f"the largest node that it could use has {in_words(largest)}"
    else:
        lacking = [resource for resource in holds if not holds[resource].all()]
        found = "no one node has all of that"
    asked = in_words({resource: requests[resource] for resource in lacking})
    message = (
        f"No node is large enough: it asks for {asked}, and {found}. "
        "Add a larger node, or lower the request"
    )
    return Step(Action.NODE, message, resources=requests)


def _column(nodes: NodeTable, added_resources: Mapping[str, Resources], resource: str) -> Scores:
    column = np.zeros(len(nodes))
    for node, room in added_resources.items():
        if node in nodes.slots:
            column[nodes.slots[node]] = room.get(resource, 0)
    return column


def _satisfiable_terms(constraints: Constraints) -> Iterator[NodeTerm]:
    """The selector together with each term of the affinity, if any labels could meet the two."""
    terms = [term for term in constraints.node_affinity or () if term.labels or term.names]
    for term in [NodeTerm()] if constraints.node_affinity is None else terms:
        labels = constraints.node_selector.requirements + term.labels
        if all(_values(labels, each.key) for each in labels):
            yield NodeTerm(labels, term.names)


def _mismatches(nodes: NodeTable, term_to_match: NodeTerm) -> Scores:
    """How many requirements each node fails. A name cannot be changed."""
    count = np.zeros(len(nodes))
    for each in term_to_match.labels:
        count += ~nodes.matching((NodeTerm((each,)),))
    if term_to_match.names:
        count[~nodes.matching((NodeTerm(names=term_to_match.names),))] = np.inf
    return count


def _values(requirements: tuple[Requirement, ...], key: str) -> list[str | None]:
    """Values for a label that meet all that is required of it. None is no label."""
    for_key = [each for each in requirements if each.key == key]
    named = [value for each in for_key for value in each.values]
    bounds = [number for value in named if (number := as_int64(value)) is not None]
    tried = [*named, *(str(bound + step) for bound in bounds for step in (1, -1)), None, "true"]
    return [value for value in tried if all(each.accepts(value) for each in for_key)]


def _node_edits(node: Node, term_to_match: NodeTerm, constraints: Constraints) -> Change:
    change = Change()
    for each in term_to_match.labels:
        if not each.accepts(node.labels.get(each.key)):
            change[Label(node.name, each.key, _values(term_to_match.labels, each.key)[0])] = 1
    if node.cordoned and repels(CORDON, constraints.tolerations):
        change[Uncordon(node.name)] = 1
    for taint in node.taints:
        if repels(taint, constraints.tolerations) and not (node.cordoned and taint == CORDON):
            change[Untaint(node.name, taint)] = 1
    return change
