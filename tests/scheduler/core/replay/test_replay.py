"""Small traces through the real core, with starts that can be worked out by hand."""

import pytest

from scheduler.config import read
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Submission
from scheduler.core.api.options import Options
from scheduler.core.replay import replay
from scheduler.core.replay.replay import Replay
from scheduler.core.replay.summary import Waits, summarize
from scheduler.core.replay.trace import PodSet, Run, TraceJob

GPU = "nvidia.com/gpu"
CONFIG = read(b"""
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: open
          - name: timed
            properties: {runtime.default: 100s, runtime.max: 200s}
          - name: capped
            resources: {max: {nvidia.com/gpu: 4}}
          - name: thrifty
            budget: {period: week, hours: {nvidia.com/gpu: 1}}
          - name: owner
            resources: {guaranteed: {nvidia.com/gpu: 8}}
            properties: {preemption.delay: 10s}
""").config


def job(name, submit=0, duration=1000, gpus=8, pods=1, queue="open", **fields):
    pod_sets = (PodSet(pods, duration, {"cpu": 1000, GPU: gpus}),)
    return TraceJob(name, submit, pod_sets, submission=Submission(f"root.{queue}", name), **fields)


def nodes(count):
    return [Node(f"n{i}", {"cpu": 64_000, GPU: 8, "pods": 110}) for i in range(count)]


def replayed(*jobs, on=1):
    return {each.job.name: each for each in Replay(jobs, nodes(on), CONFIG, Options()).run()}


@pytest.mark.parametrize("zero", [0, 1_800_000_000])
def test_a_job_starts_when_the_one_before_it_ends(zero):
    done = replayed(job("c", zero + 20), job("a", zero), job("b", zero + 10, duration=0))
    assert [(each.run.start - zero, each.wait) for each in done.values()] == [
        (0, 0),
        (1000, 990),
        (1000, 980),
    ]


def test_a_gang_starts_whole():
    done = replayed(job("first"), job("gang", 10, pods=2), on=2)
    assert (done["gang"].run.start, sorted(done["gang"].run.nodes)) == (1000, ["n0", "n1"])


def test_each_member_of_a_gang_frees_its_node_when_it_ends():
    members = PodSet(1, 100, {GPU: 8}), PodSet(1, 900, {GPU: 8})
    gang = TraceJob("gang", 0, members, submission=Submission("root.open"))
    done = replayed(gang, job("next", 10), on=2)
    assert done["next"].run == Run(100, 1100, done["gang"].run.nodes[:1])
    assert summarize([done["gang"]], nodes(2)).total.hours == {GPU: round(8 * 1000 / 3600, 3)}


@pytest.mark.parametrize(
    ("fields", "end", "cut_short"),
    [
        ({"runtime_limit": 300}, 300, True),
        ({"runtime_limit": 1000}, 1000, False),
        ({"queue": "timed"}, 100, True),
        ({"queue": "timed", "runtime_limit": 150}, 150, True),
    ],
)
def test_a_run_time_limit_ends_a_job(fields, end, cut_short):
    done = replayed(job("limited", **fields), job("next", 1))
    assert (done["limited"].run.end, done["limited"].cut_short) == (end, cut_short)
    assert done["next"].run.start == end


def test_an_evicted_job_runs_its_whole_duration_again():
    done = replayed(job("borrower", gpus=4, pods=2), job("owner", 500, 200, queue="owner"))
    assert done["owner"].run == Run(510, 710, ("n0",))
    assert done["borrower"].runs == (Run(0, 510, ("n0", "n0")), Run(710, 1710, ("n0", "n0")))
    assert done["borrower"].wait == 200


def test_a_job_that_keeps_being_evicted_is_given_up(monkeypatch):
    monkeypatch.setattr(replay, "MAX_EVICTIONS", 2)
    owners = [job(f"owner-{i}", 500 * i, 100, queue="owner") for i in (1, 2, 3)]
    borrower = replayed(job("borrower"), *owners)["borrower"]
    assert (borrower.run, len(borrower.evicted)) == (None, 2)
    assert borrower.cause.startswith("it was evicted 2 times")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"gpus": 9}, f"Insufficient {GPU} (1x)"),
        ({"pods": 2}, f"Insufficient {GPU}"),
        ({"queue": "missing"}, "No queue accepts this pod"),
        ({"queue": "capped"}, f"queue root.capped has a {GPU} limit of 4"),
        ({"queue": "timed", "runtime_limit": 201}, "runtime.max"),
    ],
)
def test_a_job_that_can_never_start_has_a_cause_and_holds_up_no_other(fields, cause):
    done = replayed(job("never", **fields), job("later", 5_000_000))
    assert done["never"].run is None
    assert cause in done["never"].cause
    assert done["later"].wait == 0


def test_a_job_waits_on_an_idle_cluster_for_its_budget_to_be_renewed():
    done = replayed(job("spends", queue="thrifty"), job("waits", 2000, queue="thrifty"))
    assert done["waits"].run.start == 7 * 86_400


def test_a_caller_sees_each_moment_once_it_has_settled():
    played = Replay([job("a", 5), job("b", 7)], nodes(1), CONFIG, Options())
    seen = [
        (played.now, arrived[0].job.name, played.started) for arrived in played.moments() if arrived
    ]
    assert seen == [(5, "a", 1), (7, "b", 1)]


def test_the_summary_adds_up_by_queue_and_by_size():
    done = replayed(
        job("earlier", 0, 1800, background=True),
        job("large", 0, 3600, priority=-1),
        job("small", 3600, 3600, gpus=1, queue="capped"),
        job("vast", 3600, gpus=8, pods=2),
    )
    summary = summarize(list(done.values()), nodes(1))
    assert (summary.total.jobs, summary.total.never_started, summary.seconds) == (3, 1, 9000)
    assert summary.total.wait == Waits(mean=1800, median=1800, p95=1800, max=1800)
    assert summary.total.hours == {"cpu": 2, GPU: 9}
    assert summary.utilization[GPU] == 1
    assert {path: each.jobs for path, each in summary.queues.items()} == {
        "root.capped": 1,
        "root.open": 2,
    }
    assert {size: each.hours.get(GPU) for size, each in summary.sizes.items()} == {
        "1 GPU": 1,
        "8-15 GPUs": 8,
        "16-31 GPUs": None,
    }
    assert [each.name for each in summary.never_started] == ["vast"]
