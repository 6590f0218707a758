"""Who submits what in the demo, and how often."""

import itertools
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from scheduler.cluster import names
from scheduler.cluster.decode.podspec import REQUIRED
from scheduler.cluster.simulator import device_manifests, foreign, manifests
from scheduler.cluster.simulator.cluster import SimulatedCluster
from scheduler.cluster.simulator.demo import jobs
from scheduler.cluster.simulator.demo.jobs import Run, Team
from scheduler.cluster.simulator.demo.machines import (
    GPU_DRIVER,
    POOL,
    RACK,
    RACK_DUE_FOR_MAINTENANCE,
)

ETL = Team("analytics", "root.analytics.etl", "data-eng", ("airflow", "dagster"))
ADHOC = Team("analytics", "root.analytics.adhoc", "analysts", ("ana", "raj", "mei"))
INTERNS = Team("analytics", "root.analytics.adhoc", "interns", ("tom", "ines"))
REPORTS = Team("analytics", "root.analytics.reports", "finance", ("reporter",))
RAY = Team("ml", "root.ml.ray", "ml-eng", ("sofia", "kwame", "yuki"))
FEATURES = Team("ml", "root.ml.features", "ml-eng", ("feature-store",))
SERVING = Team("ml", "root.ml.serving", "ml-eng", ("model-server",))
VISION = Team("research", "root.research.vision", "vision", ("lena", "omar"))
SWEEPS = Team("research", "root.research.sweeps", "automl", ("noor",))
LLM = Team("research", "root.research.llm", "language", ("ivan", "priya"))
SERVICES = Team("platform", "root.platform.services", "sre", ("deployer",))
CI = Team("platform", "root.platform.ci", "sre", ("ci",))
NOTEBOOKS = Team("notebooks", "", "analysts", ("ana", "mei", "sofia", "omar"))
_TEAMS = (ETL, RAY, VISION, SERVICES, NOTEBOOKS)


class Stream(NamedTuple):
    """A recurring job. Each run is removed after `kept` seconds, so that none pile up."""

    name: str
    team: Team
    submit: Callable[[Run], None]
    size: tuple[int, int]
    seconds: tuple[int, int]
    every: float
    kept: float
    first: float = 0.0
    at_once: int = 1  # The size of the first batch of jobs, which makes the cluster start out busy.
    limit: int | None = None  # Its pods' run-time limit.


STREAMS = (
    Stream("etl", ETL, jobs.spark, (12, 28), (40, 90), every=8, kept=120, at_once=7),
    Stream("query", ADHOC, jobs.batch, (12, 24), (20, 40), every=16, kept=90, at_once=3),
    Stream("explore", INTERNS, jobs.batch, (7, 10), (25, 35), every=40, kept=80, at_once=2),
    Stream("report", REPORTS, jobs.batch, (4, 8), (30, 40), every=16, kept=90, at_once=4),
    Stream("tune", RAY, jobs.ray, (8, 18), (50, 100), every=12, kept=120, at_once=6),
    Stream("backfill", FEATURES, jobs.batch, (24, 32), (30, 45), every=24, kept=90, at_once=2),
    Stream("build", CI, jobs.build, (3, 5), (12, 20), every=10, kept=60, at_once=2),
    Stream("notebook", NOTEBOOKS, jobs.notebook, (1, 1), (60, 120), every=25, kept=130, at_once=4),
    Stream("score", SERVING, jobs.scoring, (2, 4), (20, 30), every=35, kept=70),
    # The sweep fills the pool a100, so each of these jobs must preempt within one rack to get its
    # queue's guarantee.
    Stream("detector", VISION, jobs.training("a100", 4), (8, 12), (25, 30), 60, kept=55, first=6),
    # Three of the pool's eight nodes are busy when the eight-pod `pretrain` gang arrives, so it
    # waits and reserves nodes. The busy pods have run-time limits, so it has a latest start.
    Stream("evaluate", LLM, jobs.training("h100", 8), (3, 3), (85, 85), 120, kept=100, limit=90),
    Stream("pretrain", LLM, jobs.job_set("h100", 8), (8, 8), (30, 30), 120, 116, first=2, limit=40),
    # This job ends well before that latest start, so it backfills on the reserved nodes.
    Stream("probe", LLM, jobs.training("h100", 8), (2, 2), (45, 45), 120, 60, first=16, limit=50),
    # This gang needs all four nodes of its pool and loses one, so it is broken until its queue's
    # `gang.recovery.timeout` has passed. It starts again when the node is back.
    Stream("finetune", VISION, jobs.training_on_a_failing_node, (4, 4), (62, 62), 120, kept=116),
)


def begin(cluster: SimulatedCluster, random: Random) -> None:
    cluster.create(*(manifests.namespace(team.namespace) for team in _TEAMS))
    _keep_standing_work(cluster)
    for stream in STREAMS:
        submit = partial(_submit, cluster, stream, random, itertools.count(1), stream.at_once)
        cluster.timeline.after(stream.first, submit)


def _submit(
    cluster: SimulatedCluster, stream: Stream, random: Random, serials: Iterator[int], count: int
) -> None:
    for serial in itertools.islice(serials, count):
        user = random.choice(stream.team.users)
        size, seconds = random.randint(*stream.size), random.randint(*stream.seconds)
        name = f"{stream.name}-{serial}"
        run = Run(cluster, name, stream.team, user, size, seconds, stream.limit)
        stream.submit(run)
        cluster.timeline.after(stream.kept, run.remove)
    cluster.timeline.after(stream.every, partial(_submit, cluster, stream, random, serials, 1))


def _keep_standing_work(cluster: SimulatedCluster) -> None:
    """Start long-lived pods, and a few that stay pending, each for a different common reason."""

    def keep(team: Team, name: str, count: int, cores: int, **fields: object) -> None:
        run = Run(cluster, name, team, team.users[0], count, 0)
        # A Deployment's ReplicaSet is named after it and the hash of its template.
        digest = f"{zlib.crc32(name.encode()):08x}"
        labels = {names.TEMPLATE_HASH: digest}
        template = run.template(digest, cores, lifetime=None, labels=labels, **fields)
        cluster.keep_alive(template, count)

    apart = {"topologyKey": names.ZONE, "labelSelector": {"matchLabels": {names.APP_ID: "broker"}}}
    missing_claim = {"name": "data", "persistentVolumeClaim": {"claimName": "embeddings"}}
    keep(SWEEPS, "sweep", 48, 16, **jobs.on_gpus("a100", 4))
    # This pod takes all of its node's CPU, and so strands the node's other three GPUs.
    keep(VISION, "renderer", 1, 32, **jobs.on_gpus("render", 1))
    own = device_manifests.claim_template("one-gpu", GPU_DRIVER, 1, SERVING.namespace)
    shared = device_manifests.resource_claim("embedder", GPU_DRIVER, 1, SERVING.namespace)
    cluster.create(own, shared)
    keep(SERVING, "chat", 5, 4, **jobs.on_claimed_gpus(own))
    keep(SERVING, "embedder", 3, 1, **jobs.on_claimed_gpus(shared))
    keep(SERVICES, "gateway", 24, 2)
    keep(SERVICES, "ingress", 6, 2, schedulerName=foreign.NAME)
    # The fourth replica never has a zone to itself. If it could preempt, each forward run would
    # spend most of its time searching for victims for it, and estimates would come late.
    one_in_a_zone = {"podAntiAffinity": {REQUIRED: [apart]}}
    keep(SERVICES, "broker", 4, 4, affinity=one_in_a_zone, preemptionPolicy="Never")
    keep(SERVICES, "transcoder", 3, 4, nodeSelector={POOL: "arm64"})
    # It has no run-time limit, so it is kept off the rack until the maintenance there is over.
    keep(ETL, "cache", 1, 4, nodeSelector={RACK: RACK_DUE_FOR_MAINTENANCE})
    keep(ETL, "graph-join", 2, 8, memory="300Gi")
    keep(RAY, "indexer", 1, 4, volumes=[missing_claim])
    keep(VISION, "labeller", 1, 4, schedulingGates=[{"name": "example.com/dataset-ready"}])
