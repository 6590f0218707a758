"""Benchmarks `berthline simulate` as a whole, on a generated trace of a busy GPU cluster."""

import csv
import json
import random
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import Figures
from scheduler.cluster.simulator.manifests import node

GPU, GPUS_PER_NODE = "nvidia.com/gpu", 8
LOAD = 0.85  # The share of the GPUs that the jobs ask for, over time.
QUEUES = ("a", "b", "c", "d")
# Most jobs are small and short, and a few large or long ones use most of the cluster.
_WEIGHT_BY_GPUS = {1: 70, 2: 8, 4: 10, 8: 9, 16: 2, 32: 1}
_LONGEST = 200.0  # In median durations.


def simulate(nodes: int, jobs: int, days: float) -> Figures:
    """Counts the command's start-up, reading and report too."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        machines = [
            node(f"n{i}", "96", "1Ti", extra={GPU: str(GPUS_PER_NODE)}) for i in range(nodes)
        ]
        (folder / "nodes").write_text(json.dumps({"kind": "List", "items": machines}))
        root = {"name": "root", "submitacl": "*", "queues": [{"name": name} for name in QUEUES]}
        partition = {"name": "default", "queues": [root]}
        (folder / "queues").write_text(json.dumps({"partitions": [partition]}))
        with (folder / "trace").open("w", newline="") as trace:
            csv.writer(trace).writerows(_rows(nodes, jobs, days * 86_400))
        files = [f"--{name}={folder / name}" for name in ("trace", "nodes", "queues")]
        berthline = str(Path(sys.executable).with_name("berthline"))
        command = [berthline, "simulate", *files, "-o", "json"]
        before = _cpu_seconds_of_children()
        answer = subprocess.run(command, check=True, stdout=subprocess.PIPE)
        seconds = _cpu_seconds_of_children() - before
    total = json.loads(answer.stdout)["simulated"]["total"]
    if total["never_started"] or total["jobs"] != jobs:
        raise RuntimeError(f"{total['never_started']:,} of {total['jobs']:,} jobs never started")
    return {"cpu_s": seconds, "mean_wait_min": total["wait"]["mean"] / 60}


def _rows(nodes: int, jobs: int, seconds: float) -> Iterator[list[object]]:
    chance = random.Random(0)
    sizes = chance.choices(list(_WEIGHT_BY_GPUS), list(_WEIGHT_BY_GPUS.values()), k=jobs)
    lengths = [min(chance.lognormvariate(0, 1.8), _LONGEST) for _ in sizes]
    asked = sum(gpus * length for gpus, length in zip(sizes, lengths, strict=True))
    median = LOAD * nodes * GPUS_PER_NODE * seconds / asked
    yield ["name", "submit", "duration", "limit", "queue", "user", "pods", "cpu", GPU]
    for index, (gpus, length) in enumerate(zip(sizes, lengths, strict=True)):
        duration, each = round(median * length) + 1, min(gpus, GPUS_PER_NODE)
        limit = round(duration * chance.uniform(1, 3))
        who = [f"root.{chance.choice(QUEUES)}", f"user-{chance.randrange(40)}"]
        submit = chance.randrange(round(seconds))
        yield [f"job-{index}", submit, duration, limit, *who, gpus // each, 4 * each, each]


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
