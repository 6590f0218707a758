"""The admitted pods that hold room on the node where we expect their scheduler to bind them."""

import heapq
from collections.abc import Collection
from itertools import count

from scheduler.core.nodes.indexes import remove_from
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.task import Task


class ExpectedBinds:
    def __init__(self) -> None:
        self._entries: dict[Task, tuple[str, float]] = {}  # Its node, and since when.
        self._on_node: dict[str, dict[Task, None]] = {}
        self.changed_nodes: dict[str, None] = {}
        self._checks: list[tuple[float, int, float, Task]] = []
        self._serial = count()
        # Gang members, and pods for which room was made. No other pod may be let near their nodes.
        # Each has the reservation that it held until now, if it had one.
        self.protected: dict[Task, Reservation | None] = {}

    def __contains__(self, task: Task) -> bool:
        return task in self._entries

    def since(self, task: Task) -> float:
        return self._entries[task][1]

    def on_node(self, node: str) -> Collection[Task]:
        return self._on_node.get(node, ())

    def add(self, task: Task, now: float, reservation: Reservation | None) -> None:
        self._entries[task] = task.node, now
        self._on_node.setdefault(task.node, {})[task] = None
        if task.is_member or reservation:
            self.protected[task] = reservation

    def discard(self, task: Task) -> None:
        if entry := self._entries.pop(task, None):
            remove_from(self._on_node, entry[0], task)
            self.protected.pop(task, None)

    def check_at(self, task: Task, moment: float) -> None:
        heapq.heappush(self._checks, (moment, next(self._serial), self.since(task), task))

    def note_change(self, node: str) -> None:
        """The node has changed, or has gained a pod."""
        if node in self._on_node:
            self.changed_nodes[node] = None

    def take_changed_nodes(self) -> Collection[str]:
        changed, self.changed_nodes = self.changed_nodes, {}
        return changed

    def take_due(self, now: float) -> list[Task]:
        due: dict[Task, None] = {}
        while self._checks and self._checks[0][0] <= now:
            _, _, since, task = heapq.heappop(self._checks)
            if task in self and self.since(task) == since:
                due[task] = None
        return list(due)
