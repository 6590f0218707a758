"""`status.nominatedNodeName`, as other schedulers write it and as we do."""

import pytest

from scheduler.core.api.decisions import Evict, Nominate
from scheduler.core.api.events import Gone
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.constraints import Constraints, HostPort
from scheduler.core.api.objects.pod import Pod
from tests.support.core.preemption import borrowed, evicted, tree
from tests.support.core.world import (
    World,
    gang,
    node,
    pod,
    pods,
)


def vital(cpu=2, **fields):
    return pod(
        "vital", cpu, scheduler_name="default-scheduler", priority=10, nominated_node="n1", **fields
    )


@pytest.mark.parametrize(("priority", "started"), [(0, 2), (10, 2), (11, 4)])
def test_another_schedulers_nominee_holds_its_room(priority, started):
    world = World(None, node("n1"), vital(), *pods("p", 4, priority=priority))
    assert len(world.placed()) == started
    world.follow(Gone(Pod, "vital"))
    assert len(world.placed()) == 4


def test_another_schedulers_nominee_holds_its_port():
    port = Constraints(host_ports=(HostPort(80),))
    world = World(None, node("n1"), vital(constraints=port), pod("web", constraints=port))
    assert world.task("web").message == "the room that would fit it is reserved for default/vital"


def test_a_preemptor_does_not_count_on_another_schedulers_room():
    running = borrowed("b0"), borrowed("leaving", 2, terminating=True, gone_by=1030.0)
    assert evicted(tree(), node("n1", 3), vital(), *running, pod("preemptor")) == ["b0"]


def test_our_preemptor_is_nominated_until_its_plan_is_dropped():
    world = World(tree(), node("n1", 1), borrowed("b"), pod("p"))
    world.wait(1)
    assert world.pod("p").nominated_node == "n1"
    world.remove("n1", kind=Node)
    assert [each.node for each in world.decided(Nominate)] == ["n1", ""]


def test_a_plain_reservation_is_never_a_nomination():
    world = World(None, node("n1", 1), borrowed("b"), pod("p"))
    world.wait(40)
    assert (world.rows["reservations"]["p"].nodes, world.decided(Nominate)) == (("n1",), [])


def test_a_new_leader_keeps_the_room_made_so_far_and_clears_other_nominations():
    world = World(tree(), node("n1", 2), borrowed("b0"), borrowed("b1"), pod("p", 2))
    world.wait(1)
    world.remove("b0")
    world.add(pod("again", queue="b", priority=9), pod("stale", 8, nominated_node="n1"))
    world.restart()
    world.reap()
    assert (list(world.placed()), world.pod("stale").nominated_node) == (["p"], "")


def test_a_gang_that_a_new_leader_evicts_starts_no_member_alone():
    running = [borrowed(f"g{i}", app="g", gang=gang(2)) for i in range(2)]
    world = World(tree(), node("n1", 2), *running)
    spare = pod("g2", "500m", app="g", queue="b", gang=gang(2))
    for each in node("n2", 1), spare, pod("p", 2, nominated_node="n1", created=world.now):
        world.objects[type(each), each.key] = each
    world.now += 1
    world.restart()
    assert (sorted(world.names(Evict)), world.placed()) == (["g0", "g1"], {})
