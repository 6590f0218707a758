import pytest

from scheduler.core.api.objects.cluster import Node, Taint
from scheduler.core.api.objects.constraints import Constraints, PodTerm
from scheduler.core.api.objects.selectors import Selector
from tests.support.core.world import (
    START,
    World,
    config,
    gang,
    node,
    on,
    pod,
    pods,
    queue,
    task_groups,
)


def held(world):
    return {row.name: row.nodes for row in world.rows["reservations"].values()}


def starving(*waiting, configuration=None, cores=4):
    """One node is full of small pods, and `waiting` have waited out the delay."""
    world = World(configuration, node("n1", cores), *pods("old", 4))
    world.add(*waiting)
    world.wait(30)
    return world


def stream_small_pods(world):
    world.add(*pods("small", 8, app="old"))
    for i in range(4):
        world.remove(f"old{i}")


@pytest.mark.parametrize("limited", [False, True], ids=["by-room", "by-quota"])
@pytest.mark.parametrize(
    "large", [[pod("large", 4)], pods("large", 2, 2, gang=gang(2))], ids=["pod", "gang"]
)
def test_small_pods_do_not_starve_a_large_one(large, limited):
    tree = config(queue("a", max=4 if limited else None))
    world = starving(*large, configuration=tree, cores=64 if limited else 4)
    stream_small_pods(world)
    assert set(world.placed()) == {each.name for each in large}
    assert held(world) == {}


def test_a_gang_reserves_quota_for_members_that_do_not_exist_yet():
    driver = pod("driver", gang=task_groups(w=(4, 1)), task_group="w")
    world = starving(driver, configuration=config(queue("a", max=4)), cores=64)
    stream_small_pods(world)
    world.wait(2)
    assert (len(world.placed("tg-")), world.placed("small")) == (3, {})


def test_nothing_is_reserved_before_the_delay():
    world = World(None, node("n1"), *pods("old", 4), pod("large", 4))
    world.wait(29)
    assert held(world) == {}
    world.wait(1)
    assert held(world) == {"large": ("n1",)}


def test_other_pods_report_the_reservation_and_may_use_the_rest():
    world = starving(pod("large", 2))
    world.remove("old0")
    world.add(pod("small"), pod("no-cpu", 0, memory="1Gi"))
    assert world.pod("small").condition.reason == "SchedulingDeferred"
    assert world.task("small").message == "the room that would fit it is reserved for default/large"
    assert world.task("no-cpu").state == "bound"


@pytest.mark.parametrize(
    ("tree", "waiting"),
    [
        (None, pod("p", 5)),
        (None, pod("p", 2, constraints=on(disk="ssd"))),
        (config(queue("a"), queue("b", max=1)), pod("p", 2, queue="b")),
        (config(queue("a", max=5)), pod("p", 5)),
    ],
    ids=["larger-than-any-node", "no-such-node", "larger-than-its-max", "within-max-but-no-node"],
)
def test_nothing_is_reserved_for_what_can_never_fit(tree, waiting):
    assert held(starving(waiting, configuration=tree)) == {}


def test_a_daemon_never_ends_so_its_room_is_not_waited_for():
    daemon = pod("daemon", scheduler_name="other", node="n1", daemon=True)
    world = World(None, node("n1"), daemon, pod("large", 4))
    world.wait(30)
    assert held(world) == {}


@pytest.mark.parametrize(
    ("rival", "passes"),
    [
        (pod("rival", queue="b"), False),
        (pod("rival", priority=1), True),
        (pod("rival", queue="owed"), True),
    ],
    ids=["an-equal", "a-higher-priority", "below-its-guarantee"],
)
def test_whom_a_reservation_yields_to(rival, passes):
    tree = config(queue("a"), queue("b"), queue("owed", guaranteed=1), preemption=False)
    world = starving(pod("large", 4), configuration=tree)
    world.remove("old0")
    world.add(rival)
    assert ("rival" in world.placed()) == passes


def test_the_reserved_share_of_the_cluster_is_bounded():
    world = World(None, *(node(f"n{i}") for i in range(10)), *pods("old", 10, 3))
    world.add(*(pod(f"large{i}", 4 - i / 100) for i in range(10)))
    world.wait(30)
    assert len(held(world)) == 2
    world.add(*pods("small", 10))
    assert len(world.placed("small")) == 8


def test_a_reservation_that_makes_no_progress_is_given_up_for_a_while():
    world = World(None, node("n1"), pod("service"), pod("large", 4))
    world.wait(30)
    world.add(pod("small"))
    world.wait(299)
    assert world.task("small").state == "pending"
    world.wait(3)
    assert (world.task("small").state, held(world)) == ("bound", {})
    world.wait(305)
    assert held(world) == {"large": ("n1",)}


def test_a_reservation_moves_when_it_stalls_or_its_node_no_longer_suits():
    world = World(None, node("n1"), node("n2"), node("n3"))
    world.add(pod("a", 1), pod("b", 2), pod("c", 3), pod("large", 4))
    world.wait(30)
    assert held(world) == {"large": ("n1",)}
    world.wait(302)
    assert held(world) == {"large": ("n2",)}
    world.add(node("n2", taints=(Taint("broken"),)))
    assert held(world) == {"large": ("n1",)}
    world.remove("n1", kind=Node)
    assert held(world) == {"large": ("n3",)}


def test_deleting_the_holder_frees_the_room():
    world = starving(pod("large", 4))
    world.remove("old0")
    world.add(pod("small"))
    world.remove("large")
    assert world.task("small").state == "bound"


def test_a_gang_whose_members_depend_on_each_other_keeps_its_reservation():
    near = Constraints(
        affinity=(PodTerm(Selector.of({"role": "head"}), "host", frozenset({"default"})),)
    )
    head = pod("large0", 3, app="g", gang=gang(2), labels={"role": "head"})
    world = World(None, node("n1"), *pods("old", 4))
    world.add(head, pod("large1", app="g", gang=gang(2), constraints=near))
    world.wait(40)
    assert [row.since for row in world.rows["reservations"].values()] == [START + 30]


def test_a_daemonset_pod_passes_a_reservation_and_may_end_it():
    world = starving(pod("large", 4))
    world.remove("old0")
    world.add(pod("daemon", daemon=True, required_node="n1"))
    assert (world.task("daemon").state, held(world)) == ("bound", {})


@pytest.mark.parametrize("limited", [False, True], ids=["by-room", "by-quota"])
def test_a_higher_priority_takes_a_reservation_over(limited):
    tree = config(queue("a", max=4 if limited else None))
    world = starving(pod("low", 4), configuration=tree, cores=64 if limited else 4)
    world.add(pod("high", 4, priority=9))
    world.wait(30)
    assert list(held(world)) == ["high"]
    world.add(*pods("middle", 4, priority=5))
    for i in range(4):
        world.remove(f"old{i}")
    assert list(world.placed()) == ["high"]


def test_a_gang_passes_a_reservation_only_if_all_of_it_is_within_the_guarantee():
    tree = config(queue("a"), queue("owed", guaranteed=1), preemption=False)
    world = starving(pod("large", 4), configuration=tree)
    world.remove("old0", "old1")
    world.add(*pods("g", 2, queue="owed", gang=gang(2)))
    assert world.placed("g") == {}


def test_no_room_is_held_for_an_application_that_may_not_run():
    tree = config(queue("a"), queue("b", apps=1))
    world = starving(pod("large", 4, queue="b"), configuration=tree)
    world.add(pod("first", 0, queue="b", memory="1Gi"))
    world.remove("old0")
    world.add(pod("small"))
    assert (world.task("small").state, held(world)) == ("bound", {})


def test_a_newcomer_does_not_inherit_the_wait_of_its_like():
    world = World(None, node("n1"), *pods("old", 4), pod("early", 4))
    world.wait(29)
    world.add(pod("late", 4))
    world.remove("early")
    world.wait(5)
    assert held(world) == {}


@pytest.mark.parametrize("members", [1, 2], ids=["pod", "gang"])
def test_a_restart_does_not_give_reserved_room_to_smaller_pods(members):
    large = pods("large", members, 4 / members, gang=gang(members) if members > 1 else None)
    world = World(None, node("n1", 4), pod("running", 3))
    world.add(*large)
    world.wait(31)
    world.add(pod("small"))
    assert world.states("small") == ["pending"]

    world.restart()
    assert world.states("small") == ["pending"]
    world.remove("running")
    assert set(world.placed()) == {each.name for each in large}


@pytest.mark.parametrize(("nodes", "holders"), [(20, 2), (150, 3)])
def test_only_the_first_few_of_each_leaf_reserve_nodes(nodes, holders):
    running = (pod(f"old{n}", 3, node=f"n{n}") for n in range(nodes))
    world = World(None, *(node(f"n{n}") for n in range(nodes)), *running)
    world.add(*(pod(f"large{n}", 4 - n / 100) for n in range(5)), pod("other", 4, queue="b"))
    world.follow(seconds=31)
    assert set(held(world)) == {"other", *(f"large{n}" for n in range(holders))}


@pytest.mark.parametrize(("policy", "next_holder"), [("fifo", "second"), ("fair", "third")])
def test_the_oldest_pod_of_a_fifo_leaf_reserves_next(policy, next_holder):
    tree = config(queue("a"), properties={"application.sort.policy": policy})
    world = starving(pod("first", 4), pod("second", 4), pod("third", 3), configuration=tree)
    world.wait(30)
    world.remove("old0", "old1", "old2", "old3")
    assert (list(world.placed()), list(held(world))) == (["first"], [next_holder])
