"""The real engine on the demo's cluster: all that the demo promises must really happen."""

import pytest

from scheduler.cluster.simulator.demo import QUEUES, demo_cluster
from scheduler.config import read
from scheduler.core.api.estimates import Basis
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.options import Options
from scheduler.core.api.rows import CauseKind, EvictionRule, GangState, TaskState
from scheduler.engine.engine import Engine
from tests.support.core.estimating import outlook_of
from tests.support.stepping import FakeClock, MemoryStore


class Demo:
    def __init__(self):
        self._clock, self._store = FakeClock(), MemoryStore(QUEUES)
        self.cluster = demo_cluster(self._clock)
        self._engine = Engine(self.cluster, self._store, self._clock, Options())

    def run(self, seconds):
        self._store.reports.clear()
        for _ in range(seconds * 2):
            self._engine.step()
            self._clock.now += 0.5
        self._engine.core.recount()
        assert self._engine.core.drift == 0

    def outlook(self):
        return outlook_of(self._engine)

    def rows(self, table):
        tables = [getattr(report, table) for report in self._store.reports]
        return [row for each in tables for row in each.values() if row]

    def evictions(self):
        return [row for report in self._store.reports for row in report.evictions]


def assert_lively(demo):
    tasks = demo.rows("tasks")
    gangs = [row.gang for row in demo.rows("applications") if row.gang]
    assert {task.cause.kind for task in tasks if task.state is TaskState.SKIPPED} >= {
        CauseKind.QUEUE,
        CauseKind.USER,
        CauseKind.GROUP,
        CauseKind.APPLICATIONS,
    }
    assert any("5 of 8" in task.message for task in tasks)
    assert {GangState.STARTED, GangState.BROKEN} <= {gang.state for gang in gangs}
    assert {task.workload.kind for task in tasks if task.workload} >= {
        "Deployment",
        "Job",
        "JobSet",
        "RayCluster",
        "SparkApplication",
    }
    assert any(task.placeholder and task.state is TaskState.BOUND for task in tasks)
    assert {TaskState.SKIPPED, TaskState.BOUND} <= {task.state for task in tasks if task.gate_mode}
    assert any(row.nodes for row in demo.rows("reservations"))
    assert {(row.victim.queue, row.asker.queue) for row in demo.evictions() if row.asker} >= {
        ("root.research.sweeps", "root.research.vision")
    }


def test_the_queue_file_has_no_warnings():
    assert not read(QUEUES).warnings


def test_every_page_has_something_within_twenty_seconds():
    demo = Demo()

    demo.run(20)

    assert_lively(demo)
    tasks, queues = demo.rows("tasks"), {row.path: row for row in demo.rows("queues")}
    assert len({reason for task in tasks for reason in task.reasons}) >= 6
    assert any(task.state is TaskState.GATED for task in tasks)
    assert any(queue.dynamic for queue in queues.values())
    assert queues["root.ml.ray"].allocated["cpu"] > queues["root.ml.ray"].guaranteed["cpu"]


def test_gpus_are_used_by_model_and_a_gang_keeps_to_its_rack():
    demo = Demo()

    demo.run(20)

    root = {row.path: row for row in demo.rows("queues")}["root"]
    assert {"nvidia.com/gpu@a100", "nvidia.com/gpu@h100"} <= root.allocated.keys()
    serving = {row.path: row for row in demo.rows("queues")}["root.ml.serving"]
    assert serving.allocated["nvidia.com/gpu@h100"] >= 6  # Five own claims, and one that is shared.
    domains = {row.node.name: row.domain for row in demo.rows("nodes")}
    placed = demo.cluster.placed()
    assert len({domains[placed[name]] for name in placed if name.startswith("detector")}) == 1
    assert ("Deployment", "broker") in {
        (task.workload.kind, task.workload.name) for task in demo.rows("tasks") if task.workload
    }


@pytest.mark.slow
def test_a_short_job_backfills_on_the_nodes_that_a_gang_has_reserved():
    demo = Demo()

    demo.run(20)

    reservation = [row for row in demo.rows("reservations") if row.application == "pretrain-1"][-1]
    tasks = {row.uid: row for row in demo.rows("tasks") if row.application == "probe-1"}
    assert len(tasks) == 2
    for task in tasks.values():
        assert task.node in reservation.nodes
        assert task.runtime_deadline < reservation.latest_start


@pytest.mark.slow
def test_the_reserving_gang_gets_an_estimate():
    demo = Demo()

    demo.run(20)

    outlook = demo.outlook()
    waiting = [pod for pod in outlook.pods.values() if pod.running_since is None]
    told = {pod.name.split("-")[0]: outlook.estimate(pod.uid, outlook.as_of) for pod in waiting}
    assert (told["pretrain"].basis, told["transcoder"].basis) == (Basis.LIMITS, Basis.NEVER)


def test_two_runs_are_alike():
    first, second = Demo(), Demo()
    first.run(3)
    second.run(3)

    assert first.cluster.placed() == second.cluster.placed() != {}


@pytest.mark.slow
def test_the_story_repeats_and_nothing_piles_up():
    demo = Demo()
    stored = []
    for _ in range(3):
        demo.run(120)
        assert_lively(demo)
        started = {row.name.split("-")[0] for row in demo.rows("applications") if row.running}
        assert {"pretrain", "detector"} <= started
        assert EvictionRule.BROKEN_GANG in {row.rule for row in demo.evictions()}
        stored.append(len(list(demo.cluster.server.all(Pod))))

    assert max(stored) < 1.25 * stored[0]
