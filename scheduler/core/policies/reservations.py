"""Sets room aside for a pod or gang that has waited long, so that smaller ones cannot starve it."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from scheduler.core.policies.effort import Effort
from scheduler.core.policies.packing import hardest_first
from scheduler.core.quota.ledger import Shortfall
from scheduler.core.reservation import Reservation
from scheduler.core.resources import Resources, add, covers, excess, total
from scheduler.core.rows import ReservationKind
from scheduler.core.seating import Seating
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial
from scheduler.core.waiting import filing
from scheduler.core.waiting.backlog import Cohort

_LEAST_PATIENCE = 60.0
_PATIENCE_IN_DELAYS = 10
_MOST_DOUBLINGS = 8


class Reserver:
    USUAL_STEPS = 10

    def __init__(self, state: State, effort: Effort) -> None:
        self._state = state
        self._effort = effort
        self._share_is_taken = False

    def begin(self) -> None:
        self._share_is_taken = False

    def consider(self, cohort: Cohort) -> None:
        """Make, extend, move or give up a cohort's reservation. Call it oldest first."""
        state, head = self._state, cohort.head
        own = state.reservations.get(cohort)
        if own and own.firm:
            return
        if not own and not self._effort.has_come(self._eligible_at(cohort)):
            return
        members = cohort.next_to_start
        cost = total([cohort.missing, *(task.cost for task in members)])
        short = state.ledger.shortfall(head.app, cost, Seating(state, cohort).held)
        if not members or any(excess(cost, each.max) for each in state.ledger.ceilings(head.app)):
            state.set_reservation(cohort, None)
        elif not own:
            self._reserve(cohort, cost, short)
        elif self._is_outdated(own, cohort, short):
            if not self._reserve(cohort, cost, short):
                state.set_reservation(cohort, None)
        elif self._has_stalled(own, short):
            head.stalls += 1
            if not (own.rooms and self._reserve(cohort, cost, short, avoid=own.rooms)):
                head.reserve_after = 2 * state.now - own.progressed
                state.set_reservation(cohort, None)

    def _eligible_at(self, cohort: Cohort) -> float:
        head = cohort.head
        owed = head.app.gang and head.app.gang.incomplete
        delay = 0.0 if owed else head.app.queue.policy.reservation_delay
        return max(cohort.stuck_since + delay, head.reserve_after)

    def _is_outdated(self, own: Reservation, cohort: Cohort, short: Shortfall | None) -> bool:
        """Whether it should now hold something else, or hold it somewhere else."""
        if own.places.keys() != set(cohort.next_to_start):
            return True
        if not own.rooms:
            needs_nodes = not cohort.missing and not cohort.head.gated
            if short.ceiling.key not in own.ceilings if short else needs_nodes:
                return True
            return self._find_nodes(cohort, ()) is None
        fleet = self._state.fleet
        self._effort.steps += 5 * len(own.places)
        return not all(
            (node := fleet.nodes.get(name))
            and covers(node.allocatable, own.rooms[name])
            and fleet.fit(task.shape).but_for_room()[fleet.nodes.slots[name]]
            for task, name in own.places.items()
            if name
        )

    def _has_stalled(self, own: Reservation, short: Shortfall | None) -> bool:
        if (lacking := self._lacking(own, short)) < own.lacking:
            own.lacking, own.progressed = lacking, self._state.now
        # Patience doubles, so that it outgrows the running pods however long they take.
        delay, stalls = own.first.app.queue.policy.reservation_delay, own.first.stalls
        patience = max(_LEAST_PATIENCE, _PATIENCE_IN_DELAYS * delay)
        return self._effort.has_come(own.progressed + patience * 2 ** min(stalls, _MOST_DOUBLINGS))

    def _lacking(self, own: Reservation, short: Shortfall | None) -> float:
        nodes = self._state.fleet.nodes
        lacking = (short.used + short.wanted - short.limit) / short.wanted if short else 0.0
        for node, room in own.rooms.items():
            for resource, amount in room.items():
                lacking += max(0, amount - int(nodes.free(resource)[nodes.slots[node]])) / amount
        return lacking

    def _reserve(
        self, cohort: Cohort, cost: Resources, short: Shortfall | None, avoid: Collection[str] = ()
    ) -> bool:
        """In its quota; and once that admits it, on nodes. Nothing for what can never fit."""
        state = self._state
        ceilings = state.ledger.ceiling_keys(cohort.head.app)
        others = [each for holder, each in state.reservations.items() if holder is not cohort]
        self._effort.steps += len(others)
        if short:
            # Levels above the one that stops it stay open to others, and a level has one holder.
            ceilings = ceilings[: ceilings.index(short.ceiling.key) + 1]
            if any(each.ceilings[-1:] == ceilings[-1:] and not each.rooms for each in others):
                return False
        elif self._share_is_taken:
            return False
        if (places := self._find_nodes(cohort, avoid)) is None:
            return False
        if short:
            places = dict.fromkeys(places, "")
        elif not self._is_within_share(places.values(), others):
            self._share_is_taken = True  # Those who came later must not get in ahead of it.
            return False
        reservation = Reservation(ReservationKind.STARVATION, state.now, places, cost, ceilings)
        state.set_reservation(filing.single_out(state, cohort.head), reservation)
        return True

    def _is_within_share(self, nodes: Collection[str], others: list[Reservation]) -> bool:
        """The first holder is exempt, or a gang larger than the share would starve."""
        taken = {node for each in others if not each.firm for node in each.rooms}
        most = self._state.options.reserved_share * self._state.fleet.nodes.count
        return not taken or len(taken.union(nodes)) <= most

    def _find_nodes(self, cohort: Cohort, avoid: Collection[str]) -> dict[Task, str] | None:
        """Where each member would fit once running pods end, and has least to wait for."""
        state = self._state
        aside: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for holder, other in state.reservations.items():
            if holder is not cohort:
                for node, room in other.rooms.items():
                    add(aside[node], room)
        places: dict[Task, str] = {}
        with Trial(state) as trial:
            for task in hardest_first(state, cohort.next_to_start):
                if task.gated:
                    places[task] = ""
                elif nearest := self._nearest_to_free(task, aside, places, avoid):
                    places[task] = nearest
                    trial.occupy(task.pod, nearest)
                else:
                    return None
        return places

    def _nearest_to_free(
        self,
        task: Task,
        aside: defaultdict[str, dict[str, int]],
        fellows: dict[Task, str],
        avoid: Collection[str],
    ) -> str | None:
        fleet, nodes = self._state.fleet, self._state.fleet.nodes
        candidates = fleet.fit(task.shape).but_for_room()
        lacking = np.zeros(len(nodes))
        for resource, amount in task.shape.requests:
            candidates &= nodes.allocatable(resource) >= amount
            free = nodes.free(resource).astype(float)
            for name, room in aside.items():
                if name in nodes.slots:
                    free[nodes.slots[name]] -= room.get(resource, 0)
            lacking += np.maximum(amount - free, 0) / amount
        self._effort.steps += 10 + len(aside) + len(nodes) // 100
        while candidates.any():
            slot = nodes.first(candidates & (lacking == lacking[candidates].min()))
            candidates[slot] = False
            name, node = nodes.names[slot], nodes.nodes[slot]
            self._effort.steps += 5
            # Of what is there, only daemons and the gang's own members will never end.
            lasting = [
                pod.requests
                for uid, pod in nodes.occupants[slot].items()
                if pod.daemon or self._state.tasks.get(uid) in fellows
            ]
            needed = total([task.pod.requests, aside.get(name, {}), *lasting])
            if node and name not in avoid and covers(node.allocatable, needed):
                return name
        return None
