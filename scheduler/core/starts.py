"""From the choice of a node to the cluster's answer: assume, then confirm or take back."""

from scheduler.core.decisions import Admit, Announce, Bind, BindVolumes
from scheduler.core.reservation import Reservation
from scheduler.core.rows import GangState, ReservationKind, TaskState
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.waiting import filing

_LONGEST_BACKOFF = 60.0
_REFUSALS_WORTH_HOLDING_FOR = 3
_UNMETERED = "The devices that this pod gets through resource claims are counted by no quota"


def assume(state: State, task: Task, node: str) -> None:
    """Charge a task at once, before anything is sent. With no node, it is admitted."""
    pod = task.pod
    filing.unfile(state, task)
    task.wait, task.node, task.first_requests = None, node, pod.requests
    state.charge(task)
    if not node:
        state.set_state(task, TaskState.ADMITTED)
        state.decisions.append(Admit(pod, task.admission()))
        if pod.claims_devices:
            state.decisions.append(Announce(pod, "UnmeteredDevices", _UNMETERED))
        return
    state.occupy(pod, node)
    state.set_state(task, TaskState.ASSUMED, node)
    if not pod.constraints.claims:
        _bind(state, task)
        return
    if claims := state.fleet.volumes.reserve(pod, node):
        state.decisions.append(BindVolumes(pod, node, claims))
    if state.fleet.volumes.progress(pod, node) is True:
        _bind(state, task)
    else:
        state.provisioning[task] = state.now + state.options.volume_timeout
        state.provisioning_changed = True


def check_provisioning(state: State) -> None:
    """Bind the pods whose volumes are ready, and give up on those whose volumes will not be."""
    for task, deadline in list(state.provisioning.items()):
        if state.provisioning_changed or deadline <= state.now or task.leaving:
            _check_volumes(state, task)
    state.provisioning_changed = False


def confirm(state: State, task: Task) -> None:
    """The cluster shows the pod on a node, or without our gate."""
    pod, gang = task.pod, task.app.gang
    if not pod.node and state.is_ours(pod):
        # Admitted, and now ours to place: it takes its turn like any other.
        _requeue(state, task)
        return
    if gang and task in gang.started:
        gang.confirmed = True
    if pod.node:
        _forget_volumes(state, task)
        state.set_state(task, TaskState.BOUND, pod.node)
        state.touch()


def refuse(state: State, task: Task, why: str) -> None:
    """Take an assumption back, and let others pass for a while."""
    node, app = task.node, task.app
    task.refusals += 1
    task.refusal = why
    task.not_before = state.now + min(2.0 ** min(task.refusals - 1, 10), _LONGEST_BACKOFF)
    _requeue(state, task)
    if not (gang := app.gang) or not gang.incomplete or not gang.counts(task.pod):
        return
    if not gang.started and not gang.confirmed:
        gang.state, gang.deadline = GangState.WAITING, None
        filing.refile(state, app)
    elif task.cohort and task.refusals <= _REFUSALS_WORTH_HOLDING_FOR:
        # The rest of its gang is running and waits for it.
        ceilings = state.ledger.ceiling_keys(app)
        kept = Reservation(ReservationKind.STARVATION, state.now, {task: node}, task.cost, ceilings)
        state.set_reservation(task.cohort, kept)


def release(state: State, task: Task) -> None:
    state.discharge(task)
    _forget_volumes(state, task)
    if task.node:
        state.vacate(task.pod, task.node)
    if task.leaving:
        state.stir((task,))  # A reservation may have been waiting for it.


def _requeue(state: State, task: Task) -> None:
    release(state, task)
    task.node = ""
    state.set_state(task, TaskState.PENDING)
    filing.file(state, task)


def _bind(state: State, task: Task) -> None:
    state.decisions.append(Bind(task.pod, task.node, task.admission()))


def _check_volumes(state: State, task: Task) -> None:
    progress = state.fleet.volumes.progress(task.pod, task.node)
    if isinstance(progress, str):
        refuse(state, task, progress)
    elif task.leaving or not state.fleet.nodes.get(task.node):
        refuse(state, task, f"the pod or node {task.node} went while volumes were being bound")
    elif progress:
        del state.provisioning[task]
        _bind(state, task)
    elif state.provisioning[task] <= state.now:
        waited = f"{state.options.volume_timeout:g} s"
        refuse(state, task, f"its volumes were not bound on node {task.node} within {waited}")


def _forget_volumes(state: State, task: Task) -> None:
    if task.pod.constraints.claims:
        state.provisioning.pop(task, None)
        state.stir(state.fleet.volumes.release(task.pod.uid))
