import re

import pytest
from msgspec.structs import replace

from scheduler.core.api.estimates import Basis, Stage
from scheduler.core.api.objects.workloads import Job, Workload
from scheduler.core.estimates.history import RunTimes, Work
from scheduler.core.estimates.timeline import ENTRIES_PER_STAGE, timeline
from tests.support.core import world as w
from tests.support.core.estimating import outlook_of, ran_for


def full(configuration=None, **fields):
    """One node, which the pod `old` fills."""
    return w.World(configuration, w.node("n1", 4), w.pod("old", 4, **fields))


def told(world, name, run_times=None, **bounds):
    """The basis, the seconds from the world's start, and the message."""
    estimate = outlook_of(world, run_times, **bounds).estimate(name, world.now)
    return estimate.basis, estimate.start and estimate.start - w.START, estimate.message


def test_each_pod_starts_when_the_limits_of_those_ahead_have_passed():
    world = full(runtime_limit=3600)
    world.add(w.pod("next", 4, runtime_limit=1800), w.pod("then", 4), w.pod("last", 4))
    assert told(world, "next")[:2] == (Basis.LIMITS, 3600)
    assert told(world, "then")[:2] == (Basis.LIMITS, 5400)
    basis, start, message = told(world, "last")
    assert (basis, start) == (Basis.UNKNOWN, None)
    assert "no known end" in message


def test_a_limit_counts_from_the_start_time_and_another_schedulers_pod_has_one_too():
    theirs = {"scheduler_name": "other", "node": "n1", "started_at": w.START - 100}
    world = full(runtime_limit=600, **theirs)
    world.add(w.pod("next", 4))
    assert told(world, "next")[:2] == (Basis.LIMITS, 500)


def test_a_terminating_pod_has_its_grace_period_until_it_is_stuck():
    world = full()
    world.update("old", terminating=True, gone_by=w.START + 20)
    world.add(w.pod("next", 4))
    assert told(world, "next")[:2] == (Basis.LIMITS, 20)
    world.now += 100
    world.settle()
    assert told(world, "next")[:2] == (Basis.UNKNOWN, None)


def test_a_preemptor_waits_for_its_delay_and_its_victims_grace_period():
    entitled = w.queue("b", guaranteed=4, properties={"preemption.delay": "40s"})
    world = full(w.config(w.queue("a"), entitled), grace_period=90)
    world.add(w.pod("next", 4, queue="b", created=w.START))
    world.wait(10)
    assert told(world, "next")[:2] == (Basis.LIMITS, 130)


def test_a_jobs_deadline_ends_its_running_and_its_waiting_pods():
    world = full(**w.of_job("job"))
    world.add(Job("default", "job", "job", deadline=w.START + 900))
    world.add(w.pod("sibling", 4, **w.of_job("job")), w.pod("next", 4))
    assert told(world, "next")[:2] == (Basis.LIMITS, 900)
    assert "before its turn comes" in told(world, "sibling")[2]


def test_executors_end_with_their_driver():
    world = w.World(None, w.node("n1", 4))
    world.add(w.pod("driver", runtime_limit=600, **w.spark("etl", "driver")))
    world.add(w.pod("executor", 3, **w.spark("etl", "executor")), w.pod("next", 4))
    assert told(world, "next")[:2] == (Basis.LIMITS, 600)


def test_a_grant_that_ends_first_does_not_start_the_pod_but_rules_out_never():
    world = full(w.config(w.queue("a", max=2), w.queue("b")), queue="b", runtime_limit=600)
    world.grant("a", 2, seconds=300)
    world.add(w.pod("next", 4))
    basis, start, message = told(world, "next")
    assert (basis, start) == (Basis.UNKNOWN, None)
    assert "fits only under a grant" in message


def test_a_pod_in_gate_mode_starts_when_it_gets_a_node_and_not_when_it_is_admitted():
    world = full(runtime_limit=600)
    world.add(w.pod("next", 4, **w.GATE_MODE), w.pod("vast", 9, **w.GATE_MODE))
    assert told(world, "next")[:2] == (Basis.LIMITS, 600)
    assert told(world, "vast")[:2] == (Basis.NEVER, None)


@pytest.mark.parametrize(
    ("pods", "basis", "words"),
    [
        ([w.pod("p0", 9)], Basis.NEVER, "Insufficient cpu"),
        ([w.pod("p0", 3, queue="b")], Basis.NEVER, "root.b has a cpu limit of 2"),
        ([w.pod("p0", constraints=w.on(disk="ssd"))], Basis.NEVER, "node affinity"),
        ([w.pod("p0", queue="nowhere")], Basis.NEVER, "root.nowhere"),
        (w.pods("p", 2, 3, gang=w.gang(2)), Basis.NEVER, "1 of 2 members of its gang fit"),
        ([w.pod("p0", 9, queue="paused")], Basis.NEVER, "Insufficient cpu"),
        ([w.pod("p0", queue="paused")], Basis.UNKNOWN, "was paused by ops"),
        (w.pods("p", 2, gang=w.gang(3)), Basis.UNKNOWN, "2 of 3 members of its gang exist"),
        ([w.pod("p0", gates=("example.com/wait",))], Basis.UNKNOWN, "example.com/wait"),
    ],
)
@pytest.mark.parametrize("limit", [0, 600])
def test_a_pod_that_waiting_does_not_start_is_told_why(pods, basis, words, limit):
    world = full(
        w.config(w.queue("a"), w.queue("b", max=2), w.queue("paused")), runtime_limit=limit
    )
    world.pause("paused")
    world.add(*pods)
    found, start, message = told(world, "p0")
    assert (found, start) == (basis, None)
    assert words in message


def test_a_daemonsets_pod_never_ends():
    world = w.World(None, w.node("n1", 4), w.pod("agent", daemon=True), w.pod("next", 4))
    assert told(world, "next")[0] is Basis.NEVER


def test_history_gives_a_range_and_counts_only_runs_longer_than_the_pod_has_had():
    world, history = full(), ran_for(60, 60, 60, 600, 1200, 1800, 2400, 3000)
    world.now += 120
    world.add(w.pod("next", 4))
    basis, start, message = told(world, "next", history)
    assert (basis, start) == (Basis.HISTORY, 1800)
    assert "between 18 min and 38 min from now" in message
    world.now += 3000
    world.settle()
    assert told(world, "next", history)[:2] == (Basis.UNKNOWN, None)


def test_history_never_replaces_a_limit():
    world = full(runtime_limit=3600)
    world.add(w.pod("next", 4), w.pod("then", 4))
    assert told(world, "next", ran_for(60, 60, 60))[:2] == (Basis.LIMITS, 3600)
    assert told(world, "then", ran_for(60, 60, 60))[:2] == (Basis.HISTORY, 3660)


def test_the_narrowest_kind_of_like_work_with_enough_runs_is_used():
    work = Work("root.a", "ana", w.requests(cpu=1), "ml", Workload("CronJob", "nightly"))
    bos, larger = replace(work, user="bo", workload=None), replace(work, requests=w.requests(cpu=2))
    history = RunTimes([(work, 10)] * 3 + [(larger, 20)] * 2 + [(bos, 30)] * 9)
    assert history.predict(work, 0, 0.5) == 10
    assert history.predict(larger, 0, 0.75) == 20
    assert history.predict(replace(bos, user="cy"), 0, 0.5) == 30
    assert history.predict(replace(work, queue="root.b"), 0, 0.5) is None
    assert history.predict(replace(work, workload=Workload("Deployment", "web")), 0, 0.5) is None


def test_a_pod_beyond_the_bound_is_told_so_and_one_that_never_fits_still_is():
    world = full(runtime_limit=60)
    world.add(*w.pods("p", 50, 4, runtime_limit=60), w.pod("vast", 9))
    assert told(world, "p0", max_steps=1000)[:2] == (Basis.LIMITS, 60)
    basis, start, message = told(world, "p49", max_steps=1000)
    assert (basis, start) == (Basis.UNKNOWN, None)
    assert re.search(r"beyond the bound .* only \d+ (s|min) ahead", message)
    assert told(world, "vast", max_steps=1000)[0] is Basis.NEVER


def test_an_old_outlook_gives_no_time_in_the_past():
    world = full(runtime_limit=60)
    world.add(w.pod("next", 4, runtime_limit=100))
    outlook, later = outlook_of(world), w.START + 500
    assert outlook.estimate("next", later).start == later + 1
    running, expected = timeline(outlook, "root").at(later).entries
    assert (running.end, expected.start, expected.end) == (later + 1, later + 1, later + 101)


def test_a_timeline_has_a_subtrees_running_reserved_and_expected_work():
    world = w.World(None, w.node("n1", 4), w.node("n2", 4), w.pod("theirs", 4, queue="b"))
    world.add(*w.pods("run", 2, 2, runtime_limit=600, **w.of_job("run")))
    world.add(*w.pods("gang", 2, 2, gang=w.gang(2), runtime_limit=60))
    world.wait(31)
    world.add(*(w.pod(f"p{i}", 4, runtime_limit=100) for i in range(12)), w.pod("vast", 9))

    found = timeline(outlook_of(world), "root.a")

    assert [
        (each.stage, each.name, each.pods, each.start - w.START, each.end - w.START)
        for each in found.entries[:3]
    ] == [
        (Stage.RUNNING, "run0", 2, 0, 600),
        (Stage.RESERVED, "gang0", 2, 600, 660),
        (Stage.EXPECTED, "p0", 1, 660, 760),
    ]
    assert found.entries[0].requests == {"cpu": 4000, "pods": 2}
    assert (found.more_expected, found.without_estimate) == (12 - ENTRIES_PER_STAGE, 1)
    assert "theirs" not in [each.name for each in found.entries]


@pytest.mark.parametrize(
    ("hours", "cpu", "expected"),
    [
        (1, 1, (Basis.LIMITS, 86_400 - w.START)),
        (1, 9, (Basis.NEVER, None)),
        (0, 1, (Basis.NEVER, None)),
    ],
)
def test_a_pod_whose_budget_will_be_spent_starts_when_that_is_renewed(hours, cpu, expected):
    world = full(w.config(w.queue("a", budget=w.budget("day", cpu=hours))), runtime_limit=3600)
    world.add(w.pod("next", cpu))
    assert told(world, "next")[:2] == expected


def test_reservations_that_stall_for_ever_do_not_use_up_the_bound():
    properties = {"preemption.minruntime": "20d"}
    tree = w.config(w.queue("a"), w.queue("b", guaranteed=1), properties=properties)
    world = w.World(tree, w.node("n1", 4), w.pod("service", 4))
    world.add(*w.pods("stuck", 50, 4), w.pod("owed", queue="b"))
    basis, start, _ = told(world, "owed", max_steps=20_000)
    assert (basis, start) == (Basis.LIMITS, 20 * 86_400 + 30)


def test_a_replacement_that_finds_no_room_in_time_is_told_that_its_gang_is_broken():
    world = w.World(None, w.node("n1", 2), *w.pods("g", 2, gang=w.gang(2)))
    world.add(w.node("n1", 1))
    world.remove("g1")
    world.add(w.pod("g2", app="g", gang=w.gang(2)))
    basis, start, message = told(world, "g2")
    assert (basis, start) == (Basis.UNKNOWN, None)
    assert message.startswith("Its gang is broken")
