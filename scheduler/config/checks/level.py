"""A queue in its place in the tree, with what the rules look up about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from scheduler.core.config import Limit, QueueSpec
from scheduler.core.resources import Resources, total

Kind = Literal["users", "groups"]
KINDS: tuple[Kind, ...] = ("users", "groups")


@dataclass
class Level:
    queue: QueueSpec
    path: str
    ancestors: tuple["Level", ...]  # The nearest first.

    @cached_property
    def children(self) -> list["Level"]:
        above = (self, *self.ancestors)
        return [Level(child, f"{self.path}.{child.name}", above) for child in self.queue.children]

    @cached_property
    def promised_below(self) -> Resources:
        """The children's guarantees. One that has none of its own passes on its children's."""
        return total(
            own if any((own := child.queue.quota.guaranteed).values()) else child.promised_below
            for child in self.children
        )

    @cached_property
    def limit_of(self) -> dict[tuple[Kind, str], Limit]:
        return {
            (kind, name): limit
            for limit in self.queue.limits
            for kind in KINDS
            for name in names(limit, kind)
        }


def names(limit: Limit, kind: Kind) -> tuple[str, ...]:
    return limit.users if kind == "users" else limit.groups


def levels(root: QueueSpec) -> Iterator[Level]:
    waiting = [Level(root, root.name, ())]
    while waiting:
        yield (level := waiting.pop())
        waiting.extend(reversed(level.children))
