"""Follows a pod in gate mode from the lifting of its gate until its own scheduler binds it.

Our filters forecast that scheduler's. If they find a node, the pod holds room there, so that no
other pod or gang is let in for the same room. Otherwise it stays in the scheduling queue, where it
is told why it waits and may preempt.
"""

from collections.abc import Collection

from scheduler.core.api.decisions import Admit, RecordEvent
from scheduler.core.api.resources import lacking
from scheduler.core.api.rows import TaskState
from scheduler.core.cache import queueing, updates
from scheduler.core.cache.device_waits import is_unmetered
from scheduler.core.state.allocation import Allocation
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# How long a forecast holds room for a pod that its scheduler has found unschedulable. This is
# longer than kube-scheduler's longest back-off, which is 10 s.
_FORECAST_TIMEOUT = 15.0
_FORECAST_TIMEOUT_IF_UNTRIED = 120.0
_FIRST_BACKOFF = 60.0
_UNMETERED = "No quota counts this pod's devices, because Berthline cannot read resource claims"


def admit(state: State, task: Task, allocation: Allocation) -> None:
    """Lift the pod's gate, unless that has been done, and hold room on its node, if it has one."""
    pod, node, eq_class = task.pod, allocation.node, state.scheduling_queue.class_of(task)
    reservation = state.reservations.of(eq_class) if eq_class else None
    queueing.dequeue(state, task)
    task.wait, task.node = None, node
    if task.charged:
        updates.note_placement(state, task)
        state.journal.task_changed(task)
    else:
        task.first_requests = pod.requests
        note_open_flavors(state, task, allocation.closed_flavors)
        updates.charge(state, task)
        state.pods.set_state(task, TaskState.ADMITTED)
        limit = task.given_runtime_limit
        state.decisions.add(Admit(pod, task.admission(), allocation.narrowing, limit))
        if is_unmetered(state, pod):
            state.decisions.add(RecordEvent(pod, "UnmeteredDevices", _UNMETERED))
    if node:
        updates.occupy(state, pod, node)
        if state.node_cache.devices.concerns(pod):
            state.node_cache.devices.binder.forecast(pod, node)
        state.expected_binds.add(task, state.now, reservation)
        state.expected_binds.check_at(task, state.now + _FORECAST_TIMEOUT)


def note_open_flavors(state: State, task: Task, closed: Collection[str] = ()) -> None:
    """Note the declared flavors that the pod's own scheduler could bind it to."""
    flavors = state.node_cache.flavors
    could_be_bound = task.gate_mode and not task.pod.node and flavors.declared
    selectable = flavors.selectable(task.pod.constraints) if could_be_bound else ()
    task.open_flavors = tuple(each for each in selectable if each and each not in closed)


def update_queueing(state: State, task: Task) -> None:
    """Keep a charged pod in the scheduling queue for as long as nobody has a node for it."""
    if task in state.expected_binds and (task.pod.nominated_node or task.pod.terminating):
        _drop_forecast(state, task)
    if task.state is TaskState.ADMITTED and not (
        task.node or task.gated or task.leaving or task.pod.nominated_node
    ):
        queueing.enqueue(state, task)
    else:
        queueing.dequeue(state, task)
        task.wait = None
        state.journal.task_changed(task)


def review_forecasts(state: State) -> None:
    """Forecast again for the pods whose room has been taken, or that were not bound in time."""
    expected, nodes = state.expected_binds, state.node_cache.nodes
    for name in expected.take_changed_nodes():
        node, slot = nodes.get(name), nodes.slots.get(name, -1)
        over = lacking(nodes.used_on(slot), nodes.size_of(slot)) if node else {}
        for task in list(expected.on_node(name)):
            lost_a_device = state.node_cache.devices.binder.is_forecast_stale(task.pod.uid)
            if not node or lost_a_device or not over.keys().isdisjoint(task.pod.requests):
                _drop_forecast(state, task)
                update_queueing(state, task)
    for task in expected.take_due(state.now):
        was_tried = task.pod.condition and task.pod.condition.reason != "SchedulingGated"
        if was_tried or expected.since(task) + _FORECAST_TIMEOUT_IF_UNTRIED <= state.now:
            _give_up_forecast(state, task)
        else:
            expected.check_at(task, state.now + _FORECAST_TIMEOUT)


def _give_up_forecast(state: State, task: Task) -> None:
    node = task.node
    _drop_forecast(state, task)
    if state.node_cache.fit(state.shapes.shape(task.pod)).feasible.any():
        # Its scheduler has a reason that our filters lack. Holding room for the pod, or evicting
        # for it, would be in vain, so each try comes twice as late as the last.
        task.refusal = f"{task.pod.scheduler_name} did not bind it, although node {node} had room"
        task.not_before = state.now + _FIRST_BACKOFF * 2.0 ** min(task.refusals, 20)
        task.refusals += 1
    update_queueing(state, task)


def _drop_forecast(state: State, task: Task) -> None:
    state.expected_binds.discard(task)
    updates.vacate(state, task.pod, task.node)
    state.node_cache.devices.binder.unreserve(task.pod)
    task.node = ""
    updates.note_placement(state, task)
