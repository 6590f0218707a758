"""Pods' workloads, and gangs whose size comes from a PodGroup or a Job."""

import pytest

from scheduler.core.api.decisions import (
    Evict,
    RecordJobEvent,
)
from scheduler.core.api.objects.workloads import (
    Controller,
    GangKind,
    GangSource,
    Job,
    PodGroup,
    UnwatchedKind,
    Workload,
)
from tests.support.core.preemption import borrowed, tree
from tests.support.core.world import (
    World,
    config,
    gang,
    node,
    of_job,
    pod,
    pods,
    queue,
)

PLUGINS, VOLCANO = GangKind.SCHEDULER_PLUGINS, GangKind.VOLCANO


def in_group(name, kind=PLUGINS):
    return {"app": "", "gang_source": GangSource(kind, name), "gang_name": name}


def group(name, size, kind=PLUGINS, **fields):
    return PodGroup("default", name, kind, {"": size}, **fields)


def whole_job(name):
    return {**of_job(name), **in_group(name, GangKind.JOB)}


def test_a_pod_waits_for_its_pod_group_and_then_for_its_whole_gang():
    world = World(None, node("n1", 2), *pods("g", 3, **in_group("ring")), pod("other", 0.5))
    assert world.task("g0").message == "it waits for its PodGroup ring, which does not exist yet"
    assert list(world.placed()) == ["other"]
    world.add(group("ring", 3))
    assert world.states("g") == ["unschedulable"] * 3
    world.add(group("ring", 1))
    assert len(world.placed("g")) == 1
    assert world.task("g0").application == "auto-root.a-ana"


def test_a_kind_that_is_not_watched_holds_only_the_pods_that_name_it():
    unwatched = UnwatchedKind(VOLCANO, "the cluster does not serve it")
    world = World(None, node("n1"), pod("v", **in_group("v", VOLCANO)), pod("p", **in_group("p")))
    world.add(unwatched, group("p", 1))
    assert world.task("v").message.endswith(", but the cluster does not serve it")
    assert (list(world.placed()), world.events("v")[-1].warning) == (["p"], True)


@pytest.mark.parametrize(
    "bad",
    [in_group("bad"), {"gang_name": "bad", "gang_problem": "minMember: is negative"}],
    ids=["pod-group", "annotation"],
)
def test_a_malformed_gang_holds_only_its_own_pods_of_an_application(bad):
    world = World(None, node("n1"), group("bad", 0, problem="minMember: is negative"))
    world.add(pod("held", **{**bad, "app": "shared"}), pod("free", app="shared"))
    assert list(world.placed()) == ["free"]
    assert "minMember: is negative" in world.task("held").message


@pytest.mark.parametrize(("named", "path"), [("", "root.b"), ("a", "root.a")])
def test_volcanos_queue_is_used_if_nothing_else_names_one(named, path):
    queues = config(queue("a"), queue("b"), queue("default"))
    world = World(queues, node("n1"), *pods("g", 2, queue=named, **in_group("g", VOLCANO)))
    world.add(group("g", 2, VOLCANO, queue="b"))
    assert world.cores(path) == 2


def test_each_gang_of_one_application_starts_whole():
    def members(name, count):
        return pods(name, count, app="service", gang=gang(2), gang_name=name)

    world = World(None, node("n1", 8), *members("x", 1), *members("y", 1), *members("z", 2))
    assert sorted(world.placed()) == ["z0", "z1"]
    assert world.rows["applications"]["default", "service"].gang.state == "gathering"


def test_a_role_with_a_minimum_is_always_among_the_members():
    workers = pods("w", 3, task_group="worker", **in_group("g", VOLCANO))
    world = World(None, node("n1", 2), group("g", 2, VOLCANO, roles={"master": 1}), *workers)
    assert not world.placed()
    world.add(pod("m", task_group="master", **in_group("g", VOLCANO)))
    assert sorted(world.placed()) == ["m", "w0"]


def test_gang_size_all_follows_the_job():
    world = World(None, node("n1", 8), *pods("j", 2, **whole_job("train")))
    world.add(Job("default", "train", "train", size=3))
    assert world.task("j0").message == "2 of 3 members of its gang exist"
    world.add(Job("default", "train", "train", size=2))
    assert len(world.placed()) == 2
    assert world.rows["applications"]["default", "gang-train"].workload == Workload("Job", "train")


def test_a_running_gang_learns_of_its_pod_group_late_and_is_evicted_whole():
    members = [borrowed(f"g{i}", **in_group("ring")) for i in range(2)]
    world = World(tree(), node("n1", 2), *members)
    world.add(group("ring", 2), pod("preemptor"))
    world.wait(2)
    assert sorted(world.names(Evict)) == ["g0", "g1"]


def test_a_workload_is_the_top_controller():
    nightly = Controller("batch/v1", "CronJob", "nightly", "c")
    driver = Controller("v1", "Pod", "driver", "driver")
    world = World(None, node("n1"), pod("driver", **of_job("run1")), pod("bare"))
    assert world.task("driver").workload == Workload("Job", "run1")
    world.add(Job("default", "run1", "run1", controller=nightly))
    world.add(pod("executor", controller=driver, workload=driver.as_workload))
    top = Workload("CronJob", "nightly")
    assert [world.task(name).workload for name in ("driver", "executor", "bare")] == [
        top,
        top,
        None,
    ]
    assert world.task("driver").job == "run1"


def test_a_job_gets_one_event_for_each_change_of_cause():
    world = World(config(queue("a", max=1)), node("n1"), pod("first"))
    world.add(*pods("j", 5, **of_job("sweep")))
    world.add(*pods("k", 5, **of_job("sweep")))
    world.restart()
    world.pause("a")
    world.resume("a")
    told = [each.message for each in world.decided(RecordJobEvent)]
    assert [("cpu limit" in each, "paused" in each) for each in told] == [
        (True, False),
        (False, True),
        (True, False),
    ]
