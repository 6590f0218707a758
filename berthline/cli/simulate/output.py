"""Prints the results of replays, and writes each job's start."""

from collections.abc import Iterator, Sequence

from api.rest.spreadsheets import to_csv
from scheduler.core.replay.trace import Outcome


def starts_csv(outcomes: Sequence[Outcome]) -> str:
    return to_csv(_start_rows(outcomes))


def _start_rows(outcomes: Sequence[Outcome]) -> Iterator[list[str]]:
    yield ["name", "start", "nodes"]
    for outcome in outcomes:
        run = outcome.run
        yield [outcome.job.name, str(run.start) if run else "", " ".join(run.nodes) if run else ""]
