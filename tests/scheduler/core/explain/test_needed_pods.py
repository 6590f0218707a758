"""Neither a remedy nor a reservation counts on the end of a pod that the waiting pod needs."""

import pytest

from scheduler.core.api.explanation import Why
from scheduler.core.explain import explain
from tests.support.core import world as w


def member(name, **fields):
    return w.pod(name, 2, app="g", gang=w.gang(2), **fields)


def broken(*objects, cores=2, **fields):
    """A gang whose one running member is on n1, and whose other member's node is cordoned."""
    world = w.World(None, w.node("n1", cores), w.node("n2", 2))
    world.add(member("g0", constraints=w.on(host="n1"), **fields))
    world.add(member("lost", constraints=w.on(host="n2")), *objects)
    world.add(w.node("n2", 2, cordoned=True))
    world.remove("lost")
    world.add(member("g1"))
    world.wait(2)
    return world


def steps(answer):
    return [step.message for step in answer.remedy.steps]


def test_a_replacement_is_told_to_uncordon_and_reserves_no_node_that_its_gang_fills():
    world = broken()
    answer = explain(world.core, Why("g1"))
    assert (steps(answer), answer.remedy.checked) == (["Uncordon node n2"], True)
    assert answer.reserved is None
    world.add(w.node("n2", 2))
    assert world.placed() == {"g0": "n1", "g1": "n2"}


def test_a_replacement_reserves_the_node_of_a_pod_that_can_leave():
    world = broken(w.node("n3", 2), w.pod("other", 2, constraints=w.on(host="n3")))
    answer = explain(world.core, Why("g1"))
    assert steps(answer) == ["Make room on node n3 for another 2 cores"]
    assert answer.reserved.nodes == ("n3",)


def test_a_replacement_with_no_other_node_needs_capacity():
    world = broken()
    world.remove("n2", kind=w.Node)
    assert steps(explain(world.core, Why("g1"))) == [
        "Add capacity: node n1 would need another 2 cores,"
        " because members of this pod's gang run there"
    ]


def test_the_latest_start_of_a_replacement_is_not_the_end_of_its_own_gang():
    other = w.pod("other", 2, constraints=w.on(host="n1"), runtime_limit=600)
    world = broken(other, cores=4, runtime_limit=60)
    (reservation,) = world.rows["reservations"].values()
    assert reservation.latest_start == w.START + 600 + other.grace_period


def test_an_executor_does_not_wait_for_the_room_of_its_own_driver():
    world = w.World(None, w.node("n1", 2), w.pod("driver", 2, **w.spark("s", "driver")))
    world.add(w.pod("executor", 2, **w.spark("s", "executor")))
    world.wait(31)
    answer = explain(world.core, Why("executor"))
    assert answer.reserved is None
    assert steps(answer) == [
        "Add capacity: node n1 would need another 2 cores, because this pod's driver runs there"
    ]


def test_no_quota_is_reserved_that_only_the_pods_own_driver_could_free():
    world = w.World(w.config(w.queue("a", max=4)), w.node("n1", 16))
    world.add(w.pod("driver", 2, **w.spark("s", "driver")))
    world.add(w.pod("executor", 3, **w.spark("s", "executor")))
    world.wait(31)
    world.add(w.pod("small"))
    assert sorted(world.placed()) == ["driver", "small"]


@pytest.mark.parametrize(
    ("waiting", "who"),
    [([w.pod("p", 2)], "the pod"), ([member("p"), member("q")], "the whole gang")],
)
def test_the_note_says_what_would_start(waiting, who):
    world = w.World(w.config(w.queue("a", max=1)), w.node("n1"), *waiting)
    note = explain(world.core, Why("p")).remedy.note
    assert note == f"In a simulation of the current cluster, {who} starts after these steps."
