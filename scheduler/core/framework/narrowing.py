"""Narrows a gated pod's node affinity, so that its own scheduler keeps to our rules.

The rules are limits by flavor, required topology and maintenance windows. Narrowing cannot be
undone, so only what must be excluded is, and nothing if no such rule applies.
"""

from collections.abc import Iterator, Set
from itertools import islice, product

from msgspec.structs import replace

from scheduler.core.api.config import Flavor
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.core.api.resources import total
from scheduler.core.framework import domains, maintenance
from scheduler.core.framework.assignment import Assignment
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

_Requirements = tuple[Requirement, ...]
_MAX_TERMS = 32


def narrowed(state: State, checker: FitChecker, assignment: Assignment) -> Assignment:
    """The same assignment, with what each gated pod in it must be kept off."""
    flavors, together = state.node_cache.flavors, total(task.cost for task in assignment)
    result = dict(assignment)
    for task, allocation in assignment.items():
        if not (task.gated and task.gate_mode):
            continue
        # Its scheduler may put every member on one flavor, so a flavor stays open to all only if
        # its limit allows that. Each member keeps the flavor of its forecast node.
        closed = set(checker.closed_flavors(task, {r: together[r] for r in task.cost}))
        if closed:
            closed &= set(flavors.allowed(task.pod.constraints)) - {flavors.of(allocation.node)}
        terms = _terms(state, task, allocation.node, closed)
        result[task] = replace(allocation, closed_flavors=frozenset(closed), narrowing=terms)
    return result


def _terms(state: State, task: Task, node: str, closed: Set[str]) -> tuple[NodeTerm, ...]:
    declared, in_domain = state.node_cache.flavors.declared, _in_domain(state, task, node)
    clauses = [
        list(_ways_to_avoid(flavor, [g for g in declared[:place] if g.name not in closed]))
        for place, flavor in enumerate(declared)
        if flavor.name in closed
    ]
    labels = forecast.labels if (forecast := state.node_cache.nodes.get(node)) else {}
    for window in maintenance.windows_in_the_way(state, task):
        # The ways that its forecast node meets go first, since only so many terms are kept.
        misses = [miss for each in window.selector.requirements for miss in each.opposites()]
        misses.sort(key=lambda miss: not miss.accepts(labels.get(miss.key)))
        clauses.append([(miss,) for miss in misses])
    if not clauses and not in_domain:
        return ()
    ways = islice(product(*clauses), _MAX_TERMS)
    terms = [
        NodeTerm(tuple(sorted({*in_domain, *(r for part in way for r in part)}))) for way in ways
    ]
    if task.pod.constraints.node_affinity is None:
        return tuple(dict.fromkeys(terms))
    # The API server lets no term be added to a pod that has some, so one way must do for all.
    nodes = state.node_cache.nodes
    possible = state.node_cache.fit(task.shape).feasible_ignoring_pods()

    def merit(term: NodeTerm) -> tuple[bool, int]:
        matching = nodes.matching((term,))
        return bool(node and matching[nodes.slots[node]]), int((matching & possible).sum())

    return (max(terms, key=merit),)


def _ways_to_avoid(flavor: Flavor, earlier: list[Flavor]) -> Iterator[_Requirements]:
    """A node is not of a flavor if it lacks one of its labels, or matches an earlier flavor."""
    labels = flavor.node_labels
    yield from ((Requirement(key, "NotIn", (value,)),) for key, value in labels.items())
    for other in earlier:
        if all(labels.get(key, value) == value for key, value in other.node_labels.items()):
            yield tuple(
                Requirement(key, "In", (value,)) for key, value in other.node_labels.items()
            )


def _in_domain(state: State, task: Task, node: str) -> _Requirements:
    if not (label := task.pod.topology.required):
        return ()
    levels, slots = domains.levels_of(state, task), state.node_cache.nodes.slots
    assert levels
    level = levels.tree.labels.index(label)
    domain = (slots[node], level) if node else domains.pinned_domain(state, task, levels)
    has_label = (Requirement(label, "Exists"),)
    if not domain or not task.gang:
        return has_label
    return levels.tree.requirements(*domain) + (has_label if domain[1] < level else ())
