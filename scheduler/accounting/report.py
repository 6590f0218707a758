"""Who used what between two times.

Whole days come from the daily totals, so a long range costs little. The intervals give the rest:
those that are not rolled up yet, and the part of a day at either end of the range. Only intervals
name a workload, so a report by workload reads them for as far back as they are kept.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from datetime import datetime
from fractions import Fraction
from typing import Any, NamedTuple

import msgspec
from django.db.models import BigIntegerField, F, Q, QuerySet, Sum, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce, Greatest, Least
from django.utils import timezone
from msgspec import Struct

from scheduler.core.api.resources import add, total
from scheduler.models import Gap, Leader, LedgerHorizon, UsageInterval, UsageTotal, units
from scheduler.models.base import subtree
from scheduler.models.gaps import GapKind
from scheduler.models.units import DAY, Hours, Seconds, to_datetime, to_milliseconds

Narrow = Callable[[QuerySet[Any]], QuerySet[Any]]

WORKLOAD = "workload"
GROUPINGS = ("queue", "user", "queue,user", WORKLOAD, "queue,workload")


class Line(Struct, frozen=True):
    names: dict[str, str]  # The queue, user or workload that this line is for, by grouping.
    seconds: Seconds
    devices: Set[str] = frozenset()  # As for `units.counts_as_gpu`.

    @property
    def key(self) -> str:
        return ",".join(self.names.values())

    @property
    def hours(self) -> Hours:
        return units.in_hours(self.seconds, self.devices)

    @property
    def gpu_hours_by_resource(self) -> dict[str, float]:
        return units.gpu_hours_by_resource(self.seconds, self.devices)


class UsageReport(Struct, frozen=True):
    since: datetime
    until: datetime
    by: Sequence[str]
    lines: list[Line]
    total: Line
    caveats: list[str]

    @property
    def exact(self) -> bool:
        return not self.caveats


class _Part(NamedTuple):
    rows: QuerySet[Any]
    milliseconds: Combinable
    share: Fraction = Fraction(1)
    caveat: str = ""


def usage_report(
    since: datetime,
    until: datetime,
    by: Sequence[str],
    narrow: Narrow = QuerySet.all,
    under: str = "",
    devices: Set[str] = frozenset(),
) -> UsageReport:
    """`narrow` keeps the rows that the user may see, and `under` those of one subtree."""
    start, end = to_milliseconds(since), to_milliseconds(until)
    used, caveats, horizon = add_up(start, end, by, narrow, under)
    if start < horizon.totals:
        caveats.append(f"Use before {to_datetime(horizon.totals):%Y-%m-%d} is no longer kept.")
    if WORKLOAD in by and start < horizon.intervals:
        caveats.append(
            f"Workloads are no longer kept for use before {to_datetime(horizon.intervals):%Y-%m-%d}"
            ", so that use is counted under no workload."
        )
    caveats += Gap.objects.filter(kind=GapKind.USAGE).within(since, until).caveats()
    lines = [
        Line(dict(zip(by, names, strict=True)), units.in_seconds(amounts), devices)
        for names, amounts in sorted(used.items())
        if amounts
    ]
    overall = Line({}, units.in_seconds(total(used.values())), devices)
    return UsageReport(since, until, by, lines, overall, list(filter(None, caveats)))


def add_up(
    start: int, end: int, by: Sequence[str], narrow: Narrow = QuerySet.all, under: str = ""
) -> tuple[dict[tuple[str, ...], dict[str, int]], list[str], LedgerHorizon]:
    """Amounts times milliseconds by the names of `by`, with the caveats and horizon that apply."""
    horizon = _horizon()
    parts_of = _parts_by_workload if WORKLOAD in by else _parts
    while True:
        parts = list(parts_of(max(start, horizon.totals), end, horizon.intervals))
        rows = _sums(parts, by, narrow, subtree("queue", under) if under else Q())
        before, horizon = horizon, _horizon()
        # Retention moves the horizon before it deletes, so if it has not moved, no row was missed.
        if (before.intervals, before.totals) == (horizon.intervals, horizon.totals):
            break
    used: defaultdict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for *names, requests, index, milliseconds in rows:
        counted = round(milliseconds * parts[index].share) if parts[index].caveat else milliseconds
        add(used[tuple(names)], msgspec.json.decode(requests), counted)
    return used, [parts[index].caveat for index in sorted({row[-2] for row in rows})], horizon


def has_use_before(until: datetime, narrow: Narrow) -> bool:
    """Whether any use is recorded before `until`. If none is, an empty report proves nothing."""
    end = to_milliseconds(until)
    earlier = UsageTotal.objects.filter(day__lt=end), UsageInterval.objects.filter(started__lt=end)
    return any(narrow(rows).exists() for rows in earlier)


def _horizon() -> LedgerHorizon:
    return LedgerHorizon.objects.first() or LedgerHorizon()


def _parts(start: int, end: int, kept_from: int) -> Iterator[_Part]:
    if start >= end:
        return
    yield _not_rolled_up(start, end)

    now = to_milliseconds(timezone.now())
    if end >= now:
        # No future use is rolled up, so all of today's total is in range.
        end = units.next_midnight(end)
    first, last = units.next_midnight(start), units.day_of(end)
    yield _Part(UsageTotal.objects.filter(day__gte=first, day__lt=last), F("milliseconds"))
    for left, right in [(start, end)] if first > last else [(start, first), (last, end)]:
        if kept_from <= left < right:
            yield _overlap(UsageInterval.objects.filter(rolled_up=True), F("ended"), left, right)
        elif left < min(right, now):
            yield _share_of_a_day(left, right, now)


def _parts_by_workload(start: int, end: int, kept_from: int) -> Iterator[_Part]:
    for part in _parts(start, min(end, kept_from), kept_from):
        is_total = part.rows.model is UsageTotal
        yield part._replace(rows=part.rows.annotate(workload=Value(""))) if is_total else part
    if (start := max(start, kept_from)) < end:
        yield _not_rolled_up(start, end)
        yield _overlap(UsageInterval.objects.filter(rolled_up=True), F("ended"), start, end)


def _not_rolled_up(start: int, end: int) -> _Part:
    heartbeat = Leader.objects.values_list("heartbeat", flat=True).first()
    alive_until = to_milliseconds(heartbeat) if heartbeat else 0
    ended = Coalesce("ended", Greatest("started", _at(alive_until)))
    return _overlap(UsageInterval.objects.filter(rolled_up=False), ended, start, end)


def _share_of_a_day(start: int, end: int, now: int) -> _Part:
    day = units.day_of(start)
    # Today's total covers only the day so far.
    share = Fraction(min(end, now) - start, min(DAY, now - day))
    caveat = (
        f"Only the total of {to_datetime(day):%Y-%m-%d} is kept. The range covers "
        f"{float(share):.1%} of that day, and counts that share of it. "
        "A range from midnight to midnight UTC is exact."
    )
    return _Part(UsageTotal.objects.filter(day=day), F("milliseconds"), share, caveat)


def _overlap(
    intervals: QuerySet[UsageInterval], ended: F | Coalesce, start: int, end: int
) -> _Part:
    within = intervals.alias(until=ended).filter(started__lt=end, until__gt=start)
    return _Part(within, Least(ended, _at(end)) - Greatest("started", _at(start)))


def _at(milliseconds: int) -> Value:
    return Value(milliseconds, BigIntegerField())


def _sums(
    parts: Sequence[_Part], by: Sequence[str], narrow: Narrow, wanted: Q
) -> list[tuple[Any, ...]]:
    """Sum all parts in one statement, so that a concurrent roll-up cannot count a row twice."""
    sums = [
        narrow(part.rows.filter(wanted))
        .values(*by, "requests")
        .annotate(part=Value(index), held=Sum(part.milliseconds))
        .values_list(*by, "requests", "part", "held")
        for index, part in enumerate(parts)
    ]
    return list(sums[0].union(*sums[1:], all=True)) if sums else []
