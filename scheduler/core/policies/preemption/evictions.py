"""Asking for an eviction, and recording who caused it."""

from scheduler.core.api.decisions import Evict
from scheduler.core.api.rows import EvictionRow, EvictionRule, Party, ReservationKind
from scheduler.core.cache import admitted_pods, updates
from scheduler.core.framework.simulation import Simulation
from scheduler.core.policies.preemption.victims import is_overdue
from scheduler.core.policies.step_counter import StepCounter
from scheduler.core.state import pricing
from scheduler.core.state.allocation import Allocation
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

_EVICTION_BACKOFF = 10.0


def simulate_pending_changes(
    state: State, simulation: Simulation, step_counter: StepCounter, *kinds: ReservationKind
) -> list[Task]:
    """Simulate the changes that are under way, so that nothing is freed twice.

    Terminating pods end, and the holders of reservations of `kinds` start. Returns the terminating
    pods.
    """
    departing = [task for task in state.pods.leaving if not is_overdue(task, step_counter)]
    simulation.clear_unused_claims()
    for task in departing:
        simulation.end(task)
    for reservation in (each for each in state.reservations.values() if each.kind in kinds):
        for task, node in reservation.node_by_task.items():
            simulation.start(task, Allocation("", pricing.cost_on(state, task, node)))
            simulation.occupy_existing_nodes([(task.pod, node)])
    step_counter.steps += 4 * (len(departing) + len(state.reservations))
    return departing


def evict(state: State, victim: Task, rule: EvictionRule, why: str, preemptor: Task | None) -> None:
    parties = _party(victim), _party(preemptor) if preemptor else None
    victim.eviction = EvictionRow(state.now, rule, why, victim.bound_node, victim.since, *parties)
    updates.request_removal(state, victim)
    state.decisions.add(Evict(victim.pod, why))
    admitted_pods.update_queueing(state, victim)
    if gang := victim.gang:
        gang.decided_for.clear()  # If no member survives, even the waiting ones form a new gang.


def first_to_try(victims: list[Task]) -> list[Task]:
    """Those that were refused before, if any. If they are again, the rest would go in vain."""
    return [task for task in victims if task.no_eviction_before] or victims


def eviction_refused(state: State, victim: Task, why: str) -> None:
    if victim.eviction:
        victim.eviction, victim.removal_requested = None, False
        victim.no_eviction_before = state.now + _EVICTION_BACKOFF
        updates.note_placement(state, victim)
        admitted_pods.update_queueing(state, victim)
        state.scheduling_queue.notify()
        state.journal.note("warning", f"{victim.pod.full_name} could not be evicted: {why}")


def _party(task: Task) -> Party:
    pod, app = task.pod, task.app
    return Party(
        uid=pod.uid,
        namespace=pod.namespace,
        name=pod.name,
        application=app.name,
        user=app.user,
        priority=pod.priority,
        requests=task.cost,
        queue=app.queue.path,
        queue_allocated=dict(app.queue.usage.used),
        queue_guaranteed=app.queue.quota.guaranteed,
        queue_max=app.queue.max,
        workload=task.workload,
    )
