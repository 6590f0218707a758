"""In gate mode our filters forecast those of the pod's own scheduler."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import (
    Admit,
    CreateDemandPlaceholder,
    Evict,
    Nominate,
)
from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.pod import Condition, Pod
from scheduler.core.explain import explain
from tests.support.core.preemption import borrowed, evicted, tree
from tests.support.core.world import (
    GATE_MODE,
    World,
    config,
    gang,
    node,
    on,
    pod,
    pods,
    queue,
)

TWO_EACH = tree(queue("a", guaranteed=2), queue("b", guaranteed=2))
REFUSED = Condition("Unschedulable", "a plugin says no")


def demand(world):
    return sorted(each.demand_of for each in world.pods() if each.demand_of)


def test_an_admitted_pod_that_fits_no_node_is_explained_and_preempts():
    world = World(TWO_EACH, node("n1", 6), *(borrowed(f"b{i}") for i in range(6)))
    world.add(pod("p", 2, **GATE_MODE))
    assert (world.task("p").state, world.task("p").cause.kind) == ("admitted", "nodes")
    assert explain(world.core, Why("p")).preemption.possible
    world.restart()
    world.wait(1)
    world.reap()
    assert (len(world.placed()), world.task("p").node) == (4, "")
    assert "waits for default-scheduler to bind it" in world.task("p").message
    assert not world.decided(Nominate)


def test_no_pod_is_let_near_the_room_until_the_preemptor_is_bound():
    world = World(tree(), node("n1", 1), borrowed("b"), pod("p", **GATE_MODE))
    world.wait(1)
    world.add(pod("rival", queue="b", **GATE_MODE))
    world.reap()
    assert world.names(Admit) == ["p"]
    world.follow(Seen(replace(world.pod("p"), node="n1")))
    assert world.names(Admit) == ["p", "rival"]


def test_a_victims_replacement_that_fits_no_node_keeps_its_gate_until_the_preemptor_is_bound():
    """Its scheduler may ignore a resource that our filters count, and so give it the room."""
    world = World(tree(), node("n1", 1), borrowed("b", gpu=1), pod("p", **GATE_MODE))
    world.wait(1)
    world.add(pod("again", app="b", queue="b", gpu=1, **GATE_MODE))
    world.reap()
    assert world.names(Admit) == ["p"]
    world.follow(Seen(replace(world.pod("p"), node="n1")))
    assert world.names(Admit) == ["p", "again"]


def test_an_admitted_pod_like_a_victim_is_a_rival_even_if_our_filters_refuse_it():
    running, waiting = borrowed("b", gpu=1), pod("like", app="b", queue="b", gpu=1, **GATE_MODE)
    assert evicted(tree(), node("n1", 1), running, waiting, pod("p", **GATE_MODE)) == ["b", "like"]


def test_admitted_pods_without_a_node_count_against_no_guarantee():
    running = [borrowed(f"b{i}") for i in range(4)]
    waiting = *pods("a", 3, **GATE_MODE), *pods("more", 3, queue="b", **GATE_MODE)
    assert len(evicted(TWO_EACH, node("n1"), *running, *waiting)) == 2
    assert evicted(TWO_EACH, node("n1", 2), *running[:2], *waiting) == []


def test_nobody_is_evicted_for_a_gated_pod_that_would_fit_no_node():
    org = queue("org", queue("x", guaranteed=2), queue("y"), max=2)
    running = [borrowed(f"y{i}", node=f"n{i}", queue="org.y") for i in range(2)]
    objects = node("n0", 1), node("n1", 1), *running, pod("x", 2, queue="org.x", **GATE_MODE)
    assert evicted(tree(org), *objects) == []


@pytest.mark.parametrize(
    ("lender", "fields", "state"),
    [
        ("a", {}, "unschedulable"),
        ("a", {"gpu": 1}, "unschedulable"),
        ("a", {"priority": 0}, "admitted"),
        ("a", {"may_preempt": False}, "admitted"),
        ("a", {"constraints": on(disk="ssd")}, "admitted"),
        ("b", {}, "admitted"),
    ],
)
def test_a_pod_that_would_preempt_a_guarantee_keeps_its_gate(lender, fields, state):
    world = World(tree(), node("n1", 1), borrowed("running", queue=lender))
    world.add(pod("p", queue="b", **{"priority": 5, **fields}, **GATE_MODE))
    assert world.task("p").state == state
    world.follow(Gone(Pod, "running"))
    assert world.task("p").state == "admitted"


def test_a_gang_keeps_its_gate_until_all_of_it_fits_and_autoscalers_see_its_demand():
    world = World(None, node("n1", 2), *pods("g", 3, gang=gang(3), **GATE_MODE))
    world.wait(2)
    world.restart()
    world.wait(40)
    assert (world.states(), demand(world)) == (["unschedulable"] * 3, ["g0", "g1", "g2"])
    assert len(world.decided(CreateDemandPlaceholder)) == 3
    assert {each.condition.reason for each in world.pods() if each.demand_of} == {"Unschedulable"}
    assert (world.placed(), world.rows["queues"]["root"].pending["pods"]) == ({}, 3)
    world.add(node("n2", 1))
    assert (world.states(), demand(world)) == (["admitted"] * 3, [])


def test_a_demand_placeholder_that_is_stuck_terminating_is_replaced():
    world = World(None, node("n1", 1), *pods("g", 2, gang=gang(2), **GATE_MODE))
    world.wait(3)
    stuck = next(each for each in world.pods() if each.demand_of == "g0")
    world.update(stuck.name, terminating=True)
    world.wait(100)
    assert len({each.name for each in world.decided(CreateDemandPlaceholder)}) == 3
    assert len(world.decided(CreateDemandPlaceholder)) == 3


def test_a_gang_that_its_quota_holds_shows_no_demand():
    world = World(config(queue("a", max=2)), *pods("g", 3, gang=gang(3), **GATE_MODE))
    world.wait(5)
    assert demand(world) == []


def test_two_gangs_are_never_admitted_for_the_same_room():
    gangs = (pod for name in "gh" for pod in pods(name, 2, gang=gang(2), **GATE_MODE))
    world = World(None, node("n1", 1), node("n2", 1), node("n3", 1), *gangs)
    for name, where in (("g0", "n2"), ("g1", "n3")):
        assert world.names(Admit) == ["g0", "g1"]
        world.update(name, node=where)
    assert (world.names(Admit), world.core.drift) == (["g0", "g1"], 0)


def test_a_pod_that_its_scheduler_has_preempted_for_is_told_so():
    world = World(tree(), node("n1", 1), borrowed("victim"), pod("p", **GATE_MODE))
    world.update("p", nominated_node="n1")
    message = explain(world.core, Why("p")).preemption.message
    assert message.endswith("has already preempted for it on node n1.")


def test_a_pod_whose_room_another_takes_is_forecast_again():
    world = World(tree(), node("n1", 1), pod("p", **GATE_MODE))
    world.add(borrowed("quicker"))
    world.wait(1)
    assert world.names(Evict) == ["quicker"]


def test_a_pod_that_its_scheduler_refuses_holds_no_room_for_long():
    world = World(None, node("n1", 1), pod("p", **GATE_MODE))
    world.update("p", condition=REFUSED)
    world.add(pod("ours"))
    assert not world.placed()
    world.follow(seconds=15)
    assert list(world.placed()) == ["ours"]
    assert "default-scheduler did not bind it, although node n1 had room" in world.task("p").message


def kube_scheduler(world, cores):
    """Binds ungated pods to n1, by priority and then age."""
    free = cores * 1000 - sum(p.requests["cpu"] for p in world.pods() if p.node)
    waiting = [p for p in world.pods() if not (p.node or p.gates or p.demand_of or p.terminating)]
    for each in sorted(waiting, key=lambda p: (-p.priority, p.created)):
        if each.requests["cpu"] <= free:
            free -= each.requests["cpu"]
            world.update(each.name, node="n1", running=True, ready=True, bound_at=world.now)


def test_gate_mode_backlog_does_not_refill_the_freed_room():
    world = World(TWO_EACH, node("n1", 6), *pods("b", 26, queue="b", **GATE_MODE))
    kube_scheduler(world, 6)
    world.add(pod("a0", 2, **GATE_MODE))
    killed = 0
    for _ in range(40):
        world.wait(2)
        killed += sum(bool(p.terminating and p.node) for p in world.pods())
        world.reap()
        kube_scheduler(world, 6)
    assert (bool(world.placed("a0")), killed) == (True, 2)


def test_gate_mode_restart_keeps_a_victims_replacement_gated():
    world = World(TWO_EACH, node("n1", 6), *pods("b", 6, queue="b", priority=9, **GATE_MODE))
    kube_scheduler(world, 6)
    world.add(pod("a0", **GATE_MODE))
    world.wait(2)
    world.add(pod("again", app="b", queue="b", priority=9, **GATE_MODE))
    assert "again" not in world.names(Admit)
    world.restart()
    assert "again" not in world.names(Admit)


def test_an_admitted_pod_within_its_guarantee_is_no_victim():
    org = queue("org", queue("x", guaranteed=2), queue("y", guaranteed=2), queue("z"), max=4)
    world = World(tree(org), node("n1", 8), borrowed("z", 2, queue="org.z"))
    world.add(pod("x", 2, queue="org.x", constraints=on(pool="scaling-up"), **GATE_MODE))
    world.add(pod("y", 2, queue="org.y", **GATE_MODE))
    world.wait(2)
    assert world.names(Evict) == ["z"]


def test_a_gated_pod_behind_a_reservation_is_seen_by_autoscalers():
    world = World(None, node("n1", 2), borrowed("b", 2), *pods("g", 2, gang=gang(2), **GATE_MODE))
    world.follow(seconds=40)
    world.add(pod("p", queue="b", **GATE_MODE))
    world.follow(seconds=20)
    assert "p" in world.names(Admit) or any(p.demand_of == "p" for p in world.pods()), world.task(
        "p"
    )


def test_a_gated_gang_does_not_start_in_part_behind_admitted_pods():
    world = World(None, node("n1", 4), *pods("b", 6, queue="b", **GATE_MODE))
    kube_scheduler(world, 4)
    world.add(*pods("g", 4, gang=gang(4), **GATE_MODE))
    world.follow(seconds=40)
    world.follow(*(Gone(Pod, name) for name in world.placed()))
    kube_scheduler(world, 4)
    assert len(world.placed("g")) in (0, 4), world.placed()


def test_an_admitted_pod_that_is_being_deleted_holds_no_room():
    world = World(None, node("n1", 1), pod("admitted", **GATE_MODE))
    world.add(pod("ours"))
    assert world.placed() == {}
    world.update("admitted", terminating=True)
    assert world.placed() == {"ours": "n1"}
