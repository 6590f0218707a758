"""Plans evictions for waiting pods, in a simulation of the state that is coming."""

from collections import defaultdict
from functools import cached_property
from typing import Self

from msgspec import Struct

from scheduler.core.api.resources import lacking, total
from scheduler.core.api.rows import EvictionRule, ReservationKind
from scheduler.core.framework.assignment import allocate, nodes_of
from scheduler.core.framework.drivers_share import check_drivers_share
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.framework.packing import hardest_first, pack, place_one_by_one
from scheduler.core.framework.simulation import Simulation
from scheduler.core.policies.preemption.eligibility import rules_for
from scheduler.core.policies.preemption.evictions import simulate_pending_changes
from scheduler.core.policies.preemption.rule import PreemptionRule
from scheduler.core.policies.preemption.search import Short, VictimSearch
from scheduler.core.policies.preemption.units import EvictionUnit
from scheduler.core.policies.preemption.victims import Victims, Waived
from scheduler.core.policies.preemption.waiting_claims import WaitingClaims
from scheduler.core.policies.step_counter import StepCounter
from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# Checking for unnecessary victims packs the gang again for each victim, so it is bounded.
_MAX_REPACKED_MEMBERS = 5000
_MAX_TRIES_FOR_A_GANG = 3


class Plan(Struct, frozen=True):
    rule: PreemptionRule
    node_by_task: dict[Task, str]
    victims: list[Task]


class Planner:
    """Each plan allows for the earlier ones. The simulation is undone when its block ends."""

    def __init__(
        self, state: State, step_counter: StepCounter, waived: Waived = Waived.NOTHING
    ) -> None:
        self._state = state
        self._step_counter = step_counter
        self._waived = waived
        self._future = Simulation(state)
        self.departing: defaultdict[str, list[Task]] = defaultdict(list)  # By node.
        self.searches: dict[PreemptionRule, VictimSearch] = {}
        self._claims = WaitingClaims(state, step_counter)
        self.yielded_to_a_guarantee = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()

    def undo(self) -> None:
        self._future.undo()

    def preemptors(self, eq_class: EquivalenceClass, task: Task) -> list[Task]:
        """The pods that must all get room if the task is to be of use, and have no plan yet."""
        members = eq_class.gang_members if eq_class.gang else [task]
        if task.gang and task in (replacements := task.gang.replacements()):
            members = list(filter(self._state.scheduling_queue.class_of, replacements))
        return [each for each in members if not self._victims.has_plan_for(each)]

    def plan(self, eq_class: EquivalenceClass, members: list[Task]) -> Plan | None:
        state, victims = self._state, self._victims
        if check_drivers_share(state, members[0]):
            return None
        for rule in list(rules_for(state, members, victims.leaves)):
            if not (search := self.searches.get(rule)):
                search = self.searches[rule] = VictimSearch(
                    state, victims, rule, self._step_counter
                )
            if not (found := self._make_room(members, search)):
                continue
            node_by_task, units = found
            if not units and not self._may_await_departures(eq_class, node_by_task, rule):
                continue
            if len(members) > 1 and len(units) * len(members) <= _MAX_REPACKED_MEMBERS:
                node_by_task, units = self._drop_unneeded_victims(eq_class, node_by_task, units)
            if rule.kind is EvictionRule.PRIORITY and self._claims.would_reclaim(members, units):
                self.yielded_to_a_guarantee = True
                continue
            evicted = victims.take(units, self._future)
            for task, node in node_by_task.items():
                self._future.start(task, allocate(task, node))
            victims.note_nominated(node_by_task)
            self._note_departing(evicted)
            return Plan(rule, node_by_task, evicted)
        return None

    @cached_property
    def _victims(self) -> Victims:
        """Built on first use, because in most runs no pod is allowed to preempt."""
        nominated = ReservationKind.PREEMPTION, ReservationKind.PLACEHOLDER
        self._note_departing(
            simulate_pending_changes(self._state, self._future, self._step_counter, *nominated)
        )
        victims = Victims(self._state, self._step_counter, self._waived)
        reservations = (each for each in self._state.reservations.values() if each.nominated)
        victims.note_nominated(
            task for reservation in reservations for task in reservation.node_by_task
        )
        return victims

    def _make_room(
        self, members: list[Task], search: VictimSearch
    ) -> tuple[dict[Task, str], list[EvictionUnit]] | None:
        """Find a node for each member, and the units to evict.

        The first member's victims may use up all that a guarantee or a budget lets go, where a
        larger victim would have made room for every member. So a gang tries again without them.
        """
        for _ in range(_MAX_TRIES_FOR_A_GANG):
            refusals = search.refusals
            node_by_task, units = self._make_room_one_by_one(members, search)
            if node_by_task:
                return node_by_task, units
            if not units or search.refusals == refusals:
                break
            search = search.sparing(units[:1])
        return None

    def _make_room_one_by_one(
        self, members: list[Task], search: VictimSearch
    ) -> tuple[dict[Task, str], list[EvictionUnit]]:
        """If some member finds no room, this gives no nodes, and the units chosen until then."""
        units: list[EvictionUnit] = []
        short: Short = frozenset()

        def find_node(task: Task, simulation: Simulation) -> str | None:
            nonlocal short
            if not (room := search.make_room(task, short)):
                return None
            self._victims.take(room.units, simulation)
            units.extend(room.units)
            short = room.short
            return room.node

        with Simulation(self._state) as simulation:
            nominated = self._state.nominations.ahead_of(members[0].pod)
            simulation.occupy_existing_nodes((pod, pod.nominated_node) for pod in nominated)
            members = hardest_first(self._state, members)
            assignment, refusals = place_one_by_one(self._state, members, find_node)
        if len(members) > 1:
            search.forget_nodes()
        return {} if refusals else nodes_of(assignment), units

    def _may_await_departures(
        self, eq_class: EquivalenceClass, node_by_task: dict[Task, str], rule: PreemptionRule
    ) -> bool:
        """Whether pods that need no victim may reserve the room of pods that are terminating."""
        if not self.departing:
            return False
        if rule.kind is EvictionRule.PRIORITY:
            return bool(self.searches[rule].units)
        nodes, blocked = self._state.node_cache.nodes, eq_class.blocked
        short = {blocked.shortfall.resource} if blocked and blocked.shortfall else set()
        for node in self.departing.keys() & node_by_task.values():
            wanted = total(task.pod.requests for task, n in node_by_task.items() if n == node)
            leaving = total(task.pod.requests for task in self.departing[node])
            free_now = {
                r: int(nodes.free(r)[nodes.slots[node]]) - leaving.get(r, 0) for r in wanted
            }
            short.update(lacking(wanted, free_now))
        return rule.entitles(short)

    def _drop_unneeded_victims(
        self, eq_class: EquivalenceClass, node_by_task: dict[Task, str], units: list[EvictionUnit]
    ) -> tuple[dict[Task, str], list[EvictionUnit]]:
        """Drop unnecessary victims: one member's victim may make room for an earlier member."""
        checker = FitChecker(self._state, eq_class, respects_reservations=False)
        for unit in sorted(units, key=lambda unit: unit.victim_cost, reverse=True):
            fewer = [each for each in units if each is not unit]
            with Simulation(self._state) as simulation:
                self._victims.take(fewer, simulation)
                packing = pack(self._state, list(node_by_task), checker)
            self._step_counter.steps += 10 * len(node_by_task)
            repacked = nodes_of(packing.assignment)
            if len(repacked) == len(node_by_task) and all(repacked.values()):
                node_by_task, units = repacked, fewer
        return node_by_task, units

    def _note_departing(self, tasks: list[Task]) -> None:
        for task in tasks:
            self.departing[task.node].append(task)
