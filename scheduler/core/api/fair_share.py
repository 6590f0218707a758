"""The arithmetic of fair share with a memory. The scheduling order and the pages both use it."""

import math
from collections.abc import Mapping
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.resources import Resources, flavor_in, plain

Amounts = Mapping[str, float]  # Like `Resources`, but not rounded.

# Use from more than this many half-lives ago counts for less than a billionth, and is forgotten.
HALF_LIVES_KEPT = 30


class RecentUse(Struct, frozen=True):
    """An average of past use, in which a moment counts half as much for each half-life since."""

    half_life: float
    at: float
    average: Amounts = {}
    using: Resources = {}  # The use from `at` on.

    def as_of(self, now: float) -> Self:
        if now <= self.at:
            return self
        kept = 0.5 ** ((now - self.at) / self.half_life)
        added = weight_of(self.half_life, self.at, now, now)
        average = {
            resource: self.average.get(resource, 0) * kept + self.using.get(resource, 0) * added
            for resource in {**self.average, **self.using}
        }
        return replace(self, at=now, average=average)

    def plus(self, amounts: Amounts, weight: float) -> Self:
        more = {r: self.average.get(r, 0) + amount * weight for r, amount in amounts.items()}
        return replace(self, average={**self.average, **more})


class FairShareRow(Struct, frozen=True):
    """A part of a queue's row."""

    basis: Resources  # Its guarantee, or else the nearest max. Other resources go by the cluster.
    own: RecentUse | None  # Set if its parent has a half-life.
    users: Mapping[str, RecentUse]  # Those with the largest shares, if it is a fair leaf.


class Share(Struct, frozen=True):
    """The resource of which a queue or user has the largest share, and how that share comes out."""

    resource: str = ""
    past: float = 0.0
    present: int = 0
    basis: int = 0
    value: float = 0.0  # The mean of `past` and `present`, divided by `basis`.


def weight_of(half_life: float, start: float, end: float, now: float) -> float:
    """The part of the average at `now` that the time from `start` to `end` makes up."""
    # Subtracting two powers would round a short time under a long half-life to zero.
    own = -math.expm1(-math.log(2) * (end - start) / half_life)
    return own * math.pow(0.5, (now - end) / half_life)


def remembered_share(past: Amounts, present: Resources, basis: Resources) -> Share:
    """`basis` has each resource's guarantee, or else the nearest max, or else the cluster's."""
    largest = Share()
    for resource in {**past, **present}:
        then, now, whole = past.get(resource, 0), present.get(resource, 0), basis.get(resource)
        if whole:
            value = (then + now) / 2 / whole
        else:
            # Use of a flavor that no quota names is already counted under its plain name.
            value = float(bool(now) and (whole is not None or not flavor_in(resource)))
        if value > largest.value:
            largest = Share(resource, then, now, whole or 0, value)
    return largest


def is_under_guarantee(guaranteed: Resources, held: Resources, wanted: Resources) -> bool:
    """Whether a queue is under its guarantee in every guaranteed resource that is wanted."""
    floors = [
        (name, floor) for name, floor in guaranteed.items() if floor and plain(name) in wanted
    ]
    return bool(floors) and all(held.get(name, 0) < floor for name, floor in floors)
