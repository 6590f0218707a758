"""Adds up the waits and the use of a replay: in all, by queue and by size of job."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from statistics import fmean
from typing import TypeVar

from msgspec import Struct

from scheduler.core.api.accelerators import is_accelerator
from scheduler.core.api.budget import one_hour_of
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.resources import CPU, in_order, total
from scheduler.core.replay.trace import Outcome, TraceJob

Key = TypeVar("Key", str, int)


class Waits(Struct, frozen=True):
    """In seconds."""

    mean: float
    median: int
    p95: int
    max: int


class Totals(Struct, frozen=True):
    jobs: int
    never_started: int
    cut_short: int
    evictions: int
    wait: Waits | None  # Of the jobs that started, if any did.
    hours: dict[str, float]  # Core-, GiB- or item-hours, with those that evictions wasted.


class NeverStarted(Struct, frozen=True):
    name: str
    queue: str
    cause: str


class Summary(Struct, frozen=True):
    nodes: int
    seconds: int  # From the first submission to the last end.
    # The share of the nodes' resources in use until the last submission. After it the cluster only
    # drains, and one long job would decide the figure.
    utilization: dict[str, float]
    total: Totals
    queues: dict[str, Totals]
    sizes: dict[str, Totals]
    never_started: list[NeverStarted]


def summarize(outcomes: Sequence[Outcome], nodes: Sequence[Node]) -> Summary:
    """Background jobs count only towards utilization. There must be some other job."""
    with_background, outcomes = outcomes, [each for each in outcomes if not each.job.background]
    first = min(each.job.submit for each in outcomes)
    last_submit = max(each.job.submit for each in outcomes)
    last_end = max((run.end for each in outcomes for run in each.runs), default=first)
    sizes = _Sizes(each.job for each in outcomes)
    by_size = _totals_by(outcomes, lambda each: sizes.rank(each.job))
    return Summary(
        nodes=len(nodes),
        seconds=last_end - first,
        utilization=_utilization(
            with_background, nodes, first, last_submit if last_submit > first else last_end
        ),
        total=_totals(outcomes),
        queues=_totals_by(outcomes, lambda each: each.queue),
        sizes={sizes.label(rank): totals for rank, totals in by_size.items()},
        never_started=[
            NeverStarted(each.job.name, each.queue, each.cause) for each in outcomes if not each.run
        ],
    )


class _Sizes:
    """Sorts jobs by their GPUs in all, or their cores if no job has a GPU: 1, 2-3, 4-7, 8-15."""

    def __init__(self, jobs: Iterable[TraceJob]) -> None:
        resources = {name for job in jobs for each in job.pod_sets for name in each.requests}
        self._gpus = list(filter(is_accelerator, resources))

    def rank(self, job: TraceJob) -> int:
        if self._gpus:
            return sum(map(job.total, self._gpus)).bit_length()
        return math.ceil(job.total(CPU) / 1000).bit_length()

    def label(self, rank: int) -> str:
        unit = "GPU" if self._gpus else "core"
        if rank < 2:
            return f"1 {unit}" if rank else f"0 {unit}s"
        return f"{2 ** (rank - 1)}-{2**rank - 1} {unit}s"


def _totals_by(outcomes: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, Totals]:
    groups: defaultdict[Key, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return {name: _totals(groups[name]) for name in sorted(groups)}


def _totals(outcomes: Sequence[Outcome]) -> Totals:
    waits = sorted(each.wait for each in outcomes if each.run)
    used = _resource_seconds(outcomes, -math.inf, math.inf)
    return Totals(
        jobs=len(outcomes),
        never_started=len(outcomes) - len(waits),
        cut_short=sum(each.cut_short for each in outcomes),
        evictions=sum(len(each.evicted) + each.ended_by_eviction for each in outcomes),
        wait=_waits(waits) if waits else None,
        hours={name: round(1000 * used[name] / one_hour_of(name), 3) for name in in_order(used)},
    )


def _waits(in_rising_order: Sequence[int]) -> Waits:
    median, p95, longest = (
        in_rising_order[math.ceil(len(in_rising_order) * percent / 100) - 1]
        for percent in (50, 95, 100)
    )
    return Waits(round(fmean(in_rising_order), 1), median, p95, longest)


def _resource_seconds(outcomes: Iterable[Outcome], since: float, until: float) -> Counter[str]:
    used: Counter[str] = Counter()
    for outcome in outcomes:
        for run, pods in product(outcome.runs, outcome.job.pod_sets):
            end = min(run.end, run.start + pods.duration, until)
            if (seconds := int(end - max(run.start, since))) > 0:
                for name, amount in pods.requests.items():
                    used[name] += amount * pods.count * seconds
    return used


def _utilization(
    outcomes: Iterable[Outcome], nodes: Iterable[Node], since: int, until: int
) -> dict[str, float]:
    used = _resource_seconds(outcomes, since, until)
    capacity = total(node.allocatable for node in nodes)
    return {
        name: round(used[name] / (capacity[name] * (until - since)), 4)
        for name in in_order(used)
        if name in capacity
    }
