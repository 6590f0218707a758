"""Compares estimates with the real starts."""

import math

from msgspec import Struct

from scheduler.core.api.estimates import Basis

_ON_TIME_SECONDS = 60


class Accuracy(Struct, frozen=True):
    """How the estimates on one basis compare with the real starts. Times are in seconds."""

    basis: Basis
    pods: int
    median_error: float
    p90_error: float
    median_wait: float  # From the estimate to the real start, which gives the errors a scale.
    on_time: float  # The share that started before their estimate, or just after it.


def score(basis: Basis, times: list[tuple[float, float, float]]) -> Accuracy:
    """Takes for each pod when its estimate was made, the estimate, and its real start."""
    delays = [started - expected for _, expected, started in times]
    errors = sorted(map(abs, delays))
    waits = sorted(max(started - made, 0) for made, _, started in times)
    return Accuracy(
        basis,
        len(times),
        median_error=_percentile(errors, 50),
        p90_error=_percentile(errors, 90),
        median_wait=_percentile(waits, 50),
        on_time=sum(delay <= _ON_TIME_SECONDS for delay in delays) / len(times),
    )


def _percentile(in_rising_order: list[float], percent: int) -> float:
    return in_rising_order[math.ceil(len(in_rising_order) * percent / 100) - 1]
