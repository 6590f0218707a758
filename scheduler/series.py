"""Usage over time: turning a queue's samples into means over even steps."""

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
            sum(sample.starts for sample in taken[at]),
            sum(sample.total_wait for sample in taken[at]),
            max((sample.longest_wait for sample in taken[at]), default=0.0),
        )
        for at in range(start, end, step)
    ]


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
