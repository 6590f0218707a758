"""Makes up how busy the demo's teams were, by the hour of the day and the day of the week."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

from scheduler.cluster.simulator.demo import workload
from scheduler.cluster.simulator.demo.jobs import Team
from scheduler.cluster.simulator.demo.machines import A100, GPU, GPUS_BY_FLAVOR, H100
from scheduler.config import find_queue
from scheduler.core.api.config import Config
from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.resources import CPU, MEMORY, PODS, Resources, with_flavor
from scheduler.models.base import paths_from_root

DAY = 86_400


@dataclass(frozen=True, eq=False)
class Profile:
    team: Team
    workload: Workload
    cores: int  # Of each pod.
    gpus: int
    pods: int  # Wanted at once, on average.
    busiest_hour: int
    swing: float  # How far the day's peak lies above that average.
    minutes: int  # How long each pod runs.
    flavor: str = ""  # Of the nodes that they run on.

    @cached_property
    def requests(self) -> Resources:
        gpus = {GPU: self.gpus} if self.gpus else {}
        return {CPU: self.cores * 1000, MEMORY: self.cores * 4 * 2**30, **gpus, PODS: 1}

    @cached_property
    def cost(self) -> Resources:
        """A running pod is charged its requests, and the same again under its node's flavor."""
        flavored = {with_flavor(name, self.flavor): each for name, each in self.requests.items()}
        return {**self.requests, **flavored}

    @cached_property
    def levels(self) -> list[str]:
        return paths_from_root(self.team.queue)

    def held_by(self, pods: int) -> Resources:
        return {resource: amount * pods for resource, amount in self.cost.items()}

    def most_pods(self, config: Config) -> int:
        spec = find_queue(config, self.team.queue)
        limits = spec.quota.max if spec else {}
        counted = limits.keys() & self.cost.keys()
        return min((limits[name] // self.cost[name] for name in counted), default=1000)


# The numbers are cores, GPUs, pods, the busiest hour, the swing and minutes.
PROFILES = (
    Profile(workload.ETL, Workload("SparkApplication", "etl"), 4, 0, 190, 3, 0.5, 25),
    Profile(workload.ADHOC, Workload("Job", "query"), 4, 0, 45, 14, 0.8, 10),
    Profile(workload.REPORTS, Workload("Job", "report"), 4, 0, 14, 7, 0.7, 15),
    Profile(workload.RAY, Workload("RayCluster", "tune"), 8, 0, 85, 16, 0.4, 60),
    Profile(workload.FEATURES, Workload("Job", "backfill"), 4, 0, 32, 1, 0.4, 30),
    Profile(workload.LLM, Workload("JobSet", "pretrain"), 32, 8, 6, 20, 0.3, 240, flavor=H100),
    Profile(workload.VISION, Workload("Job", "detector"), 16, 4, 17, 15, 0.5, 120, flavor=A100),
    Profile(workload.SWEEPS, Workload("Deployment", "sweep"), 16, 4, 27, 23, 0.3, 90, flavor=A100),
    Profile(workload.SERVING, Workload("Deployment", "chat"), 4, 1, 8, 13, 0.5, 600, flavor=H100),
    Profile(workload.SERVICES, Workload("Deployment", "gateway"), 2, 0, 32, 13, 0.1, 1440),
    Profile(workload.CI, Workload("Job", "build"), 4, 0, 4, 11, 0.9, 8),
)


class Load(NamedTuple):
    profile: Profile
    running: int
    waiting: int
    starts: int
    mean_wait: float


def loads(at: int, seconds: int, most_pods: list[int], random: Random) -> Iterator[Load]:
    """Each team's load during one step, limited by its quota and by the free GPUs."""
    free_gpus = dict(GPUS_BY_FLAVOR)
    is_weekend = (at // DAY + 3) % 7 >= 5
    for phase, (profile, most) in enumerate(zip(PROFILES, most_pods, strict=True)):
        daily = math.cos(math.tau * (at / DAY - profile.busiest_hour / 24))
        season = 0.15 * math.sin(at / (3.7 * DAY) + phase)
        level = (1 + profile.swing * daily + season) * (1 - profile.swing / 2 * is_weekend)
        wanted = max(round(profile.pods * level * random.uniform(0.92, 1.08)), 0)
        running = min(wanted, most)
        if profile.gpus:
            running = min(running, free_gpus[profile.flavor] // profile.gpus)
            free_gpus[profile.flavor] -= running * profile.gpus
        starts = int(running * seconds / (profile.minutes * 60) + random.random())
        queue_wait = (wanted - running) / max(running, 1) * profile.minutes * 60
        yield Load(profile, running, wanted - running, starts, queue_wait + random.uniform(1, 6))
