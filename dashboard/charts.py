"""A queue's use over time, ready for static/berthline/chart.js to draw."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Min
from django.utils import timezone

from dashboard import meters
from scheduler.core.quantity import counts_bytes
from scheduler.core.resources import CPU
from scheduler.models import Queue, UsageSample
from scheduler.queries import usage_series
from scheduler.series import Point

WINDOWS = {
    "15m": timedelta(minutes=15),
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "24h": timedelta(hours=24),
    "7d": timedelta(days=7),
}
DEFAULT_WINDOW = "1h"


@dataclass(frozen=True)
class Chart:
    resource: str
    unit: str
    plot: str  # JSON.
    peak: int


def of_queue(queue: Queue, window: str) -> list[Chart]:
    first = UsageSample.objects.filter(queue=queue.path).aggregate(at=Min("at"))["at"]
    if first is None:
        return []
    # A young queue's history fills the chart, rather than a sliver at its edge.
    points = usage_series(queue.path, max(first, timezone.now() - WINDOWS[window]))
    resources = meters.columns((point.allocated for point in points), [queue.max, queue.guaranteed])
    return [_chart(queue, resource, points) for resource in resources] if points else []


def _chart(queue: Queue, resource: str, points: Sequence[Point]) -> Chart:
    used = [point.allocated.get(resource, 0) for point in points]
    series = {"Used": used, "Waiting": [point.pending.get(resource, 0) for point in points]}
    for name, limits in (("Guaranteed", queue.guaranteed), ("Max", queue.effective_max)):
        if resource in limits:
            series[name] = [limits[resource]] * len(points)
    unit, size = _unit(resource, max(map(max, series.values())))
    plot = {
        "times": [point.at.timestamp() for point in points],
        "series": {name: [round(n / size, 3) for n in line] for name, line in series.items()},
    }
    return Chart(resource, unit, json.dumps(plot, separators=(",", ":")), max(used))


def _unit(resource: str, largest: int) -> tuple[str, int]:
    if resource == CPU:
        return "cores", 1000
    if not counts_bytes(resource):
        return "", 1
    if largest >= 2**41:
        return "TiB", 2**40
    return ("GiB", 2**30) if largest >= 2**30 else ("MiB", 2**20)
