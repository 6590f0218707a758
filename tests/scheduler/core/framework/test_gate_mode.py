from scheduler.core.api.decisions import Admit, Bind, SetCondition
from scheduler.core.api.events import Refused, Write
from scheduler.core.api.objects.pod import QUOTA_GATE
from tests.support.core.world import (
    GATE_MODE,
    World,
    config,
    gang,
    node,
    pod,
    pods,
    queue,
    task_groups,
)

TWO_CORES = config(queue("a", max=2))


def test_anothers_gate_holds_a_pod_silently_and_uses_no_quota():
    world = World(
        TWO_CORES, node("n1"), pod("held", 2, gates=("x/hold", QUOTA_GATE)), pod("free", 2)
    )
    assert world.states() == ["bound", "gated"]
    assert (world.rows["queues"]["root.a"].pending, world.events("held")) == ({}, [])
    world.remove("free")
    world.update("held", gates=())
    assert world.states() == ["bound"]


def test_pods_are_admitted_on_quota_alone_and_the_rest_keep_gate_and_condition():
    world = World(TWO_CORES, *pods("p", 3, **GATE_MODE))
    assert world.states() == ["admitted", "admitted", "skipped"]
    assert not world.decided((Bind, SetCondition))
    assert [event.reason for event in world.events("p2")] == ["PodUnschedulable"]
    world.update("p0", node="n1")
    world.restart()
    assert (world.states(), world.cores("root.a")) == (["bound", "admitted", "skipped"], 2)
    world.remove("p1")
    assert world.states() == ["bound", "admitted"]


def test_a_refused_patch_gives_the_quota_back():
    world = World(TWO_CORES)
    world.withheld = Admit
    world.add(pod("p", **GATE_MODE))
    world.tell(Refused(Write.START, "p", "forbidden"))
    assert (world.states(), world.cores("root.a")) == (["pending"], 0)


def test_a_pod_whose_gate_someone_else_lifts_is_no_longer_ours():
    world = World(TWO_CORES, node("n1"), pod("p", 3, **GATE_MODE))
    world.update("p", gates=(), node="n1")
    assert (world.cores("root.a"), world.rows["nodes"]["n1"].allocated["cpu"]) == (0, 3000)


def test_our_own_pods_may_carry_the_gate_and_a_gang_of_them_still_starts_whole():
    world = World(TWO_CORES, node("n1", 1), *pods("g", 2, gang=gang(2), gates=(QUOTA_GATE,)))
    assert (world.states(), len(world.decided(Admit))) == (["unschedulable"] * 2, 2)
    world.add(node("n2", 1))
    assert world.states() == ["bound"] * 2


def test_a_gang_is_admitted_whole():
    world = World(TWO_CORES, node("n1"), pod("first", **GATE_MODE))
    world.add(*pods("g", 2, gang=gang(2), **GATE_MODE))
    assert world.states("g") == ["skipped"] * 2
    world.remove("first")
    assert world.states("g") == ["admitted"] * 2


def test_placeholders_hold_quota_for_members_that_come_later():
    member = {"app": "spark", "gang": task_groups(w=(2, 1)), "task_group": "w", **GATE_MODE}
    world = World(TWO_CORES, node("n1"), pod("driver", **member))
    world.wait(2)
    world.add(pod("other", **GATE_MODE), pod("executor", **member))
    assert world.states() == ["admitted", "admitted", "skipped"]
