"""A queue with its path and ancestors, and the derived values that the checks need."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from scheduler.core.api.config import LimitSpec, QueueSpec, Quota
from scheduler.core.api.properties import inherit
from scheduler.core.api.resources import Resources, flavor_in, plain, total

Kind = Literal["users", "groups"]
KINDS: tuple[Kind, ...] = ("users", "groups")


@dataclass
class Level:
    queue: QueueSpec
    path: str
    ancestors: tuple["Level", ...]  # The nearest first.

    @property
    def parent(self) -> str:
        return self.path.rpartition(".")[0]

    @cached_property
    def properties(self) -> Mapping[str, str]:
        """The queue's own properties together with those that it inherits."""
        return inherit(
            self.ancestors[0].properties if self.ancestors else {}, self.queue.properties
        )

    @cached_property
    def children(self) -> list["Level"]:
        above = (self, *self.ancestors)
        return [Level(child, f"{self.path}.{child.name}", above) for child in self.queue.children]

    @cached_property
    def children_guarantees(self) -> Resources:
        """The sum of the children's guarantees. A child with none counts as its children's."""
        return total(
            with_flavor_sums(guarantee(child.queue.quota)) or child.children_guarantees
            for child in self.children
        )

    @cached_property
    def limit_of(self) -> dict[tuple[Kind, str], LimitSpec]:
        return {
            (kind, name): limit
            for limit in self.queue.limits
            for kind in KINDS
            for name in names(limit, kind)
        }


def guarantee(quota: Quota) -> Resources:
    """A guarantee that has only zeros counts as no guarantee."""
    return quota.guaranteed if any(quota.guaranteed.values()) else {}


def flavor_sums(amounts: Resources) -> Resources:
    """What all flavors of each resource add up to. No node has two flavors, so none overlap."""
    return total({plain(name): amount} for name, amount in amounts.items() if flavor_in(name))


def with_flavor_sums(guaranteed: Resources) -> Resources:
    """A guarantee of a resource's flavors is also a guarantee of that much of the resource."""
    sums = flavor_sums(guaranteed)
    return {**guaranteed, **{name: max(sums[name], guaranteed.get(name, 0)) for name in sums}}


def names(limit: LimitSpec, kind: Kind) -> tuple[str, ...]:
    return limit.users if kind == "users" else limit.groups


def levels(root: QueueSpec) -> Iterator[Level]:
    waiting = [Level(root, root.name, ())]
    while waiting:
        yield (level := waiting.pop())
        waiting.extend(reversed(level.children))
