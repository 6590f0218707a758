"""Where waiting pods would fit once the running ones end, and have least to wait for."""

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from scheduler.core.fleet.columns import Scores
from scheduler.core.policies.effort import Effort
from scheduler.core.policies.packing import hardest_first
from scheduler.core.resources import Resources
from scheduler.core.seating import Seating
from scheduler.core.state import State
from scheduler.core.task import Task
from scheduler.core.trial import Trial


class Prospects:
    """Holds while no node or occupant changes."""

    def __init__(self, state: State, effort: Effort) -> None:
        self._state = state
        self._nodes = state.fleet.nodes
        self._effort = effort

    def find(
        self, members: list[Task], seating: Seating, avoid: Collection[str]
    ) -> dict[Task, str] | None:
        """A node for each member, or None. Those that it holds are kept while they will do."""
        own = seating.own
        if own and own.rooms and own.places.keys() == set(members) and not avoid:
            members, held = list(own.places), own.places
            return self._place(members, seating, held, ()) or self._place(members, seating, {}, ())
        return self._place(hardest_first(self._state, members), seating, {}, avoid)

    def _place(
        self, members: list[Task], seating: Seating, held: dict[Task, str], avoid: Collection[str]
    ) -> dict[Task, str] | None:
        nodes = self._nodes
        resources = {resource for task in members for resource in task.pod.requests}
        aside = self._columns(self._reserved_ahead(seating))
        # What each node has for them now, and will have in the end.
        free = {r: nodes.free(r) - aside.get(r, 0.0) for r in resources}
        room = {r: nodes.allocatable(r) - aside.get(r, 0.0) for r in resources}
        for resource in resources:
            room[resource] -= self._daemons.get(resource, 0.0)
        allowed = ~nodes.only(*avoid)

        places = dict.fromkeys(members, "")
        with Trial(self._state) as trial:
            for task in (each for each in members if not each.gated):
                self._effort.steps += 10 + len(nodes) // 250
                candidates = self._state.fleet.fit(task.shape).but_for_room() & allowed
                lacking = np.zeros(len(nodes))
                for resource, amount in task.shape.requests:
                    candidates &= room[resource] >= float(amount)
                    lacking += np.maximum(float(amount) - free[resource], 0) / float(amount)
                if not candidates.any():
                    return None
                slot = nodes.slots.get(held.get(task, ""))
                if slot is None or not candidates[slot]:
                    slot = nodes.first(candidates & (lacking == lacking[candidates].min()))
                places[task] = nodes.names[slot]
                trial.occupy(task.pod, places[task])
                for resource, amount in task.shape.requests:
                    free[resource][slot] -= amount
                    room[resource][slot] -= amount
        return places

    def _reserved_ahead(self, seating: Seating) -> list[tuple[int, Resources]]:
        slots, reserved = self._nodes.slots, self._state.reservations.on_node
        self._effort.steps += len(reserved)
        return [
            (slots[node], other.rooms[node])
            for node, others in reserved.items()
            for other in others
            if node in slots and seating.is_behind(other)
        ]

    @cached_property
    def _daemons(self) -> dict[str, Scores]:
        """The room of the only pods that never end."""
        self._effort.steps += (len(self._state.tasks) + len(self._state.strangers)) // 20
        return self._columns(
            (slot, pod.requests) for pod, slot in self._nodes.placed() if pod.daemon
        )

    def _columns(self, rooms: Iterable[tuple[int, Resources]]) -> dict[str, Scores]:
        columns: dict[str, Scores] = {}
        for slot, room in rooms:
            for resource, amount in room.items():
                if resource not in columns:
                    columns[resource] = np.zeros(len(self._nodes))
                columns[resource][slot] += amount
        return columns
