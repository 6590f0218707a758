"""What the scheduling pass decides for one pod that can start."""

from msgspec import Struct

from scheduler.core.api.objects.selectors import NodeTerm
from scheduler.core.api.resources import Resources


class Allocation(Struct, frozen=True, gc=False):
    """Where one pod will run, and what its queue, user and group will be charged there."""

    node: str  # In gate mode this is a forecast, and is empty if no node fits.
    cost: Resources
    # For a gated pod, the flavors that it must be kept off, and the node affinity to add to it.
    closed_flavors: frozenset[str] = frozenset()
    narrowing: tuple[NodeTerm, ...] = ()
