"""Any N members start a gang, succeeded members count, and a broken gang is mended or evicted."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import (
    Evict,
)
from scheduler.core.api.events import GangTimeouts, Seen
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.cluster import DisruptionBudget, Node
from scheduler.core.api.objects.pod import GangSpec
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.objects.workloads import (
    DriverKey,
    Framework,
    Job,
    SucceededMember,
)
from scheduler.core.explain import explain
from tests.support.core.preemption import borrowed, evicted, tree
from tests.support.core.world import (
    GATE_MODE,
    World,
    config,
    gang,
    node,
    of_job,
    on,
    pod,
    queue,
    task_groups,
)


def member(name, cpu=1, size=3, **fields):
    return pod(name, cpu, **{"app": "g", "gang": gang(size), **fields})


def succeed(world, *names):
    for name in names:
        ended = world.pod(name)
        done = SucceededMember(name, "default", "g", "", ended.task_group, ended.run, world.now + 1)
        world.remove(name)
        world.add(done)


def state_of(world):
    return world.rows["applications"]["default", "g"].gang.state


def broken(properties=None, *objects, **fields):
    """A gang of three that has lost a node, with a replacement waiting."""
    leaf = queue("a", properties={"gang.recovery.timeout": "10s", **(properties or {})})
    nodes = [node(f"n{i}", 1) for i in range(3)]
    members = [member(f"g{i}", **fields) for i in range(3)]
    world = World(config(leaf, queue("b")), *nodes, *objects, *members)
    world.remove(world.placed()["g0"], kind=Node)
    world.remove("g0")
    assert state_of(world) == "started"
    world.add(member("g3", **fields))
    return world


@pytest.mark.parametrize(
    ("first", "limits"),
    [({"cpu": 8}, {}), ({"cpu": 3}, {"max": 3}), ({"constraints": on(disk="ssd")}, {})],
    ids=["too-large", "over-the-limit", "no-such-node"],
)
def test_a_gang_starts_when_any_of_its_members_fit(first, limits):
    members = member("g0", size=2, **first), member("g1", size=2), member("g2", size=2)
    assert sorted(World(config(queue("a", **limits)), node("n1"), *members).placed()) == [
        "g1",
        "g2",
    ]


def test_larger_members_start_the_gang_if_the_smallest_have_no_room():
    small = [member(f"s{i}", size=2, constraints=on(host="n1")) for i in range(2)]
    large = member("l0", 2, 2, constraints=on(host="n2"))
    world = World(None, node("n1", 1), node("n2", 2), *small, large)
    assert world.placed() == {"s0": "n1", "l0": "n2"}


def test_a_gang_preempts_for_the_members_that_could_fit():
    members = member("g0", 8, 2), member("g1", size=2), member("g2", size=2)
    world = World(tree(), node("n1", 2), borrowed("b", 2), *members)
    world.wait(1)
    world.reap()
    assert sorted(world.placed()) == ["g1", "g2"]


@pytest.mark.parametrize("declared", [gang(3), task_groups(w=(3, 1))], ids=["size", "groups"])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_last_completion_starts_alone_but_another_run_does_not(declared, restarts):
    fields = {"gang": declared, "task_group": "w"}
    world = World(None, node("n1"), *(member(f"g{i}", **fields, **of_job("x")) for i in range(3)))
    succeed(world, "g0", "g1", "g2")
    if restarts:
        world.restart()
    world.add(member("last", **fields, **of_job("x")))
    assert list(world.placed()) == ["last"]
    succeed(world, "last")
    world.add(member("next", **fields, **of_job("y")))
    assert world.task("next").message == "1 of 3 members of its gang exist"


def test_a_jobs_count_stands_in_for_succeeded_pods_that_were_deleted():
    world = World(None, node("n1"), Job("default", "x", "x", 3), member("last", **of_job("x")))
    world.add(Job("default", "x", "x", 3, succeeded=1))
    assert world.task("last").message == "1 of 2 members of its gang exist"
    world.add(Job("default", "x", "x", 3, succeeded=2))
    assert list(world.placed()) == ["last"]


def test_a_member_that_succeeded_beside_the_rest_leaves_no_gap():
    world = World(None, node("n1", 3), *(member(f"g{i}") for i in range(3)))
    succeed(world, "g0")
    world.add(member("extra", 2))
    assert state_of(world) == "started"


def test_a_controllers_leftover_replacement_waits_for_a_whole_new_gang():
    world = broken(**of_job("x"))
    world.remove("g1", "g2")
    assert (world.placed(), state_of(world)) == ({}, "gathering")


def test_a_leader_that_gets_no_workers_starts_alone():
    leader = member("leader", gang=GangSpec(3, starts_alone_after=30))
    world = World(None, node("n1"), leader)
    world.follow(seconds=29)
    assert not world.placed()
    world.follow(seconds=1)
    world.add(member("w1"), member("w2"))
    assert len(world.placed()) == 3


def test_a_broken_gang_is_flagged_at_once_and_then_gives_its_room_back():
    world = broken()
    assert (state_of(world), world.events("g3")[0].reason) == ("broken", "GangBroken")
    assert "evicted in 10 s" in explain(world.core, Why("g3")).blockers[-1].message
    world.follow(seconds=9)
    assert not world.decided(Evict)
    world.follow(seconds=1)
    assert {(row.victim.name, row.rule) for row in world.evictions} == {
        ("g1", "broken_gang"),
        ("g2", "broken_gang"),
    }
    world.reap()
    world.add(member("g4"), member("g5"))
    assert not world.placed()
    world.add(node("new", 1))
    assert sorted(world.placed()) == ["g3", "g4", "g5"]


def test_the_replacement_goes_first_and_mends_the_gang():
    world = broken()
    world.add(pod("urgent", queue="b", priority=100))
    world.add(node("new", 1))
    world.wait(20)
    assert (state_of(world), sorted(world.placed())) == ("started", ["g1", "g2", "g3"])


@pytest.mark.parametrize(
    "properties", [{"gang.recovery.timeout": "0s"}, {"preemption.policy": "disabled"}]
)
def test_a_broken_gang_can_be_left_to_wait(properties):
    world = broken(properties)
    world.wait(30)
    assert (state_of(world), world.decided(Evict)) == ("broken", [])


def test_a_broken_gang_is_evicted_only_if_its_budget_allows_all_of_it():
    budget = DisruptionBudget("default", "keep", Selector.of({"keep": "y"}), 1)
    world = broken({}, budget, labels={"keep": "y"})
    world.wait(15)
    assert not world.decided(Evict)
    world.follow(Seen(replace(budget, allowed=2)))
    assert len(world.decided(Evict)) == 2


def test_the_timer_stands_still_in_a_pause():
    world = broken()
    world.wait(6)
    world.pause("a")
    world.wait(30)
    world.resume("a")
    world.wait(3)
    assert not world.decided(Evict)
    world.wait(1)
    assert len(world.decided(Evict)) == 2


def test_the_timer_outlives_a_restart():
    world = broken()
    world.wait(6)
    deadline = world.rows["applications"]["default", "g"].recovery_deadlines[""]
    world.restart()
    world.tell(GangTimeouts({}, world.now, {("default", "g", ""): deadline}))
    world.wait(4)
    assert len(world.decided(Evict)) == 2


@pytest.mark.parametrize(("lenders", "victims"), [(1, []), (2, ["b0", "b1"])])
def test_replacements_preempt_for_all_of_them_or_not_at_all(lenders, victims):
    running = [borrowed(f"b{i}") for i in range(lenders)]
    survivor = borrowed("g0", queue="a", app="g", gang=gang(3))
    objects = node("n1", 1 + lenders), *running, survivor, member("g1"), member("g2")
    assert evicted(tree(), *objects) == victims


def test_an_admitted_gang_that_loses_its_nodes_before_it_is_bound_is_given_up():
    queues = config(queue("a"), properties={"gang.recovery.timeout": "5s"})
    members = [pod(f"g{i}", app="g", gang=gang(2), **GATE_MODE) for i in range(2)]
    world = World(queues, node("n1", 2), *members)
    assert world.states() == ["admitted", "admitted"]
    world.add(node("n1", 0.5))
    world.wait(7)
    assert sorted(world.names(Evict)) == ["g0", "g1"]


def test_a_retried_index_starts_alone_after_another_has_failed_for_good():
    fields = {"app": "", "gang": gang(4), **of_job("x")}
    world = World(None, node("n1"), Job("default", "x", "x", 4))
    world.add(*(pod(f"i{i}", **fields) for i in range(4)))
    world.remove("i0", "i1", "i2", "i3")  # 0 is past backoffLimitPerIndex, 3 will be retried.
    world.add(Job("default", "x", "x", 4, succeeded=2, failed_indexes=1), pod("i3-retry", **fields))
    assert world.placed(), world.task("i3-retry").message


def test_a_gang_does_not_start_without_its_driver():
    ray = DriverKey(Framework.RAY, "r")
    workers = [pod(f"w{i}", app="r", gang=gang(3), driven_by=ray) for i in range(3)]
    world = World(None, node("n1", 3), pod("head", 2, app="r", gang=gang(3), drives=ray), *workers)
    assert not world.placed() or "head" in world.placed(), world.placed()
