"""Prints the results of replays, and writes each job's start."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter

import click
from msgspec import Struct

from api.rest.spreadsheets import to_csv
from berthline.cli.remote.terminal import print_table, say
from scheduler.config.problems import join_names
from scheduler.core.api.accelerators import is_accelerator
from scheduler.core.api.quantity import show_seconds
from scheduler.core.api.resources import CPU, MEMORY
from scheduler.core.replay.summary import Summary, Totals, Waits
from scheduler.core.replay.trace import Outcome

_MAX_CAUSES = 10
_ALL, _NO_QUEUE, _NO_FIGURE = "all", "(no queue)", "-"
_HOURS: dict[str, Callable[[str], bool]] = {
    "gpu-hours": is_accelerator,
    "core-hours": CPU.__eq__,
    "gib-hours": MEMORY.__eq__,
}


class Results(Struct, frozen=True):
    recorded: Summary | None  # What happened, if the trace is from history.
    simulated: Summary
    changed: Summary | None  # With other nodes or another queue file, if any were given.


def starts_csv(outcomes: Sequence[Outcome]) -> str:
    return to_csv(_start_rows(outcomes))


def _start_rows(outcomes: Sequence[Outcome]) -> Iterator[list[str]]:
    yield ["name", "start", "nodes"]
    for name, run in ((each.job.name, each.run) for each in outcomes if not each.job.background):
        yield [name, str(run.start), " ".join(run.nodes)] if run else [name, "", ""]


def print_results(results: Results) -> None:
    named = {name: getattr(results, name) for name in results.__struct_fields__}
    summaries: dict[str, Summary] = {name: each for name, each in named.items() if each}
    for name, summary in summaries.items():
        _print_summary(name.capitalize(), summary)
    if len(summaries) > 1:
        _print_side_by_side("mean wait", summaries, attrgetter("mean"))
        click.echo()
        _print_side_by_side("p95 wait", summaries, attrgetter("p95"))


def _print_summary(title: str, summary: Summary) -> None:
    total = summary.total
    say(
        f"{title}: {total.jobs:,} jobs on {summary.nodes:,} nodes, over"
        f" {show_seconds(summary.seconds)}. Never started: {total.never_started:,}."
        f" Cut short by a run-time limit: {total.cut_short:,}. Evictions: {total.evictions:,}."
    )
    if shares := [f"{name} {share:.0%}" for name, share in summary.utilization.items()]:
        say(f"Utilization: {', '.join(shares)}.")
    click.echo()
    hours = {title: counts for title, counts in _HOURS.items() if any(map(counts, total.hours))}
    print_table(
        ["queue or size", "jobs", "mean wait", "median", "p95", "max", *hours],
        (
            [
                name,
                f"{totals.jobs:,}",
                *_waits(totals.wait),
                *(f"{_sum(totals.hours, counts):,.1f}" for counts in hours.values()),
            ]
            for name, totals in _groups(summary).items()
        ),
    )
    click.echo()
    _print_never_started(summary)


def _groups(summary: Summary) -> dict[str, Totals]:
    queues = {path or _NO_QUEUE: totals for path, totals in summary.queues.items()}
    return {_ALL: summary.total, **queues, **summary.sizes}


def _waits(waits: Waits | None) -> list[str]:
    if not waits:
        return [_NO_FIGURE] * 4
    return list(map(show_seconds, (waits.mean, waits.median, waits.p95, waits.max)))


def _sum(hours: Mapping[str, float], counts: Callable[[str], bool]) -> float:
    return sum(amount for resource, amount in hours.items() if counts(resource))


def _print_never_started(summary: Summary) -> None:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for job in summary.never_started:
        names[job.cause].append(job.name)
    for cause in sorted(names, key=lambda cause: -len(names[cause]))[:_MAX_CAUSES]:
        say(f"Never started: {join_names(names[cause], most=3)}: {cause}", "yellow")
    if len(names) > _MAX_CAUSES:
        say("There are more causes. -o json lists every job that never started.", "yellow")
    if names:
        click.echo()


def _print_side_by_side(
    title: str, summaries: Mapping[str, Summary], figure: Callable[[Waits], float]
) -> None:
    columns = {
        name: {group: figure(each.wait) for group, each in _groups(summary).items() if each.wait}
        for name, summary in summaries.items()
    }
    queues = sorted({path for summary in summaries.values() for path in summary.queues if path})
    rows = []
    for group in (_ALL, *queues, *summaries["simulated"].sizes):
        waits = [column.get(group) for column in columns.values()]
        row = [group, *(_NO_FIGURE if wait is None else show_seconds(wait) for wait in waits)]
        rows.append([*row, _change(*waits[-2:])] if "changed" in columns else row)
    print_table([title, *columns, *(["change"] if "changed" in columns else [])], rows)


def _change(before: float | None, after: float | None) -> str:
    return f"{after / before - 1:+.0%}" if before and after is not None else _NO_FIGURE
