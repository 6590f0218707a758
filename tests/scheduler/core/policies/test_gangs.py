import pytest

from scheduler.core.api.decisions import (
    Admit,
    Bind,
    CreatePlaceholder,
    DeletePlaceholder,
    Evict,
    Fail,
)
from scheduler.core.api.events import Refused, Write
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.constraints import Constraints, PodTerm
from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.core.api.objects.selectors import Selector
from tests.support.core.world import (
    World,
    config,
    gang,
    node,
    of_job,
    on,
    pod,
    pods,
    queue,
    task_groups,
)


def member(name, cpu=1, spec=None, **fields):
    spec = spec or task_groups(workers=(3, 1))
    return pod(name, cpu, app="spark", gang=spec, task_group="workers", **fields)


def gang_row(world, name):
    return world.rows["applications"]["default", name].gang


def driver_with_placeholders(*objects, configuration=None, **fields):
    world = World(configuration, *objects, member("driver", **fields))
    world.wait(2)
    return world


def test_none_starts_until_all_exist_and_no_node_is_asked_for():
    *some, last = pods("g", 3, gang=gang(3))
    world = World(None, node("n1"), *some)
    world.wait(60)
    assert {each.condition.reason for each in world.pods()} == {"SchedulingDeferred"}
    assert world.task("g0").message == "2 of 3 members of its gang exist"
    world.add(last)
    assert world.states() == ["bound"] * 3
    assert all(bind.admission.gang_started for bind in world.decided(Bind))


def test_a_gang_that_does_not_fit_whole_holds_nothing_and_says_how_many_do():
    world = World(None, *(node(f"n{i}", 3) for i in range(5)), *pods("g", 8, 2, gang=gang(8)))
    assert (world.states(), world.cores("root.a")) == (["unschedulable"] * 8, 0)
    assert world.task("g7").message.endswith(
        "Insufficient cpu (5x); 5 of 8 members of its gang fit"
    )
    assert (gang_row(world, "g").fitting, gang_row(world, "g").size) == (5, 8)
    world.add(node("large", 6))
    assert world.states() == ["bound"] * 8


def test_two_gangs_never_hold_half_each():
    first, second = pods("x", 4, gang=gang(4)), pods("y", 4, gang=gang(4), queue="b")
    world = World(
        None, node("n1", 6), *(p for pair in zip(first, second, strict=True) for p in pair)
    )
    assert sorted([len(world.placed("x")), len(world.placed("y"))]) == [0, 4]


def test_a_gang_over_its_quota_is_skipped_whole():
    world = World(config(queue("a", max=2)), node("n1"), *pods("g", 3, gang=gang(3)))
    assert world.states() == ["skipped"] * 3
    assert world.task("g0").message.endswith("its gang needs 3 cores")


def test_pods_beyond_the_size_wait_for_the_gang_and_then_go_singly():
    world = World(None, node("n1", 1), *pods("g", 4, gang=gang(2)))
    assert world.states() == ["unschedulable"] * 2 + ["pending"] * 2
    world.add(node("n2", 2))
    assert world.states() == ["bound"] * 3 + ["unschedulable"]


def test_a_launcher_without_the_annotation_is_not_held():
    world = World(None, node("n1"), pod("launcher", app="g"), pod("w0", app="g", gang=gang(2)))
    world.restart()
    assert world.states() == ["bound", "pending"]


def test_gangs_with_no_id_are_told_apart_by_their_controllers():
    jobs = [pod(f"p{i}", app="", gang=gang(2), **of_job(f"job{i % 2}")) for i in range(3)]
    assert World(None, node("n1"), *jobs).states() == ["bound", "pending", "bound"]


@pytest.mark.parametrize(
    ("nodes", "members"),
    [
        ([("big", 4), ("small", 3)], [(3, {}), (2, {}), (2, {})]),
        ([("a", 1), ("b", 1)], [(1, {}), (1, {"constraints": on(host="a")})]),
    ],
    ids=["needs-a-snug-fit", "picky-member-first"],
)
def test_unlike_members_are_packed_with_care(nodes, members):
    mixed = [
        pod(f"g{i}", cpu, app="g", gang=gang(len(members)), **f)
        for i, (cpu, f) in enumerate(members)
    ]
    world = World(None, *(node(*each) for each in nodes), *mixed)
    assert len(world.placed()) == len(members)


def test_a_gang_that_must_share_a_zone_finds_the_one_that_is_large_enough():
    together = Constraints(
        affinity=(PodTerm(Selector.of({"job": "g"}), "zone", frozenset({"default"})),)
    )
    zones = [node(f"n{i}", 1, labels={"zone": zone}) for i, zone in enumerate("xyyzzz")]
    world = World(
        None, *zones, *pods("g", 3, gang=gang(3), labels={"job": "g"}, constraints=together)
    )
    assert set(world.placed().values()) == {"n3", "n4", "n5"}


def half_bound_gang():
    world = World(None, node("n1", 2))
    world.withheld = Bind
    world.add(*pods("g", 2, gang=gang(2)), pod("rival", queue="b", created=2000.0))
    world.withheld = ()
    world.carry_out(world.decided(Bind)[0])
    return world


def test_after_a_refused_bind_the_members_room_is_kept():
    world = half_bound_gang()
    world.tell(Refused(Write.START, "g1", "denied"))
    world.wait(1)
    assert set(world.placed()) == {"g0", "g1"}


def test_after_a_crash_the_remaining_members_go_first():
    world = half_bound_gang()
    world.restart()
    assert set(world.placed()) == {"g0", "g1"}


def test_a_gang_whose_every_bind_is_refused_is_decided_whole_again():
    world = World(None, node("n1", 2))
    world.withheld = Bind
    world.add(*pods("g", 2, gang=gang(2)))
    world.withheld = ()
    world.tell(Refused(Write.START, "g0", "denied"), Refused(Write.START, "g1", "denied"))
    world.add(pod("other", queue="b"))
    world.wait(5)
    assert set(world.placed()) == {"other"}


def test_a_member_lost_with_its_node_is_replaced_singly():
    world = World(None, node("n1", 1), node("n2", 1), *pods("g", 2, gang=gang(2)))
    world.remove("n2", kind=Node)
    world.remove("g1")
    world.add(pod("rival", queue="b"), pod("g2", app="g", gang=gang(2)), node("n3", 1))
    assert world.placed() == {"g0": "n1", "g2": "n3"}


def test_a_malformed_annotation_holds_its_application_until_it_is_mended():
    world = World(
        None,
        node("n1"),
        pod("bad", app="g", gang_problem="minMember: must be above 0"),
        pod("ok", app="g"),
    )
    assert world.states() == ["pending"] * 2
    assert [(e.warning, e.message) for e in world.events("ok")] == [
        (True, "minMember: must be above 0")
    ]
    world.update("bad", gang_problem="")
    assert world.states() == ["bound"] * 2


def test_members_that_come_within_the_grace_need_no_placeholder():
    world = World(None, node("n1"), member("driver"))
    world.wait(1)
    world.add(member("e0"), member("e1"))
    world.wait(5)
    assert (world.states(), world.decided(CreatePlaceholder)) == (["bound"] * 3, [])


def test_placeholders_hold_room_and_quota_across_a_restart_until_members_replace_them():
    world = driver_with_placeholders(
        node("n1", 3), configuration=config(queue("a", max=3), queue("b"))
    )
    world.add(pod("rival", queue="b", priority=9), pod("neighbour", priority=9))
    world.restart()
    assert len(world.placed("tg-spark-workers-")) == 2
    world.add(member("e0"), member("e1"))
    assert (set(world.placed()), world.cores("root.a")) == ({"driver", "e0", "e1"}, 3)
    assert len(world.decided(CreatePlaceholder)) == 2


def test_a_member_is_bound_only_once_its_placeholder_has_gone():
    world = driver_with_placeholders(node("n1", 8))
    world.withheld = DeletePlaceholder
    world.add(member("e0"))
    assert world.task("e0").state == "pending"
    world.remove(*world.names(DeletePlaceholder))
    assert world.task("e0").state == "bound"


def test_a_member_takes_its_placeholders_quota_even_after_a_cut():
    world = driver_with_placeholders(node("n1", 3))
    world.configure(config(queue("a", max=1)))
    world.add(member("e0"))
    assert (world.task("e0").state, world.cores("root.a")) == ("bound", 3)


def test_placeholders_ask_for_nodes_with_their_gang_but_not_over_quota():
    assert driver_with_placeholders(node("n1", 2)).states() == ["unschedulable"] * 3
    tight = config(queue("a", max=2))
    assert driver_with_placeholders(node("n1"), configuration=tight).states() == ["skipped"]


def test_a_waiting_placeholder_gives_way_to_a_real_member():
    world = driver_with_placeholders(node("n1", 2))
    world.add(member("e0"))
    assert (len(world.pods()), len(world.decided(DeletePlaceholder))) == (3, 1)


@pytest.mark.parametrize(
    ("cores", "left"), [(4, 1), (3, 0)], ids=["room-to-spare", "none-to-spare"]
)
def test_a_member_larger_than_declared_still_starts(cores, left):
    world = driver_with_placeholders(node("n1", cores))
    world.add(member("e0", 2))
    assert (world.task("e0").state, len(world.placed("tg-"))) == ("bound", left)


def test_a_member_whose_placeholder_was_lost_is_placed_first():
    world = driver_with_placeholders(node("n1", 3))
    world.remove(*world.placed("tg-"))
    world.add(pod("rival", 2, queue="b"), member("e0"), member("e1"))
    assert set(world.placed()) == {"driver", "e0", "e1"}


def test_unused_placeholders_go_at_the_timeout_or_with_the_last_real_pod():
    world = driver_with_placeholders(node("n1"), spec=task_groups(10, workers=(3, 1)))
    world.wait(9)
    assert len(world.placed()) == 3
    world.wait(1)
    assert list(world.placed()) == ["driver"]
    world = driver_with_placeholders(node("n1"))
    world.remove("driver")
    assert world.pods() == []


def test_the_timeout_runs_from_when_part_would_fit_and_a_soft_gang_then_gives_way():
    world = World(None, *(member(f"m{i}", spec=task_groups(5, workers=(3, 1))) for i in range(3)))
    world.wait(20)
    world.add(node("n1", 2))
    world.wait(4)
    assert world.placed() == {}
    world.wait(1)
    assert (len(world.placed()), gang_row(world, "spark").state) == (2, "dissolved")


def test_a_hard_gang_fails_its_pods_and_removes_its_placeholders():
    world = driver_with_placeholders(node("n1", 2), spec=task_groups(5, hard=True, workers=(3, 1)))
    world.wait(5)
    assert [(f.pod.name, f.reason) for f in world.decided(Fail)] == [
        ("driver", "ResourceReservationTimeout")
    ]
    assert (world.pods(), world.decided(Bind)) == ([], [])


def test_refused_placeholders_are_shown_and_the_gang_times_out():
    world = World(None, node("n1"), member("driver", spec=task_groups(5, workers=(3, 1))))
    world.withheld = CreatePlaceholder
    world.wait(2)
    world.tell(Refused(Write.PLACEHOLDER, "driver", "exceeded quota"))
    assert "exceeded quota" in world.pod("driver").condition.message
    world.wait(5)
    assert list(world.placed()) == ["driver"]


def test_a_lost_placeholder_of_a_waiting_gang_is_made_again():
    world = driver_with_placeholders(node("n1", 2))
    world.remove(world.decided(CreatePlaceholder)[0].name)
    world.add(node("n2"))
    world.wait(2)
    assert len(world.placed()) == 3


@pytest.mark.parametrize("restarts", [False, True])
def test_a_gang_that_is_recreated_while_its_old_pods_leave_is_decided_whole(restarts):
    world = World(None, node("n1", 4), *pods("g", 3, gang=gang(3)))
    for name in world.placed():
        world.update(name, terminating=True)
    world.add(pod("new0", app="g", gang=gang(3)))
    if restarts:
        world.restart()
    assert world.task("new0").message == "1 of 3 members of its gang exist"
    world.add(pod("new1", app="g", gang=gang(3)), pod("new2", app="g", gang=gang(3)))
    world.reap()
    assert world.states() == ["bound"] * 3


def test_a_placeholder_that_never_finishes_terminating_does_not_hold_up_the_next_gang():
    world = driver_with_placeholders(node("n1", 4))
    world.withheld = DeletePlaceholder
    stuck, other = world.placed("tg-")
    world.update(stuck, terminating=True)
    world.remove("driver", other)
    world.add(*(member(f"next{i}") for i in range(3)))
    assert world.states("next") == ["bound"] * 3


def test_a_refused_member_starts_even_if_the_others_have_finished():
    world = half_bound_gang()
    world.tell(Refused(Write.START, "g1", "denied"))
    world.remove("g0")
    world.wait(1)
    assert world.task("g1").state == "bound"


def test_gangs_that_follow_each_other_under_one_id_are_each_decided_whole():
    world = World(None, node("n1"), pod("service", app="g"), *pods("g", 2, gang=gang(2)))
    world.remove("g0", "g1")
    world.add(*pods("next", 4, app="g", gang=gang(4)))
    assert world.states("next") == ["unschedulable"] * 4


@pytest.mark.parametrize("fails", [False, True], ids=["deleted", "failed"])
def test_a_gang_that_is_over_no_longer_holds_the_pods_that_share_its_id(fails):
    world = World(None, node("n1", 2), pod("service", app="spark"))
    world.add(member("driver", spec=task_groups(5, hard=True, workers=(3, 1))))
    world.wait(8 if fails else 3)
    world.remove("driver")
    world.add(pod("later", app="spark"))
    assert world.states() == ["bound"] * 2


def test_a_gang_whose_member_ran_before_it_was_declared_has_started():
    world = World(None, node("n1"), pod("early", app="spark", task_group="workers"))
    world.add(member("driver"))
    assert world.states() == ["bound"] * 2


def test_no_member_is_bound_while_another_is_still_behind_our_gate():
    world = World(None, node("n1"))
    world.withheld = Admit
    world.add(
        pod("g0", app="g", gang=gang(2)), pod("g1", app="g", gang=gang(2), gates=(QUOTA_GATE,))
    )
    assert world.placed() == {}
    world.carry_out(*world.held_back)
    world.settle()
    assert world.states() == ["bound"] * 2


def test_a_member_takes_the_placeholder_on_a_node_that_suits_it():
    world = driver_with_placeholders(*(node(f"n{i}", 1) for i in range(3)))
    last = list(world.placed("tg-").values())[-1]
    world.add(member("e0", constraints=on(host=last)))
    assert (world.placed("e0"), len(world.placed("tg-"))) == ({"e0": last}, 1)


def test_a_member_that_waited_for_a_placeholder_may_preempt_once_that_is_dismissed():
    owed, spec = config(queue("a", guaranteed=4), queue("b")), task_groups(100, workers=(3, 1))
    world = driver_with_placeholders(node("n1", 3), configuration=owed, spec=spec)
    world.add(node("n2", 1), pod("borrower", queue="b"))
    world.add(member("e0", constraints=on(host="n2")))
    world.withheld = DeletePlaceholder
    world.follow(seconds=99)
    assert world.names(Evict) == []
    world.follow(seconds=2)
    assert world.names(Evict) == ["borrower"]
