"""Plans evictions for waiting pods, and keeps the room for them until their victims have gone."""

from functools import cached_property
from typing import Self

from msgspec import Struct

from scheduler.core.policies.effort import Effort
from scheduler.core.policies.packing import hardest_first, pack
from scheduler.core.policies.preemption.evictions import evict, foresee
from scheduler.core.policies.preemption.grounds import Ground, grounds_for, may_have_grounds
from scheduler.core.policies.preemption.search import Search
from scheduler.core.policies.preemption.victims import Unit, Victims, is_overdue, tasks_of
from scheduler.core.reservation import Reservation
from scheduler.core.resources import total
from scheduler.core.rows import EvictionRule, ReservationKind
from scheduler.core.seating import Seating
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial
from scheduler.core.waiting import filing
from scheduler.core.waiting.backlog import Cohort

# Sparing a gang's victims packs the gang again for each of them.
_MOST_REPACKED_MEMBERS = 10_000


class Plan(Struct, frozen=True):
    ground: Ground
    places: dict[Task, str]
    victims: list[Task]


class Preemptor:
    """Plans in a trial of the cluster to come, and carries the plans out when the block ends."""

    def __init__(self, state: State, effort: Effort) -> None:
        self._state = state
        self._effort = effort
        self._future = Trial(state)
        self._departing: list[Task] = []
        self._plans: list[Plan] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._future.undo()
        for plan in self._plans:
            self._carry_out(plan)

    def plan_for(self, cohort: Cohort) -> None:
        own = self._state.reservations.get(cohort)
        if cohort.missing or (own and own.firm):
            return
        searches: dict[Ground, Search] = {}
        asks = [cohort.roster] if cohort.gang else ([task] for task in cohort.tasks)
        for members in asks:
            if not may_have_grounds(self._state, members[0], self._effort):
                return
            victims, cost = self._victims, total(task.cost for task in members)
            for ground in grounds_for(self._state, members[0], cost):
                if ground not in searches:
                    searches[ground] = Search(self._state, victims, ground, self._effort)
                if plan := self._plan(members, ground, searches[ground]):
                    self._plans.append(plan)
                    break
            else:
                return

    @cached_property
    def _victims(self) -> Victims:
        """Looks ahead on first use, since most reviews find nobody who may preempt."""
        self._departing = foresee(self._state, self._future, self._effort)
        return Victims(self._state, self._effort)

    def _plan(self, members: list[Task], ground: Ground, search: Search) -> Plan | None:
        state = self._state
        places: dict[Task, str] = {}
        units: list[Unit] = []
        with Trial(state) as trial:
            for task in hardest_first(state, members):
                if not (found := search.make_room(task)):
                    return None
                places[task], going = found
                self._victims.take(going, trial)
                trial.start(task, places[task])
                units += going
        # With no victim of its own, it may still claim the room of pods that are leaving anyway.
        entitled = units or ground.rule is not EvictionRule.PRIORITY or search.units
        if not entitled or not (units or self._departing):
            return None
        if len(members) > 1 and len(units) * len(members) <= _MOST_REPACKED_MEMBERS:
            places = self._spare_needless(units, places)
        self._victims.take(units, self._future)
        for task, node in places.items():
            self._future.start(task, node)
        self._departing += tasks_of(units)
        return Plan(ground, places, tasks_of(units))

    def _spare_needless(self, units: list[Unit], places: dict[Task, str]) -> dict[Task, str]:
        """A later member's victim may have made room for an earlier member too."""
        seating = Seating(self._state, None)
        for unit in sorted(units, key=lambda unit: unit.harm, reverse=True):
            with Trial(self._state) as trial:
                self._victims.take([each for each in units if each is not unit], trial)
                packing = pack(self._state, list(places), seating)
            self._effort.steps += 10 * len(places)
            if len(packing.places) == len(places):
                units.remove(unit)
                places = packing.places
        return places

    def _carry_out(self, plan: Plan) -> None:
        state, asker = self._state, next(iter(plan.places))
        why = f"Preempted by {asker.pod.full_name}, {plan.ground.describe()}"
        for victim in plan.victims:
            evict(state, victim, plan.ground.rule, why, asker)
        nodes = set(plan.places.values())
        nearby = [task for task in self._departing if task.node in nodes]
        reservation = Reservation(
            ReservationKind.PREEMPTION,
            state.now,
            plan.places,
            total(task.cost for task in plan.places),
            state.ledger.ceiling_keys(asker.app),
            awaits=list(dict.fromkeys(plan.victims + nearby)) or self._departing,
        )
        cohort = filing.single_out(state, asker)
        state.set_reservation(cohort, None)  # So that it ranks behind the claims made before it.
        state.set_reservation(cohort, reservation)


def drop_lapsed(state: State, effort: Effort) -> None:
    """Give up the claims that will not come true as planned, so that they are planned afresh."""
    effort.steps += len(state.reservations)
    for cohort, claim in list(state.reservations.items()):
        if not claim.firm:
            continue
        awaited = claim.awaited
        in_vain = not awaited and cohort.blocked is not None
        stuck = any(not task.leaving or is_overdue(task, effort) for task in awaited)
        if in_vain or stuck or not all(map(state.fleet.nodes.get, claim.rooms)):
            state.set_reservation(cohort, None)
