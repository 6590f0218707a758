"""A queue's budget, and what it has spent of it.

Spend is counted as the usage ledger counts use: whole amounts times whole milliseconds. So the sums
are exact, and a budget runs out at one definite moment.
"""

import calendar
import math
from bisect import bisect_right
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.quantity import counts_bytes
from scheduler.core.api.resources import CPU, Resources, add, plain

_HOUR = 3_600_000
_DAY = 24 * _HOUR
_FIRST_MONDAY = 4 * _DAY  # Unix time began on a Thursday.


class Period(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    def around(self, at: int) -> tuple[int, int]:
        """The start and end of the calendar period in UTC that has this millisecond."""
        if self is Period.MONTH:
            return _month_around(at - at % _DAY)
        length = _DAY if self is Period.DAY else 7 * _DAY
        start = at - (at - _FIRST_MONDAY) % length
        return start, start + length

    @property
    def begins(self) -> str:
        days = {Period.DAY: "", Period.WEEK: "on Monday ", Period.MONTH: "on the 1st "}
        return f"{days[self]}at 00:00 UTC"


class Budget(Struct, frozen=True):
    period: Period
    hours: Mapping[str, float]  # By resource: core-hours, GiB-hours or item-hours.

    def allowance(self, resource: str) -> int:
        return round(self.hours[resource] * one_hour_of(resource))


class Spend(Struct, frozen=True):
    """What a subtree had spent at one moment. It goes on at the rate of `using`."""

    budget: Budget
    at: int  # In Unix milliseconds.
    spent: Resources = {}  # In the period that has `at`.
    using: Resources = {}

    @property
    def renews_at(self) -> float:
        return self.budget.period.around(self.at)[1] / 1000

    @property
    def used_up(self) -> frozenset[str]:
        return frozenset(resource for resource in self.budget.hours if self._left(resource) <= 0)

    def as_of(self, now: float) -> Self:
        if (at := milliseconds(now)) <= self.at:
            return self
        start, _ = self.budget.period.around(at)
        spent = dict(self.spent) if start <= self.at else {}
        add(spent, self.using, at - max(start, self.at))
        return replace(self, at=at, spent=spent)

    def hours_spent(self, resource: str) -> float:
        return self.spent.get(resource, 0) / one_hour_of(resource)

    def runs_out_at(self, resource: str) -> float | None:
        """When it runs out at this rate. None if it has, or if it lasts until it is renewed."""
        left, rate = self._left(resource), self.using.get(resource, 0)
        if left <= 0 or not rate:
            return None
        moment = (self.at - (-left // rate)) / 1000
        return moment if moment < self.renews_at else None

    def next_change(self) -> float:
        """When `used_up` may next change, if the use stays as it is."""
        used_up, soonest = self.used_up, math.inf
        for resource in self.budget.hours:
            if self.budget.allowance(resource) and (resource in used_up or resource in self.using):
                soonest = min(soonest, self.runs_out_at(resource) or self.renews_at)
        return soonest

    def _left(self, resource: str) -> int:
        return self.budget.allowance(resource) - self.spent.get(resource, 0)


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def hours_unit(resource: str) -> str:
    if plain(resource) == CPU:
        return "core-hours"
    return "GiB-hours" if counts_bytes(resource) else "hours"


def show_hours(resource: str, hours: float) -> str:
    """Hours as people read them: `5,000 hours`, `0.05 core-hours`."""
    number = f"{hours:,.1f}".removesuffix(".0") if hours >= 100 else f"{hours:.3g}"
    return f"{number} {hours_unit(resource)}".removesuffix("s" if number == "1" else "")


def one_hour_of(resource: str) -> int:
    """A core-hour, a GiB-hour or an item-hour, as an amount times milliseconds."""
    return _HOUR * (1000 if plain(resource) == CPU else 2**30 if counts_bytes(resource) else 1)


@lru_cache(maxsize=64)
def _month_around(midnight: int) -> tuple[int, int]:
    near = 1970 + int(midnight / _DAY / 365.2425)
    starts = [
        1000 * calendar.timegm((year, month, 1, 0, 0, 0))
        for year in (near - 1, near, near + 1)
        for month in range(1, 13)
    ]
    index = bisect_right(starts, midnight)
    return starts[index - 1], starts[index]
