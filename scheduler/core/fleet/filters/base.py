"""What a filter is."""

from collections.abc import Hashable, Iterable, Sequence

from msgspec import Struct

from scheduler.core.fleet.nodes import Mask, NodeTable
from scheduler.core.fleet.shape import Shape
from scheduler.core.objects.pod import Pod

# A name for a kind of change. Parked pods wait on topics, and changes stir them.
Topic = Hashable
NODES: Topic = "a node came, went or changed"
ROOM: Topic = "a pod left a node or shrank"


class Refusal(Struct, frozen=True):
    reason: str
    nodes: Mask
    lifted_by: tuple[Topic, ...] = ()  # Beyond `NODES`, which may lift any refusal.
    by_occupants: bool = False  # Whether removing pods from such a node might lift it.


class Filter:
    """One rule. `occupy` and `vacate` must undo each other exactly: trials depend on it."""

    def __init__(self, nodes: NodeTable) -> None:
        self.nodes = nodes

    def rejection(self, shape: Shape) -> Refusal | None:
        """A reason against every node, which comes before all other reasons."""
        return None

    def refusals(self, shape: Shape) -> Sequence[Refusal]:
        """The nodes that this rule refuses. A node may stand under several reasons."""
        raise NotImplementedError

    def occupy(self, pod: Pod, slot: int) -> Iterable[Topic]:
        return ()

    def vacate(self, pod: Pod, slot: int) -> Iterable[Topic]:
        return ()

    def recount(self) -> Iterable[str]:
        """Rebuild this filter's counts from the nodes' occupants, and name what differed."""
        return ()
