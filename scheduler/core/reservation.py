"""Room that is set aside for a pod or a gang."""

from dataclasses import dataclass, field

from scheduler.core.quota.ledger import CeilingKey
from scheduler.core.resources import Resources, add
from scheduler.core.rows import ReservationKind
from scheduler.core.task import Task


@dataclass(slots=True, eq=False)
class Reservation:
    """Sets aside the members' requests, not whole nodes: others may use the rest."""

    kind: ReservationKind
    since: float
    places: dict[Task, str]  # Each member's node, or nothing while only quota is set aside.
    requests: Resources
    ceilings: tuple[CeilingKey, ...]  # The limits under which `requests` is set aside.
    awaits: list[Task] = field(default_factory=list)  # Pods whose room it is to inherit.
    within_quota: bool = False  # It replaces a placeholder that was at least as large.
    lacking: float = float("inf")  # The least that it has been short of, and when.
    progressed: float = 0.0
    rooms: dict[str, dict[str, int]] = field(init=False)

    def __post_init__(self) -> None:
        self.progressed = self.since
        self.rooms = {}
        for task, node in self.places.items():
            if node:
                add(self.rooms.setdefault(node, {}), task.pod.requests)

    @property
    def first(self) -> Task:
        return next(iter(self.places))

    @property
    def firm(self) -> bool:
        """Pods were removed for it, so it yields to nobody."""
        return self.kind is not ReservationKind.STARVATION

    @property
    def awaited(self) -> list[Task]:
        return [task for task in self.awaits if task.charged]
