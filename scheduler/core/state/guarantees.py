"""What a request may claim under the guarantees above it, resource by resource."""

from collections.abc import Set

from msgspec import Struct

from scheduler.core.api.resources import Resources
from scheduler.core.state.queue import Queue


class Entitlement(Struct, frozen=True):
    """The requested resources that one level of the tree guarantees."""

    queue: Queue
    within: frozenset[str]  # The whole request of each of these fits the unused guarantee.
    beyond: frozenset[str]

    def tested(self, short: Set[str]) -> frozenset[str]:
        """The resources on which a pod that is short of these is judged.

        A pod that is short of none, as when a host port is taken, is judged on all.
        """
        guaranteed = self.within | self.beyond
        return guaranteed & short if short else guaranteed

    def covers(self, short: Set[str]) -> bool:
        """Whether a pod that is short of these resources may take them back."""
        return bool(tested := self.tested(short)) and tested <= self.within


def entitlements(leaf: Queue, wanted: Resources) -> list[Entitlement]:
    """One for each level that guarantees some of what is wanted, the nearest first."""
    found = []
    for queue in leaf.path_to_root:
        floors = {r: floor for r, floor in queue.quota.guaranteed.items() if floor and r in wanted}
        if floors:
            within = frozenset(r for r in floors if queue.held(r) + wanted[r] <= floors[r])
            found.append(Entitlement(queue, within, frozenset(floors) - within))
    return found
