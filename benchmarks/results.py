"""What a run measured, as it is kept in JSON."""

import platform
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct, field

from benchmarks.stage import etcd_is_in_memory
from tests.support.programs import KUBERNETES

Figures = dict[str, float]
Runs = dict[str, list[Figures]]  # For each contender or case, the figures of each repeat.


class Outcome(Struct):
    size: str = ""
    runs: Runs = field(default_factory=dict)
    failure: str = ""
    started: str = ""  # When the run began, which tells apart those that were merged.
    hardware: str = ""

    def add(self, who: str, figures: Figures) -> None:
        self.runs.setdefault(who, []).append(figures)


Results = dict[str, Outcome]  # By workload.


def series(results: Results, workload: str, who: str, figure: str) -> list[float]:
    """One figure from each repeat that has it."""
    runs = results.get(workload, Outcome()).runs.get(who, [])
    return [figures[figure] for figures in runs if figure in figures]


def load(path: Path) -> Results:
    return msgspec.json.decode(path.read_bytes(), type=Results)


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return (
        f"{psutil.cpu_count()} CPUs ({next(models, platform.machine())}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, Kubernetes {KUBERNETES.partition('=')[2]}, "
        f"etcd {'in memory' if etcd_is_in_memory() else 'on disk'}"
    )
