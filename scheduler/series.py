"""Usage over time: turning a queue's samples into means over even steps."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import zip_longest

from msgspec import Struct

from scheduler.core.resources import Resources, add
from scheduler.models.history import Resolution, UsageSample


class Point(Struct, frozen=True):
    at: datetime  # The start of its step.
    allocated: Resources
    pending: Resources
    starts: int  # The pods that got a node during the step, and the seconds that they had waited.
    total_wait: float
    longest_wait: float

    @property
    def mean_wait(self) -> float | None:
        return self.total_wait / self.starts if self.starts else None


def means(samples: Sequence[UsageSample], start: int, end: int, step: int) -> list[Point]:
    """One point for each step from `start` to `end`, given one queue's samples, oldest first."""
    parts: defaultdict[int, list[tuple[UsageSample, int]]] = defaultdict(list)
    taken: defaultdict[int, list[UsageSample]] = defaultdict(list)
    for sample, begins, ends in _spans(samples):
        if sample.starts and begins < end:
            taken[begins - (begins - start) % step].append(sample)
        begins, ends = max(begins, start), min(ends, end)
        if begins < ends:
            for at in range(begins - (begins - start) % step, ends, step):
                parts[at].append((sample, min(ends, at + step) - max(begins, at)))
    return [
        Point(
            datetime.fromtimestamp(at, UTC),
            _mean(((sample.allocated, held) for sample, held in parts[at]), min(step, end - at)),
            _mean(((sample.pending, held) for sample, held in parts[at]), min(step, end - at)),
            *_waits(taken[at]),
        )
        for at in range(start, end, step)
    ]


def merged(points: Sequence[Point], most: int) -> list[Point]:
    """The same series in longer steps."""
    size = math.ceil(len(points) / most)
    return [
        Point(
            run[0].at,
            _mean(((point.allocated, 1) for point in run), len(run)),
            _mean(((point.pending, 1) for point in run), len(run)),
            *_waits(run),
        )
        for run in (points[index : index + size] for index in range(0, len(points), size))
    ]


def _waits(parts: Sequence[UsageSample | Point]) -> tuple[int, float, float]:
    return (
        sum(part.starts for part in parts),
        sum(part.total_wait for part in parts),
        max((part.longest_wait for part in parts), default=0.0),
    )


def _spans(samples: Sequence[UsageSample]) -> Iterator[tuple[UsageSample, int, int]]:
    starts = [int(sample.at.timestamp()) for sample in samples]
    for sample, begins, following in zip_longest(samples, starts, starts[1:]):
        period = Resolution(sample.resolution).period
        ends = begins - begins % period + period
        yield sample, begins, min(ends, following or ends)


def _mean(parts: Iterable[tuple[Resources, int]], seconds: int) -> dict[str, int]:
    area: dict[str, int] = {}
    for amounts, held in parts:
        add(area, amounts, held)
    return {resource: (amount + seconds // 2) // seconds for resource, amount in area.items()}
