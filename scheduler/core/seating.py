"""May a task start, and where? Limits first, then filters, then what is reserved for others."""

from collections import defaultdict

from scheduler.core.fleet.friction import may_repel
from scheduler.core.fleet.nodes import Mask
from scheduler.core.quota.ledger import CeilingKey
from scheduler.core.reservation import Reservation
from scheduler.core.resources import Resources, add
from scheduler.core.state import State
from scheduler.core.task import Application, Task
from scheduler.core.trial import Trial
from scheduler.core.waiting import waits
from scheduler.core.waiting.backlog import ANY_CHANGE, Blocked, Cohort


class Seating:
    """Answers for one cohort while no reservation changes; with no cohort, ignores them all."""

    def __init__(self, state: State, cohort: Cohort | None) -> None:
        self._state = state
        self.own: Reservation | None = None
        self._others: list[Reservation] = []
        if cohort and state.reservations:
            self.own = state.reservations.get(cohort)
            self._others = _respected(state, cohort.head, self.own)
        self.held: defaultdict[CeilingKey, dict[str, int]] = defaultdict(dict)
        for other in self._others:
            for key in other.ceilings:
                add(self.held[key], other.requests)

    def check_limits(self, app: Application, cost: Resources, asker: str) -> Blocked | None:
        ledger = self._state.ledger
        if short := ledger.shortfall(app, cost):
            # An application that starts running is no longer held by the count of them.
            topics = {short.ceiling.key} if short.resource else {short.ceiling.key, app}
            wait = waits.over_limit(short, asker=asker)
            return Blocked(wait, frozenset(topics), wants_room=bool(short.resource))
        if self.held and (short := ledger.shortfall(app, cost, self.held)):
            holder = next(each for each in self._others if short.ceiling.key in each.ceilings)
            return _reserved(f"the quota left in {short.ceiling.queue.path}", holder)
        return None

    def open_nodes(self, task: Task) -> Mask | Blocked:
        fit = self._state.fleet.fit(task.shape)
        if not fit.feasible.any():
            reasons, topics = fit.reasons()
            return Blocked(waits.no_node(reasons), frozenset(topics), wants_room=True)
        if not self._others:
            return fit.feasible
        unreserved = self._unreserved(task, fit.feasible.copy())
        if unreserved.any():
            return unreserved
        slots = self._state.fleet.nodes.slots
        in_the_way = (
            other
            for other in self._others
            if any(node in slots and fit.feasible[slots[node]] for node in other.rooms)
        )
        return _reserved("the room that would fit it", next(in_the_way, self._others[0]))

    def choose(self, task: Task, candidates: Mask) -> str:
        """The node that was reserved for the task if that is open, or else the best."""
        fleet = self._state.fleet
        node = self.own.places.get(task, "") if self.own else ""
        if node in fleet.nodes.slots and candidates[fleet.nodes.slots[node]]:
            return node
        return fleet.choose(task.shape, candidates)

    def explain(self, blocked: Blocked) -> Blocked:
        """One who only waits for evicted pods to leave needs neither nodes nor quota."""
        if not (self.own and (awaited := self.own.awaited)):
            return blocked
        detail = f"room is being made for it: waiting for {len(awaited)} pod(s) to leave"
        return Blocked(waits.deferred("making room", detail), blocked.topics | set(awaited))

    def _unreserved(self, task: Task, candidates: Mask) -> Mask:
        nodes = self._state.fleet.nodes
        aside: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for other in self._others:
            for node, room in other.rooms.items():
                if (slot := nodes.slots.get(node)) is not None and candidates[slot]:
                    add(aside[slot], room)
        for slot, room in aside.items():
            candidates[slot] = all(
                amount + room.get(resource, 0) <= int(nodes.free(resource)[slot])
                for resource, amount in task.shape.requests
            )
        # Where pods were evicted for someone, its ports and anti-affinity are kept too.
        expected = [
            (member.pod, node)
            for other in self._others
            if other.firm
            for member, node in other.places.items()
            if node in nodes.slots and may_repel(member.pod, task.pod)
        ]
        if expected and candidates.any():
            with Trial(self._state) as trial:
                for pod, node in expected:
                    trial.occupy(pod, node)
                candidates &= self._state.fleet.fit(task.shape).but_for_room()
        return candidates


def _respected(state: State, task: Task, own: Reservation | None) -> list[Reservation]:
    """Of two holders only the later gives way, so that they never wait for each other."""
    respected = []
    earlier = True
    for other in state.reservations.values():
        if other is own:
            earlier = False
        elif own and own.firm != other.firm:
            if other.firm:
                respected.append(other)
        elif earlier and (other.firm or not _passes(task, other)):
            respected.append(other)
    return respected


def _passes(task: Task, reservation: Reservation) -> bool:
    """A reservation yields to a higher priority, and to a queue below its guarantee."""
    holder = reservation.first
    if (gang := task.app.gang) and gang.incomplete and holder.app is not task.app:
        return not (holder.app.gang and holder.app.gang.incomplete)
    if _priority_beside(task, holder) > _priority_beside(holder, task):
        return True
    return _is_owed(task, task.cost, holder) and not _is_owed(holder, reservation.requests, task)


def _priority_beside(task: Task, rival: Task) -> int:
    priority = task.pod.priority
    for queue in task.app.queue.apart_from(rival.app.queue):
        priority = queue.priority_outside(priority)
    return priority


def _is_owed(task: Task, cost: Resources, rival: Task) -> bool:
    guarantor = task.app.queue.guarantor(cost)
    return guarantor is not None and guarantor not in rival.app.queue.lineage


def _reserved(what: str, holder: Reservation) -> Blocked:
    detail = f"{what} is reserved for {holder.first.pod.full_name}"
    return Blocked(waits.deferred("reserved", detail), frozenset({ANY_CHANGE}), wants_room=True)
