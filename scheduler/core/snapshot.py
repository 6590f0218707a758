"""The live state as immutable facts, from which another thread can build a core of its own."""

from collections.abc import Mapping
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.events import ClusterObject, Configured
from scheduler.core.objects.pod import Pod
from scheduler.core.options import Options
from scheduler.core.quota.ledger import CeilingKey
from scheduler.core.reservation import Reservation
from scheduler.core.resources import Resources
from scheduler.core.rows import GangState, ReservationKind, TaskState
from scheduler.core.scheduler import Scheduler
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.waiting import filing


class _Claim(Struct, frozen=True):
    """A reservation, with UIDs for its tasks."""

    kind: ReservationKind
    places: Mapping[str, str]
    requests: Resources
    ceilings: tuple[CeilingKey, ...]
    awaits: tuple[str, ...]
    within_quota: bool


class Snapshot:
    """Taking one copies references alone, so it barely interrupts scheduling."""

    def __init__(self, state: State) -> None:
        self.now = state.now
        self.configured = Configured(state.config, state.queues.overlay)
        self._options: Options = replace(state.options, shadow=False)
        self._objects: list[ClusterObject] = [
            *state.fleet.objects(),
            *state.budgets.values(),
            *state.priority_classes.values(),
            *state.strangers.values(),
            *(_as_decided(task) if task.charged else task.pod for task in state.tasks.values()),
        ]
        # What a restart would forget, but the next cycle would not.
        self._claims = [
            _claim(each) for each in sorted(state.reservations.values(), key=attrgetter("turn"))
        ]
        self._timed_out = {
            key: app.gang.state
            for key, app in state.applications.items()
            if app.gang and app.gang.state in (GangState.DISSOLVED, GangState.FAILED)
        }

    def revive(self) -> Scheduler:
        core = Scheduler(self._options)
        core.restore(self.configured, self._objects, self.now)
        state = core.state
        for key, outcome in self._timed_out.items():
            if (app := state.applications.get(key)) and app.gang:
                app.gang.state, app.gang.company = outcome, set(app.tasks.values())
                filing.refile(state, app)
        for claim in self._claims:
            _reserve(state, claim)
        return core


def as_started(task: Task, since: float) -> Pod:
    """The pod as the cluster will show it once our bind or patch has landed."""
    return replace(task.pod, node=task.node, gates=(), admission=task.admission(), bound_at=since)


def _as_decided(task: Task) -> Pod:
    settled = task.state is TaskState.BOUND and task.pod.admission and task.pod.bound_at
    pod = task.pod if settled else as_started(task, task.since)
    return replace(pod, terminating=True) if task.dismissed else pod


def _claim(held: Reservation) -> _Claim:
    places = {task.pod.uid: node for task, node in held.places.items()}
    awaits = tuple(task.pod.uid for task in held.awaited)
    return _Claim(held.kind, places, held.requests, held.ceilings, awaits, held.within_quota)


def _reserve(state: State, claim: _Claim) -> None:
    places = {state.tasks[uid]: node for uid, node in claim.places.items()}
    # A pod that is placed afresh may be in another queue by now, or in none.
    first = next(iter(places))
    if first.cohort and set(claim.ceilings) <= set(state.ledger.ceiling_keys(first.app)):
        awaits = [state.tasks[uid] for uid in claim.awaits]
        held = Reservation(
            claim.kind,
            state.now,
            places,
            claim.requests,
            claim.ceilings,
            awaits,
            claim.within_quota,
        )
        state.set_reservation(filing.single_out(state, first), held)
