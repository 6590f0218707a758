"""The command's flags, and the replays that they ask for."""

from pathlib import Path

import click
import msgspec

from berthline.cli.remote.terminal import print_json
from berthline.cli.simulate.node_file import read_nodes
from berthline.cli.simulate.output import starts_csv
from berthline.cli.simulate.trace_file import read_trace
from scheduler.config import read
from scheduler.core.api.options import Options
from scheduler.core.replay.summary import summarize

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--trace", type=_FILE, required=True, help="CSV with a job in each row.")
@click.option("--nodes", type=_FILE, required=True, help="As `kubectl get nodes -o json` prints.")
@click.option("--queues", type=_FILE, required=True, help="A queue file.")
@click.option("--starts", type=click.Path(path_type=Path), help="Write each job's start as CSV.")
def simulate(trace: Path, nodes: Path, queues: Path, starts: Path | None) -> None:
    """Replay a trace of jobs through the scheduler, and report waits and use."""
    from scheduler.core.replay.replay import Replay

    cluster = read_nodes(nodes.read_bytes())
    jobs = read_trace(trace.read_bytes(), {name for node in cluster for name in node.allocatable})
    outcomes = Replay(jobs, cluster, read(queues.read_bytes()).config, Options()).run()
    if starts:
        starts.write_text(starts_csv(outcomes), "utf-8", newline="")
    print_json(msgspec.to_builtins(summarize(outcomes, cluster)))
