"""With no node sort policy, accelerators are packed and other pods keep off them."""

from collections import Counter

import pytest

from scheduler.core.api.config import NodeSort
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.core.api.rows import AcceleratorUse
from scheduler.core.explain import explain
from tests.support.core.gpus import (
    GPU,
    gpu_node,
    gpu_pod,
    gpu_pods,
    racks,
    racks_of,
)
from tests.support.core.world import (
    World,
    config,
    node,
    on,
    pod,
    pods,
    queue,
)


def test_small_pods_leave_whole_nodes_free_and_other_pods_keep_off():
    nodes = *(gpu_node(f"gpu{i}") for i in range(3)), node("cpu0", 8), node("cpu1", 8)
    world = World(None, *nodes, *pods("etl", 4, 2), *gpu_pods("small", 8))
    assert Counter(world.placed().values()) == {"cpu0": 2, "cpu1": 2, "gpu0": 8}


def test_other_pods_that_must_take_gpu_nodes_take_those_that_are_in_use():
    world = World(None, *(gpu_node(f"gpu{i}") for i in range(4)), gpu_pod("p", node="gpu2"))
    world.add(*pods("etl", 4, 4))
    assert set(world.placed().values()) == {"gpu2"}


def test_a_pod_goes_where_it_strands_no_gpu():
    nodes = gpu_node("lean", cpu=32), gpu_node("rich", cpu=128)
    world = World(None, *nodes, gpu_pod("first", node="lean"), gpu_pod("hungry", cpu=30))
    assert world.placed("hungry") == {"hungry": "rich"}


def test_a_small_pod_breaks_into_the_smallest_whole_node():
    assert World(None, gpu_node("big"), gpu_node("two", 2), gpu_pod("p")).placed() == {"p": "two"}


def test_the_node_with_most_cpu_is_spared_for_a_pod_that_needs_it():
    world = World(None, gpu_node("a-rich", cpu=128), gpu_node("lean", cpu=96), gpu_pod("small"))
    world.add(gpu_pod("large", 8, 120))
    assert world.placed() == {"small": "lean", "large": "a-rich"}


def test_an_explicit_policy_and_a_pods_own_preference_come_first():
    nodes = gpu_node("n0"), gpu_node("n1")
    fair = World(config(queue("a"), node_sort=NodeSort()), *nodes, *gpu_pods("p", 2))
    assert set(fair.placed().values()) == {"n0", "n1"}
    wish = Constraints(preferred_nodes=((1, NodeTerm((Requirement("host", "In", ("n1",)),))),))
    assert World(None, *nodes, gpu_pod("p"), gpu_pod("q", constraints=wish)).placed()["q"] == "n1"


def test_a_small_pod_goes_to_a_rack_that_is_partly_used():
    world = World(
        config(queue("a"), topology=("rack",)), *racks(x=2, y=3), gpu_pod("w", 8, node="y0")
    )
    world.add(gpu_pod("small"))
    assert racks_of(world.placed()) == {"y": 2}


def test_a_nodes_row_accounts_for_every_gpu():
    theirs = gpu_pod("theirs", 1, 56, scheduler_name="other", node="n1")
    queues = config(queue("a", properties={"reservation.delay": "1s"}), topology=("zone", "rack"))
    world = World(queues, gpu_node("n1", rack="x"), theirs, gpu_pod("ours", 2, 4))
    row = world.rows["nodes"]["n1"]
    assert (row.domain, row.accelerators) == (
        ("", "x"),
        {GPU: AcceleratorUse(8, {"root.a": 2}, 1, 0, 3)},
    )
    world.add(gpu_pod("large", 8))
    world.wait(2)
    assert world.rows["nodes"]["n1"].accelerators[GPU].reserved == 5


def test_an_explanation_names_who_holds_the_gpus_that_a_pod_could_use():
    nodes = gpu_node("mine", pool="x"), gpu_node("other")
    running = gpu_pod("near", 6, node="mine", queue="b"), gpu_pod("far", 8, node="other")
    world = World(None, *nodes, *running, gpu_pod("p", 4, constraints=on(pool="x")))
    usage = explain(world.core, Why("p")).blockers[0].accelerator_usage
    assert (usage.limit, usage.used, usage.wanted) == (8, 6, 4)
    assert [(each.application, each.amount) for each in usage.holders] == [("near", 6)]


@pytest.mark.filterwarnings("error")
def test_a_node_whose_gpus_are_all_unhealthy_is_reported_without_dividing_by_zero():
    world = World(None, gpu_node("n"), gpu_node("m"), gpu_pod("p", node="n"))
    world.add(gpu_node("n", 0))
    assert not any(each.stranded for each in world.rows["nodes"]["n"].accelerators.values())


def test_other_pods_spread_when_every_node_has_gpus():
    world = World(None, *racks(x=4), *pods("web", 4))
    assert len(set(world.placed().values())) == 4


def test_a_pod_with_no_gpu_reserves_a_node_with_none_if_that_is_as_close_to_free():
    running = (pod(f"on-{name}", 8, node=name, running=True) for name in ("a", "b"))
    world = World(None, gpu_node("a", cpu=8), node("b", 8), *running, pod("p", 8))
    world.wait(31)
    (reservation,) = world.core.state.reservations.values()
    assert list(reservation.requests_by_node) == ["b"]
