"""Pods that are sure to end before a reservation's latest start may use its room and quota."""

import pytest

from scheduler.core.api.decisions import Admit
from scheduler.core.api.objects.pod import DEFAULT_GRACE_PERIOD
from tests.support.core.world import GATE_MODE, START, World, config, gang, node, pod, pods, queue

HOUR = 3600
OLD_ENDS = START + HOUR + DEFAULT_GRACE_PERIOD
BY_ROOM_AND_BY_QUOTA = pytest.mark.parametrize("by_quota", [False, True], ids=["room", "quota"])


def reserving(*running, by_quota=False, **properties):
    """`large` has reserved all 4 cores. The clock stands 30 s after the others started."""
    tree = config(queue("a", max=4 if by_quota else None), properties=properties)
    running = running or [pod("old", runtime_limit=HOUR)]
    world = World(tree, node("n1", 64 if by_quota else 4), *running, reserved_share=1)
    world.add(pod("large", 4))
    world.wait(30)
    return world


def reservation(world, name="large"):
    return world.rows["reservations"][name]


@BY_ROOM_AND_BY_QUOTA
def test_only_pods_that_end_in_time_backfill_wherever_they_are_in_line(by_quota):
    world = reserving(by_quota=by_quota)
    world.add(
        pod("endless"),
        pod("a second too long", runtime_limit=HOUR - 29),
        pod("slow to stop", runtime_limit=HOUR - 30, grace_period=31),
        pod("just in time", runtime_limit=HOUR - 30),
        pod("short", runtime_limit=60),
    )
    assert set(world.placed()) == {"old", "just in time", "short"}
    assert reservation(world).latest_start == OLD_ENDS
    world.remove("old", "just in time", "short")
    assert list(world.placed()) == ["large"]


@BY_ROOM_AND_BY_QUOTA
def test_a_short_pod_that_joins_a_blocked_class_is_tried(by_quota):
    world = reserving(by_quota=by_quota)
    world.add(pod("long", runtime_limit=2 * HOUR))
    world.add(pod("short", runtime_limit=60))
    assert set(world.placed()) == {"old", "short"}


@BY_ROOM_AND_BY_QUOTA
def test_a_blocker_without_a_limit_allows_no_backfill(by_quota):
    world = reserving(pod("old", runtime_limit=HOUR), pod("service"), by_quota=by_quota)
    world.add(pod("short", runtime_limit=1))
    assert (world.placed("short"), reservation(world).latest_start) == ({}, None)


@BY_ROOM_AND_BY_QUOTA
@pytest.mark.parametrize(("second", "started"), [(60, 2), (2 * HOUR, 0), (0, 0)])
def test_a_gang_backfills_only_if_every_member_ends_in_time(by_quota, second, started):
    world = reserving(by_quota=by_quota)
    limits = enumerate([60, second])
    world.add(*(pod(f"g{n}", app="g", gang=gang(2), runtime_limit=each) for n, each in limits))
    assert len(world.placed("g")) == started


@BY_ROOM_AND_BY_QUOTA
def test_a_blocker_that_ends_early_brings_the_latest_start_forward_at_once(by_quota):
    running = pod("old", runtime_limit=HOUR), pod("brief", 3, runtime_limit=600)
    world = reserving(*running, by_quota=by_quota)
    world.add(pod("middling", runtime_limit=1800))
    world.remove("old")
    assert (list(world.placed()), reservation(world).latest_start) == (["brief"], START + 630)


def test_the_latest_start_follows_the_start_time_and_a_lowered_limit():
    world = reserving()
    world.update("old", started_at=START + 5)
    assert reservation(world).latest_start == OLD_ENDS + 5
    world.update("old", runtime_limit=HOUR - 100)
    assert reservation(world).latest_start == OLD_ENDS - 95


def test_another_schedulers_pod_has_its_limit_too():
    theirs = pod("theirs", scheduler_name="other", node="n1", started_at=START, runtime_limit=HOUR)
    assert reservation(reserving(theirs)).latest_start == OLD_ENDS


def test_the_limit_that_a_queue_gives_earns_backfill():
    world = reserving(**{"runtime.default": "10m"})
    world.add(pod("silent"))
    assert world.pod("silent").runtime_limit == 600
    assert world.placed("silent")


def test_the_node_that_is_sure_to_be_free_first_is_reserved():
    running = [
        pod("nearly empty", 1, node="n1", runtime_limit=9 * HOUR),
        pod("unlimited", 1, node="n2"),
        pod("full", 4, node="n3", runtime_limit=HOUR, bound_at=START),
    ]
    world = World(None, *map(node, ["n1", "n2", "n3"]), *running, pod("large", 4))
    world.wait(30)
    assert (reservation(world).nodes, reservation(world).latest_start) == (("n3",), OLD_ENDS)


def test_a_gangs_latest_start_is_that_of_its_last_node():
    running = [pod(f"r{n}", node=f"n{n}", runtime_limit=n * HOUR) for n in (3, 1, 2)]
    world = World(None, *map(node, ["n1", "n2", "n3"]), *running)
    world.add(*pods("g", 2, 4, gang=gang(2)))
    world.wait(30)
    held = reservation(world, "g0")
    assert (held.nodes, round(held.latest_start)) == (("n1", "n2"), OLD_ENDS + HOUR)


def test_a_reservation_stalls_only_once_its_latest_start_has_passed():
    world = reserving()
    world.add(pod("endless"))
    world.now = OLD_ENDS + 298
    world.wait(1)
    assert world.task("endless").state == "pending"
    world.wait(2)
    assert world.task("endless").state == "bound"


def test_backfills_do_not_keep_the_first_of_their_class_from_reserving():
    world = reserving(pod("old", 2, runtime_limit=HOUR))
    world.add(node("n2", 1), pod("other", runtime_limit=HOUR), pod("long", runtime_limit=2 * HOUR))
    for n in range(4):
        world.add(pod(f"short{n}", runtime_limit=60))
        world.wait(10)
        assert world.placed(f"short{n}")
        world.remove(f"short{n}")
    assert reservation(world, "long").nodes == ("n2",)


def test_a_new_leader_backfills_as_the_last_one_did():
    world = reserving()
    world.add(pod("long", runtime_limit=2 * HOUR))
    world.restart()
    world.add(pod("short", runtime_limit=60))
    assert set(world.placed()) == {"old", "short"}


@pytest.mark.parametrize(("cores", "admitted"), [(64, ["short"]), (1, [])], ids=["fits", "full"])
def test_a_gated_pod_backfills_quota_only_if_it_can_start_at_once(cores, admitted):
    tree = config(queue("a", max=4))
    world = World(tree, node("n1", cores), node("n2", 4), pod("old", node="n1", runtime_limit=HOUR))
    world.add(pod("theirs", 4, scheduler_name="other", node="n2"), pod("large", 4))
    world.wait(30)
    world.add(pod("short", runtime_limit=60, **GATE_MODE))
    assert world.names(Admit) == admitted


@BY_ROOM_AND_BY_QUOTA
def test_a_blocker_that_is_being_deleted_brings_the_latest_start_forward(by_quota):
    world = reserving(by_quota=by_quota)
    world.update("old", terminating=True, gone_by=world.now + 30)
    world.add(pod("short", runtime_limit=60))

    assert reservation(world).latest_start == world.now + 30
    assert world.placed() == {}


def test_a_short_pod_prefers_reserved_room_and_leaves_other_room_to_a_long_one():
    world = reserving()
    world.add(node("n2", 1))
    world.add(pod("short", runtime_limit=60), pod("endless"))
    assert world.placed() == {"old": "n1", "short": "n1", "endless": "n2"}


def test_a_backfill_counts_as_the_first_start_of_its_own_application():
    tree = config(queue("a", apps=3))
    world = World(tree, node("n1"), pod("old", runtime_limit=HOUR), pod("large", 4, app="old"))
    world.add(pod("other", "1m", runtime_limit=HOUR - 60, node="n1"))
    world.wait(30)
    world.add(pod("endless"), *pods("short", 2, runtime_limit=60))
    assert set(world.placed("short")) == {"short0", "short1"}


def test_no_pod_backfills_with_the_last_application_that_the_holder_could_use():
    tree = config(queue("a", apps=2), queue("b"))
    world = World(tree, node("n1"), pod("old", runtime_limit=HOUR), pod("large", 4))
    world.wait(30)
    world.add(pod("short", runtime_limit=60), pod("endless", queue="b"))
    world.add(pod("joins old", app="old", runtime_limit=60))
    world.add(pod("elsewhere", queue="b", runtime_limit=60))
    world.wait(2)
    assert set(world.placed()) == {"old", "joins old", "elsewhere"}
    assert reservation(world).latest_start == OLD_ENDS


@pytest.mark.parametrize(
    "free_quota",
    [
        lambda world: world.remove("service"),
        lambda world: world.grant("p", 1),
        lambda world: world.configure(config(queue("p", queue("a"), queue("b"), max=5))),
    ],
    ids=["a pod with no limit ends", "a grant", "a higher max"],
)
def test_no_pod_backfills_quota_that_has_become_enough_for_its_holder(free_quota):
    tree = config(queue("p", queue("a"), queue("b"), max=4))
    running = pod("old", queue="p.a", runtime_limit=HOUR), pod("service", queue="p.a")
    world = World(tree, node("n1", 64), *running, pod("large", 3, queue="p.a"))
    world.wait(30)
    assert reservation(world).latest_start == OLD_ENDS
    world.add(pod("short", 3, queue="p.b", runtime_limit=60))
    free_quota(world)
    assert set(world.placed()) - {"old", "service"} == {"large"}


def test_room_that_a_reserved_node_gains_goes_to_the_holder():
    world = World(None, node("n1"), pod("old", 4, runtime_limit=HOUR))
    world.add(pod("short", gates=("x/hold",), runtime_limit=60), pod("large", 4))
    world.wait(30)
    world.update("short", gates=())
    world.add(node("n1", 8))
    assert set(world.placed()) == {"old", "large"}


def test_a_latest_start_covers_only_the_limits_under_which_quota_is_reserved():
    tree = config(queue("org", queue("a", max=4), queue("b"), max=6))
    running = pod("old", queue="org.a", runtime_limit=HOUR), pod("service", 3, queue="org.b")
    world = World(tree, node("n1", 64), *running)
    world.add(pod("large", 4, queue="org.a"))
    world.wait(30)
    assert reservation(world).latest_start == OLD_ENDS
