"""If all pods run exactly to their limits and none arrives, each estimate is the real start."""

import random

import pytest

from scheduler.core.api.estimates import Basis
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.overlay import MaintenanceWindow
from tests.support.core import world as w
from tests.support.core.estimating import outlook_of, submit, tick


def random_world(chance):
    properties = {"reservation.delay": f"{chance.choice([1, 5, 20])}s", "preemption.delay": "15s"}
    properties["fairshare.halflife"] = chance.choice(["0s", "0s", "1m"])
    queues = [
        w.queue("a", max=chance.choice([None, 6, 10]), guaranteed=chance.choice([None, 4])),
        w.queue("b", max=chance.choice([None, 8]), properties={"runtime.default": "40s"}),
        w.queue("c", apps=chance.choice([0, 2]), limits=(w.limit(8, users=("ana",)),)),
    ]
    nodes = [w.node(f"n{i}", chance.choice([4, 8])) for i in range(chance.randint(2, 4))]
    world = w.World(w.config(*queues, properties=properties), *nodes)
    if chance.random() < 0.3:
        world.grant("a", 4, seconds=chance.randint(30, 150))
    if chance.random() < 0.3:
        since = world.now + chance.randint(40, 200)
        window = MaintenanceWindow(Selector.of({"host": "n0"}), since, since + 50, "repair", 60)
        world.apply_overlay(windows=(window,))
    return world


def random_job(chance, name):
    queue, size = chance.choice("abc"), chance.choice([1, 1, 1, 2, 3])
    limit = chance.choice([5, 10, 30, 60, 120])
    return w.pods(
        f"{name}-",
        size,
        chance.choice([1, 1, 2, 3, 4, 8]),
        queue=queue,
        user=chance.choice(["ana", "bo"]),
        priority=chance.choice([0, 0, 0, 5]),
        gang=w.gang(size) if size > 1 and chance.random() < 0.7 else None,
        runtime_limit=0 if queue == "b" and chance.random() < 0.5 else limit,
        grace_period=chance.choice([1, 30]),
    )


def busy_world(seed):
    chance = random.Random(seed)
    world = random_world(chance)
    for number in range(chance.randint(8, 16)):
        submit(world, *random_job(chance, f"j{number}"))
        for _ in range(chance.choice([0, 1, 3, 10])):
            tick(world)
    return world


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 160))]
)
def test_each_estimate_equals_the_real_start(seed):
    world = busy_world(seed)
    outlook = outlook_of(world)
    told = {pod.uid: outlook.estimate(pod.uid, w.START) for pod in world.pods() if not pod.node}
    last = max((each.start or 0 for each in told.values()), default=0)

    real = dict.fromkeys(told)
    while world.now <= last or any(pod.node for pod in world.pods()):
        tick(world)
        real |= {pod.uid: pod.bound_at for pod in world.pods() if pod.node and pod.uid in told}

    assert {uid: each.start for uid, each in told.items()} == real
    for each in told.values():
        if "only under a grant" not in each.message:
            assert each.basis is (Basis.LIMITS if each.start else Basis.NEVER)


def test_a_reservation_ends_once_a_limit_on_applications_holds_its_pod():
    """A forward run tries every class again, so the live core must drop what that would."""
    world = w.World(w.config(w.queue("a", apps=1), w.queue("b")), w.node("n1", 4), w.node("n2", 1))
    world.add(w.pod("old", 4, queue="b"))
    world.add(w.pod("large", 4))
    world.wait(31)
    assert list(world.rows["reservations"]) == ["large"]
    submit(world, w.pod("small", 1))
    tick(world)
    assert ("small" in world.placed(), world.rows["reservations"]) == (True, {})
