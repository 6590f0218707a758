"""Chooses which members to try, for a gang that has more pods than it needs."""

from collections import defaultdict
from collections.abc import Iterator

from scheduler.core.framework import maintenance
from scheduler.core.framework.assignment import NodeSet
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.framework.placing import place_in_order, relative_size
from scheduler.core.nodes.shape import Shape
from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def member_choices(
    state: State, eq_class: EquivalenceClass, first: list[Task], nodes: NodeSet
) -> Iterator[list[Task]]:
    """Yield sets of members to try, until one fits.

    The last is the smallest that could ever fit. That is the one to reserve or preempt for.
    """
    gang = eq_class.gang
    assert gang
    if len(first) < gang.size:
        yield first
        return
    alike: defaultdict[tuple[Shape, str, float | None], list[Task]] = defaultdict(list)
    for task in eq_class.tasks:
        if task.is_member and (not task.pod.placeholder or task in first):
            alike[task.shape, task.pod.task_group, maintenance.run_to_fit(state, task)].append(task)
    candidates = [task for tasks in alike.values() for task in tasks[: gang.size]]
    if len(alike) == 1 or len(candidates) == len(first):
        yield first
        return
    checker = FitChecker(state, eq_class, nodes, members=first)
    if (
        checker.reservation
        and len(reserved := gang.select(checker.reservation.node_by_task)) == gang.size
    ):
        yield reserved
    yield first
    hopeless = {tasks[0].shape: _fits_no_empty_node(state, tasks[0]) for tasks in alike.values()}
    candidates.sort(key=lambda t: (hopeless[t.shape], relative_size(state, t.shape), t.rank))
    placed = place_in_order(state, candidates, checker)
    yield gang.select(sorted(candidates, key=lambda task: task not in placed))
    yield gang.select(candidates)


def _fits_no_empty_node(state: State, task: Task) -> bool:
    return not state.node_cache.fit(task.shape).feasible_ignoring_pods().any()
