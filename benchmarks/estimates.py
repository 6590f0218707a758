"""Measures how far start estimates are from the real starts, on a trace for `berthline simulate`.

The trace is replayed twice: as it is, for the basis `limits`, and without its run-time limits, for
the basis `history`. At evenly spaced times, a sample of the jobs that wait is given estimates.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from berthline.cli.simulate.node_file import read_nodes
from berthline.cli.simulate.trace_file import read_trace
from scheduler.cluster import placeholders
from scheduler.config import read
from scheduler.core.api.estimates import Basis
from scheduler.core.api.options import Options
from scheduler.core.api.resources import PODS
from scheduler.core.estimates.accuracy import Accuracy, score
from scheduler.core.estimates.history import RECENT_PODS, RunTimes, Work
from scheduler.core.estimates.outlook import Outlook
from scheduler.core.playback.snapshot import Snapshot
from scheduler.core.replay.replay import Replay
from scheduler.core.replay.trace import Outcome

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

# A job, when its estimate was made, and the estimate if it gave a time.
Told = tuple[Outcome, int, float | None]


@click.command()
@click.option("--trace", type=_FILE, required=True)
@click.option("--nodes", type=_FILE, required=True)
@click.option("--queues", type=_FILE, required=True)
@click.option("--times", type=click.IntRange(1), default=12, help="How often to estimate.")
@click.option("--sample", type=click.IntRange(1), default=50, help="The most jobs each time.")
def main(trace: Path, nodes: Path, queues: Path, times: int, sample: int) -> None:
    """Print the error of start estimates on a trace, in minutes."""
    cluster, config = read_nodes(nodes.read_bytes()), read(queues.read_bytes()).config
    jobs = read_trace(trace.read_bytes(), {name for node in cluster for name in node.allocatable})
    unlimited = [replace(job, runtime_limit=0) for job in jobs]
    for basis, played in ((Basis.LIMITS, jobs), (Basis.HISTORY, unlimited)):
        replay = Replay(played, cluster, config, Options())
        sampled, accuracy = measure(replay, basis, times, sample)
        click.echo(f"{basis}: {sampled} waiting jobs sampled, {_describe(accuracy)}")


def measure(replay: Replay, basis: Basis, times: int, sample: int) -> tuple[int, Accuracy | None]:
    """How many jobs were sampled, and the accuracy for those that were given a time and started."""
    first, last = replay.outcomes[0].job.submit, replay.outcomes[-1].job.submit
    due = [first + (last - first) * step / times for step in range(times, 0, -1)]
    told: dict[str, Told] = {}
    chance = random.Random(0)
    for _ in replay.moments():
        if due and due[-1] <= replay.now:
            due = [moment for moment in due if moment > replay.now]
            new = [each for each in _estimates(replay, basis) if each[0].job.name not in told]
            told |= {each[0].job.name: each for each in chance.sample(new, min(sample, len(new)))}
        elif not due and all(outcome.run for outcome, _, _ in told.values()):
            break
    scored = [
        (float(made), start, float(real))
        for outcome, made, start in told.values()
        for real in [run.start for run in outcome.runs if run.start >= made][:1]
        if start is not None
    ]
    return len(told), score(basis, scored) if scored else None


def _estimates(replay: Replay, basis: Basis) -> Iterator[Told]:
    """One for each job that waits."""
    history = _history(replay.outcomes, replay.now) if basis is Basis.HISTORY else RunTimes()
    outlook = Outlook(Snapshot(replay.playback.core), placeholders.as_created, history)
    waiting = (uid for uid, pod in outlook.pods.items() if pod.running_since is None)
    for uid in {replay.outcome_of(uid).job.name: uid for uid in waiting}.values():
        start = outlook.starts.get(uid)
        yield replay.outcome_of(uid), replay.now, start.moment - replay.offset if start else None


def _history(outcomes: Sequence[Outcome], now: int) -> RunTimes:
    """What the usage ledger would hold: a run time for each pod that has ended."""
    runs = [(run, each) for each in outcomes for run in each.runs for _ in run.nodes]
    runs.sort(key=lambda each: -each[0].start)
    return RunTimes(
        (_work(outcome), run.end - run.start)
        for run, outcome in runs[:RECENT_PODS]
        if run.end <= now
    )


def _work(outcome: Outcome) -> Work:
    [pods] = outcome.job.pod_sets  # In a trace from a file, the pods of a job are all equal.
    return Work(outcome.queue, outcome.job.submission.user, {**pods.requests, PODS: 1})


def _describe(accuracy: Accuracy | None) -> str:
    if not accuracy:
        return "none given a time"
    return (
        f"{accuracy.pods} given a time; median wait {accuracy.median_wait / 60:.0f} min,"
        f" median error {accuracy.median_error / 60:.0f} min,"
        f" 9 in 10 within {accuracy.p90_error / 60:.0f} min,"
        f" {accuracy.on_time:.0%} on time or early"
    )


if __name__ == "__main__":
    main()
