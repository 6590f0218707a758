"""Tracks disagreements with the other scheduler, from first sight until they are reported."""

from collections import deque
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.rows import (
    Cause,
    CauseKind,
    DisagreementEnd,
    DisagreementKind,
    DisagreementRow,
)
from scheduler.core.framework.simulation import Simulation
from scheduler.core.shadow.objections import objection, refusals
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# Longer than kube-scheduler's longest back-off, which is 10 s.
GRACE = 15.0
# Nodes and volumes have their own watches, so the change that let a pod fit may arrive after the
# pod's binding.
NODE_WATCH_LAG = 1.0


class _Startable(Struct):
    since: float
    node: str


class _UnconfirmedRefusal(Struct, frozen=True):
    task: Task
    row: DisagreementRow
    node: Node | None  # As it was when it refused the pod.


class Findings:
    def __init__(self, state: State) -> None:
        self._state = state
        self._rows: list[DisagreementRow] = []
        self._unconfirmed: deque[_UnconfirmedRefusal] = deque()
        # The pods that we would start: those within the grace period, oldest first, and those past
        # it.
        self._startable: dict[Task, _Startable] = {}
        self._open: dict[Task, DisagreementRow] = {}

    def before_pod_update(self, pod: Pod) -> None:
        """Compare a pod update with our own view, before the state applies it.

        A pod that was never seen waiting is not compared.
        """
        task = self._state.pods.tasks.get(pod.uid)
        if not task or task.charged:
            return
        if pod.node:
            self._compare_binding(task, pod.node)
        elif (row := self._open.get(task)) and pod.condition != task.pod.condition:
            cause, message = _their_reason(pod)
            self._report_open(task, replace(row, cause=cause, message=message))

    def would_start(self, node_by_task: dict[Task, str]) -> None:
        """Replace the set of pods that we would start now, each with its node."""
        for task in [task for task in self._open if task not in node_by_task]:
            self._close(task)
        self._startable = {
            task: each for task, each in self._startable.items() if task in node_by_task
        }
        for task, node in node_by_task.items():
            if not (row := self._open.get(task)):
                self._startable.setdefault(task, _Startable(self._state.now, node)).node = node
            elif row.node != node:
                self._report_open(task, replace(row, node=node))

    def node_for(self, task: Task) -> str:
        known = self._open.get(task) or self._startable.get(task)
        return known.node if known else ""

    def report_overdue(self) -> None:
        """Report the pods whose grace period is over. `would_start` must be up to date."""
        now, startable = self._state.now, self._startable
        for task in list(takewhile(lambda task: startable[task].since + GRACE <= now, startable)):
            entry = startable.pop(task)
            kind, why = DisagreementKind.WOULD_START, _their_reason(task.pod)
            self._report_open(task, _row(kind, task, entry.node, *why, entry.since))

    def take(self) -> list[DisagreementRow]:
        """The rows since the last call."""
        while (
            self._unconfirmed and self._unconfirmed[0].row.since + NODE_WATCH_LAG <= self._state.now
        ):
            if self._still_refused(refusal := self._unconfirmed.popleft()):
                self._rows.append(refusal.row)
        rows, self._rows = self._rows, []
        return rows

    def _compare_binding(self, task: Task, node: str) -> None:
        state = self._state
        if task in self._open:
            self._close(task, DisagreementEnd.BOUND)
        if wait := objection(state, task, node):
            row = _row(DisagreementKind.WOULD_HOLD, task, node, wait.cause, wait.detail, state.now)
            row = replace(row, until=state.now, outcome=DisagreementEnd.BOUND)
            if wait.cause.kind is CauseKind.NODES:
                self._unconfirmed.append(
                    _UnconfirmedRefusal(task, row, state.node_cache.nodes.get(node))
                )
            else:
                self._rows.append(row)
        if task.pod.placeholder and task.gang:
            task.gang.had_bound_placeholder = True

    def _still_refused(self, refusal: _UnconfirmedRefusal) -> bool:
        """If the node or the pod's claims may have changed since, the refusal must still hold."""
        state, task, row = self._state, refusal.task, refusal.row
        has_claims = task.pod.constraints.claims or task.shape.devices
        if state.node_cache.nodes.get(row.node) == refusal.node and not has_claims:
            return True
        with Simulation(state) as simulation:
            if task.charged:
                simulation.vacate(task.pod, task.node)
            return row.cause.subject in refusals(state, task, row.node)

    def _report_open(self, task: Task, row: DisagreementRow) -> None:
        self._open[task] = row
        self._rows.append(row)

    def _close(self, task: Task, outcome: DisagreementEnd | None = None) -> None:
        stays = task.waiting and not task.leaving
        outcome = outcome or (DisagreementEnd.WITHDRAWN if stays else DisagreementEnd.GONE)
        self._rows.append(replace(self._open.pop(task), until=self._state.now, outcome=outcome))


def _their_reason(pod: Pod) -> tuple[Cause, str]:
    if not (condition := pod.condition):
        return Cause(CauseKind.OTHER), f"{pod.scheduler_name} gives no reason"
    message = f"{pod.scheduler_name} says: {condition.message or condition.reason}"
    return Cause(CauseKind.OTHER, subject=condition.reason), message


def _row(
    kind: DisagreementKind, task: Task, node: str, cause: Cause, message: str, since: float
) -> DisagreementRow:
    pod, app = task.pod, task.placed_in
    return DisagreementRow(
        kind=kind,
        uid=pod.uid,
        namespace=pod.namespace,
        name=pod.name,
        queue=app.queue.path if app else "",
        application=app.name if app else "",
        user=app.user if app else pod.submission.user,
        node=node,
        cause=cause,
        message=message,
        since=since,
    )
