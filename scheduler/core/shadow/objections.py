"""Why we would have held a pod that the other scheduler has bound."""

from scheduler.core.api.rows import Cause, CauseKind, TaskState
from scheduler.core.framework import maintenance
from scheduler.core.framework.assign import is_paused
from scheduler.core.framework.budget_limits import check_budget
from scheduler.core.framework.domains import required_refusal
from scheduler.core.framework.drivers_share import check_drivers_share
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.policies import gangs
from scheduler.core.state import pricing, waits
from scheduler.core.state.equivalence_class import Blocked
from scheduler.core.state.state import State
from scheduler.core.state.task import Task
from scheduler.core.state.wait import Wait


def objection(state: State, task: Task, node: str) -> Wait | None:
    """The first rule that holds a waiting task, or keeps it off that node."""
    if not (eq_class := state.scheduling_queue.class_of(task)):
        # No queue accepts it, or it is invalid. A gate or a deletion is not a disagreement.
        wait = state.scheduling_queue.reason_set_aside(task)
        return wait if wait and not wait.silent else None
    app, checker = task.app, FitChecker(state, eq_class)
    if not _replaces_placeholder(task):
        if (pause := app.queue.pause) and is_paused(state, eq_class):
            return waits.paused(pause)
        cost = pricing.cost_on(state, task, node)
        if blocked := check_budget(task, cost) or checker.check_limits(app, cost, "this pod"):
            return blocked.wait
        if blocked := check_drivers_share(state, task):
            return blocked.wait
    if blocked := maintenance.check_all_closed(state, task, state.node_cache.nodes.only(node)):
        return blocked.wait
    if reasons := refusals(state, task, node):
        return refused_by(node, reasons)
    if gang := eq_class.gang:
        whole = gangs.try_whole(state, eq_class, gang)
        # Missing members are no objection, since they may be created a moment later.
        if isinstance(whole, Blocked) and whole.wait.state is not TaskState.PENDING:
            return _for_its_gang(whole.wait)
    return None


def refusals(state: State, task: Task, node: str) -> list[str]:
    """The reasons of the first filter that refuses the node. An unknown node has none."""
    fit = state.node_cache.fit(task.shape).among(state.node_cache.nodes.only(node))
    fit = fit.refusing(list(filter(None, [required_refusal(state, task)])))
    return sorted(reason for reason, nodes in fit.reasons()[0].items() if nodes)


def refused_by(node: str, reasons: list[str]) -> Wait:
    detail = f"node {node} refuses it: {'; '.join(reasons)}"
    return Wait(TaskState.UNSCHEDULABLE, Cause(CauseKind.NODES, subject=reasons[0]), detail)


def _for_its_gang(wait: Wait) -> Wait:
    if wait.state is TaskState.UNSCHEDULABLE:
        return waits.for_gang("its gang does not fit whole", wait.detail)
    return wait


def _replaces_placeholder(task: Task) -> bool:
    """Whether the member replaces a placeholder, which has already passed the limits for it."""
    gang, pod = task.gang, task.pod
    if not gang or pod.placeholder:
        return False
    return gang.had_bound_placeholder and gang.counts(pod) and len(gang.started) < gang.size
