"""Benchmarks the core with no API server and no database. Run each measure in its own process."""

import gc
import sys
import time

import msgspec
import psutil
from msgspec.structs import replace

from benchmarks import scenes
from benchmarks.results import Figures
from berthline.processes.environment import raise_gc_thresholds
from scheduler.cluster.decode import KINDS
from scheduler.cluster.simulator.cluster import SimulatedCluster
from scheduler.config import read
from scheduler.core.api.decisions import Bind
from scheduler.core.api.events import ClusterObject, Configured, Seen
from scheduler.core.api.options import Options
from scheduler.core.scheduler import Scheduler
from scheduler.engine.engine import REPORT_EVERY, Engine
from tests.support.stepping import FakeClock, MemoryStore

JOB = 10  # Small, so that each of ten times the queues has work.
CHURN_NODES = 100
CHURN_PER_SECOND = 10
CHURN_LIFETIME = 120


def decide(nodes: int, pods: int, queues: int) -> Figures:
    """Load waiting pods, schedule them, confirm each binding, and report the changed rows."""
    raise_gc_thresholds()
    scene = scenes.plain(nodes, pods, queues, JOB)
    configured, objects = Configured(read(scene.queue_file().encode()).config), _decoded(scene)
    # Keep the input objects alive, or the core would reuse their memory and its growth would be
    # hidden.
    gc.freeze()
    memory, began = _memory_mib(), time.process_time()
    core, bound, reported = Scheduler(Options()), 0, began
    core.restore(configured, objects, time.time())
    while core.busy:
        now = time.time()
        binds = [each for each in core.cycle(now) if isinstance(each, Bind)]
        landed = (replace(each.pod, node=each.node, admission=each.admission) for each in binds)
        core.handle(map(Seen, landed), now)
        bound += len(binds)
        if not core.busy or time.process_time() - reported > REPORT_EVERY:
            core.report()
            reported = time.process_time()
    seconds, grown = time.process_time() - began, _memory_mib() - memory
    if bound != pods:
        raise RuntimeError(f"The core placed {bound:,} of {pods:,} pods")
    return {"pods_per_s": pods / seconds, "decision_us": 1e6 * seconds / pods, "memory_mib": grown}


def churn(minutes: int) -> Figures:
    """Jobs come and go on the simulator. What is held halfway is compared with the end."""
    scene, clock = scenes.plain(CHURN_NODES, 0), FakeClock()
    cluster = SimulatedCluster(clock)
    cluster.create(*scene.nodes)
    store = MemoryStore(scene.queue_file().encode())
    engine = Engine(cluster, store, clock, Options())
    engine.step()
    empty, held = _blocks(), []
    for second in range(1, 60 * minutes + 1):
        for index in range((second - 1) * CHURN_PER_SECOND, second * CHURN_PER_SECOND):
            cluster.create(scenes.member(index, lifetime=CHURN_LIFETIME))
            # Pods that have finished are deleted, or it is the simulator that would grow.
            if (old := index - CHURN_PER_SECOND * (CHURN_LIFETIME + 10)) >= 0:
                cluster.delete(f"pod-{old}")
        clock.now += 1
        engine.step()
        store.reports.clear()
        if second % (30 * minutes) == 0:
            held.append(_blocks() - empty)
    if len(cluster.pods()) - len(cluster.placed()) > CHURN_PER_SECOND:
        raise RuntimeError("The core fell behind the churn")
    return {"blocks_halfway": held[0], "blocks_at_end": held[1], "memory_mib": _memory_mib()}


def _decoded(scene: scenes.Scene) -> list[ClusterObject]:
    decoders = {kind.name: kind.decode for kind in KINDS}
    manifests = scene.nodes + scene.pods
    for manifest in manifests:
        manifest["metadata"]["uid"] = manifest["metadata"]["name"]
    decoded = (decoders[each["kind"]](msgspec.json.encode(each)) for each in manifests)
    return [each for each in decoded if each is not None]


def _memory_mib() -> float:
    return psutil.Process().memory_info().rss / 2**20


def _blocks() -> int:
    gc.collect()
    return sys.getallocatedblocks()
