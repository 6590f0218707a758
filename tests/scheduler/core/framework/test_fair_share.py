"""`fairshare.halflife`: queues and users are ordered by past use together with present use."""

import pytest

from scheduler.core.api.config import Rule
from scheduler.core.api.decisions import Bind
from scheduler.core.api.explanation import Why
from scheduler.core.api.past_use import PastUse
from scheduler.core.explain import explain
from scheduler.core.playback.snapshot import Snapshot
from tests.support.core.gpus import GPU, gpu_node, gpu_pod
from tests.support.core.world import World, config, node, pod, pods, queue

HOUR = 3600


def remembering(*queues, half_life="1h", **fields):
    properties = {"fairshare.halflife": half_life, "reservation.delay": "1000d"}
    return config(*queues or (queue("a"), queue("b")), properties=properties, **fields)


def use(world, used, seconds):
    world.add(used)
    world.now += seconds
    world.remove(used.name)


def start_order(world, *waiting):
    """The order in which pods that all wait start, once a pause ends."""
    world.pause("")
    world.add(*waiting)
    world.decisions.clear()
    world.resume("")
    return world.names(Bind)


def past(world, path, resource="cpu"):
    return world.rows["queues"][path].fair_share.own.as_of(world.now).average[resource]


@pytest.mark.parametrize(("half_life", "first"), [("1h", "b0"), ("0s", "a0")])
def test_the_queue_that_used_less_goes_first(half_life, first):
    world = World(remembering(half_life=half_life), node("n1"))
    use(world, pod("hog", 4), HOUR)
    assert start_order(world, *pods("a", 2, 4), pod("b0", 4, queue="b")) == [first]


def test_past_use_halves_with_each_half_life():
    world = World(remembering(), node("n1"))
    use(world, pod("hog", 4), HOUR)
    assert past(world, "root.a") == pytest.approx(2000)
    world.now += 2 * HOUR
    assert past(world, "root.a") == pytest.approx(500)


def test_present_use_counts_with_past_use():
    world = World(remembering(), node("n1", 6))
    use(world, pod("hog", 5), HOUR)
    order = start_order(world, *pods("a", 6), *pods("b", 6, queue="b"))
    assert order == ["b0", "b1", "b2", "a0", "b3", "a1"]


def test_a_burst_between_two_cycles_is_remembered():
    world = World(remembering(), node("n1"))
    use(world, pod("burst", 4), 0.05)
    world.now += 300
    assert start_order(world, *pods("a", 2, 4), pod("b0", 4, queue="b")) == ["b0"]


def test_a_little_use_under_a_long_half_life_does_not_round_to_zero():
    world = World(remembering(half_life="36500d"), gpu_node("n1", 1))
    use(world, gpu_pod("brief"), 0.001)
    assert past(world, "root.a", GPU) == pytest.approx(2.198e-13, rel=1e-3, abs=0)
    assert start_order(world, gpu_pod("a0"), gpu_pod("a1"), gpu_pod("b0", queue="b")) == ["b0"]


@pytest.mark.parametrize("path", ["a", "a.x"])
def test_a_queue_under_its_guarantee_still_goes_first(path):
    a = queue("a", guaranteed=2) if path == "a" else queue("a", queue("x", guaranteed=2))
    world = World(remembering(a, queue("b")), node("n1"))
    use(world, pod("hog", 4, queue=path), 10 * HOUR)
    order = start_order(world, *pods("a", 4, queue=path), *pods("b", 4, queue="b"))
    assert order == ["a0", "a1", "b0", "b1"]


def test_a_dynamic_queue_is_remembered_after_it_was_removed():
    world = World(remembering(queue("b"), rules=(Rule("provided", create=True),)), node("n1"))
    use(world, pod("hog", 4), HOUR)
    world.now += 120
    world.settle()
    assert "root.a" not in world.rows["queues"]
    assert start_order(world, *pods("a", 2, 4), pod("b0", 4, queue="b")) == ["b0"]


def test_the_users_of_a_fair_leaf_are_ordered_whatever_their_applications():
    world = World(remembering(queue("a", properties={"application.sort.policy": "fair"})))
    world.add(node("n1", 6))
    use(world, pod("hog", 5, user="ana"), HOUR)
    waiting = [pod(f"{user}{i}", user=user) for user in ("ana", "ben") for i in range(4)]
    world.pause("")
    world.add(*waiting)
    by_position = sorted(waiting, key=lambda each: explain(world.core, Why(each.uid)).position)
    order = start_order(world)
    assert order == ["ben0", "ben1", "ben2", "ana0", "ben3", "ana1"]
    assert [each.name for each in by_position[:6]] == order


def test_an_edit_of_something_else_forgets_nothing():
    world = World(remembering(), node("n1"))
    world.tell(PastUse(world.now, world.now))
    use(world, pod("hog", 4), HOUR)
    world.configure(remembering(queue("a", max=9), queue("b"), queue("c")))
    assert (past(world, "root.a"), world.core.past_use_query) == (pytest.approx(2000), None)


def test_a_new_leader_adds_the_ledger_and_the_time_since_its_last_write():
    world = World(remembering(), node("n1"), pod("hog", 4))
    world.now += 2 * HOUR
    world.restart()
    ledger = {HOUR: {("root.a", "ana"): {"cpu": 1000.0}}}
    world.tell(PastUse(world.now, world.now - HOUR, averages=ledger))
    assert past(world, "root.a") == pytest.approx(3000)


def test_a_copy_of_the_core_has_the_same_memory():
    world = World(remembering(), node("n1"), pod("hog", 4))
    world.now += HOUR
    world.settle()
    copy = Snapshot(world.core).restore().report().queues["root.a"].fair_share.own
    assert copy.as_of(world.now + HOUR).average["cpu"] == pytest.approx(3000)
