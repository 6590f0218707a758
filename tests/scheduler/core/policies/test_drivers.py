"""Drivers are evicted last, leave room for executors, and are not stalled by reservations."""

import pytest

from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import (
    DriverKey,
    Framework,
)
from scheduler.core.explain import explain
from tests.support.core.preemption import borrowed, evicted, tree
from tests.support.core.world import (
    World,
    config,
    gang,
    node,
    pod,
    queue,
    spark,
)

RAY = DriverKey(Framework.RAY, "cluster")


def driver(name, cpu=1, **fields):
    return pod(name, cpu, **spark(name, "driver"), **fields)


def executor(name, of, cpu=1, **fields):
    return pod(name, cpu, **spark(of, "executor"), **fields)


@pytest.mark.parametrize(
    ("head", "worker"),
    [
        (spark("x", "driver"), spark("x", "executor")),
        ({"app": "", "drives": RAY}, {"app": "", "driven_by": RAY}),
        ({"app": ""}, {"app": "", "driven_by": DriverKey(Framework.OWNER, "head")}),
    ],
    ids=["spark", "ray", "owner"],
)
def test_executors_are_evicted_before_their_driver(head, worker):
    workers = [borrowed(f"w{i}", **worker) for i in range(3)]
    objects = node("n1", 5), borrowed("head", 2, **head), *workers
    assert evicted(tree(), *objects, pod("preemptor", 2)) == ["w1", "w2"]
    assert "head" in evicted(tree(), *objects, pod("preemptor", 4))


def test_a_cut_of_the_max_takes_executors_before_their_driver():
    leaf = queue("b", max=3, properties={"quota.preemption.delay": "1s"})
    workers = [borrowed(f"w{i}", **spark("x", "executor")) for i in range(3)]
    objects = node("n1", 5), borrowed("head", 2, **spark("x", "driver")), *workers
    assert evicted(tree(leaf, quota_preemption=True), *objects) == ["w1", "w2"]


@pytest.mark.parametrize(
    ("queues", "cores", "level"),
    [(config(queue("a", max=4)), 64, "root.a"), (config(queue("a")), 4, "root.a")],
    ids=["max", "cluster"],
)
def test_drivers_leave_room_for_executors(queues, cores, level):
    world = World(queues, node("n1", cores), *(driver(f"d{i}") for i in range(4)))
    assert world.states() == ["bound", "bound", "skipped", "skipped"]
    assert world.task("d2").cause.queue == level
    assert "application.drivers.share" in explain(world.core, Why("d2")).blockers[0].message
    assert "application.drivers.share" in explain(world.core, Why("d2")).preemption.message
    world.follow(Seen(executor("e0", "d0")))
    assert sorted(world.placed()) == ["d0", "d1", "d2", "e0"]


def test_the_share_holds_at_the_root_too():
    drivers = driver("x", queue="a"), driver("y", queue="b")
    assert World(None, node("n1", 3), *drivers).task("y").cause.queue == "root"


def test_one_driver_may_always_start_and_a_gang_or_a_ray_head_does_not_count():
    others = driver("gang", gang=gang(1)), pod("head", drives=RAY)
    world = World(None, node("n1", 6), driver("large", 4), *others)
    assert len(world.placed()) == 3


def test_an_idle_driver_stops_counting_after_five_minutes():
    world = World(None, node("n1", 3), driver("notebook"), driver("next"))
    world.follow(Seen(executor("e", "notebook", 8)), seconds=400)
    world.follow(Gone(Pod, "e"), seconds=299)
    assert not world.placed("next")
    world.follow(seconds=1)
    assert world.placed("next")


def test_nobody_is_evicted_for_a_driver_that_the_share_would_hold():
    running = [borrowed(f"b{i}") for i in range(4)]
    drivers = [driver(f"d{i}") for i in range(4)]
    assert len(evicted(tree(), node("n1"), *running, *drivers)) == 2


@pytest.mark.parametrize(
    ("limits", "nodes"), [({"max": 8}, (16, 16)), ({}, (8,))], ids=["quota", "node"]
)
@pytest.mark.parametrize(("large", "passes"), [(8, True), (5, False)])
def test_executors_pass_only_a_reservation_that_waits_for_their_driver(
    limits, nodes, large, passes
):
    leaf = queue("a", properties={"reservation.delay": "1s"}, **limits)
    cluster = [node(f"n{i}", cores) for i, cores in enumerate(nodes)]
    world = World(config(leaf), *cluster, driver("etl"), pod("other", 4))
    world.add(pod("large", large))
    world.wait(2)
    world.add(executor("e0", "etl"))
    assert bool(world.placed("e0")) is passes


def test_executors_pass_a_reservation_that_waits_for_their_fellow_executors():
    leaf = queue("a", properties={"reservation.delay": "1s"})
    running = [pod(f"e{i}", **spark("x", "executor")) for i in range(3)]
    world = World(config(leaf), node("n1", 8), pod("d", **spark("x", "driver")), *running)
    world.add(pod("large", 6))
    world.wait(2)
    world.add(pod("e3", **spark("x", "executor")))
    assert world.placed("e3"), world.task("e3").message
