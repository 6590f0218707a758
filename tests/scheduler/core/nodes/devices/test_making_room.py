"""Reservations and preemption for pods that need devices."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.config import DeviceResource
from scheduler.core.api.decisions import Evict
from scheduler.core.api.objects.devices import DeviceClass
from scheduler.core.api.objects.pod import Topology
from tests.support.core.devices import (
    ATTRIBUTES,
    COUNTED,
    GPU,
    GPU_CLASS,
    DeviceWorld,
    claim,
    claiming,
    device,
    exactly,
    machine,
    requesting,
    using,
)
from tests.support.core.preemption import tree
from tests.support.core.world import GATE_MODE, config, gang, queue

IS_A100 = f"{ATTRIBUTES}.model == 'a100'"


def of_models(*models):
    return [device(model=each) for each in models]


def guaranteed(gpus, *objects):
    queues = tree(queue("a", guaranteed={GPU: gpus}), queue("b"), **COUNTED)
    return DeviceWorld(queues, GPU_CLASS, *objects)


def preempt(world, *objects):
    world.add(*objects)
    world.wait(2)
    victims = sorted(world.names(Evict))
    world.reap()
    world.clear_claims()
    return victims


@pytest.mark.parametrize("restarts", [False, True])
def test_a_preemptor_keeps_its_room_until_the_victims_claim_is_cleared(restarts):
    world = guaranteed(1, *machine("n1", 2), *claiming("b", 3, queue="b"))
    world.add(*claiming("a", 1))
    world.wait(2)
    (victim,) = world.names(Evict)
    freed = world.held(victim)
    world.reap()
    if restarts:
        world.restart()
    world.wait(30)
    assert (world.names(Evict), list(world.rows["reservations"])) == ([victim], ["a0"])
    assert "room is being made for it" in world.task("a0").message
    world.clear_claims()
    assert (world.held("a0"), world.task("b2").state) == (freed, "unschedulable")


def test_a_claim_that_is_never_cleared_ends_the_wait_and_costs_no_further_pod():
    world = guaranteed(1, *machine("n1", 2), *claiming("b", 2, queue="b"))
    world.add(*claiming("a", 1))
    world.wait(2)
    world.reap()
    world.wait(125)
    assert (len(world.names(Evict)), world.rows["reservations"]) == (1, {})
    assert world.states("a") == ["unschedulable"]


def test_a_pod_beyond_its_guarantee_of_devices_evicts_nobody():
    world = guaranteed(1, *machine("n1", 2), *claiming("b", 2, queue="b"))
    assert preempt(world, *claiming("a", 1, exactly(count=2))) == []


@pytest.mark.parametrize(("model", "victim"), [("t4", "b0"), ("a100", "b1")])
def test_the_victim_is_the_pod_whose_device_the_selector_accepts(model, victim):
    devices = [device(model=each) for each in ("t4", "a100", "l4")]
    world = guaranteed(1, *machine("n1", devices), *claiming("b", 2, queue="b"))
    wish = exactly(f"{ATTRIBUTES}.model == '{model}'")
    assert (preempt(world, *claiming("a", 1, wish)), world.placed("a")) == ([victim], {"a0": "n1"})


def test_a_shared_device_is_freed_only_by_evicting_all_its_pods():
    sharers = [using(f"b{i}", "theirs", queue="b") for i in range(2)]
    world = guaranteed(1, *machine("n1", 1), claim("theirs"), *sharers)
    assert (preempt(world, *claiming("a", 1)), world.placed()) == (["b0", "b1"], {"a0": "n1"})


def test_nobody_is_evicted_for_a_device_that_a_protected_pod_shares():
    sharers = using("b", "theirs", queue="b"), using("own", "theirs")
    world = guaranteed(2, *machine("n1", 1), claim("theirs"), sharers[0])
    assert preempt(world, sharers[1], *claiming("a", 1)) == []


def test_an_extended_resource_preempts_on_a_node_that_serves_it_with_devices():
    world = guaranteed(1, replace(GPU_CLASS, extended_resource=GPU), *machine("n1", 1))
    world.add(requesting("b", queue="b"))
    assert (preempt(world, requesting("a")), world.placed()) == (["b"], {"a": "n1"})


def test_a_gang_preempts_for_devices_within_its_required_domain():
    racks = {"x1": "x", "y1": "y", "y2": "y"}
    machines = (each for n, r in racks.items() for each in machine(n, 1, labels={"rack": r}))
    world = guaranteed(2, *machines, *claiming("b", 3, queue="b"))
    victims = preempt(world, *claiming("a", 2, gang=gang(2), topology=Topology("rack")))
    assert (len(victims), sorted(world.placed("a").values())) == (2, ["y1", "y2"])


@pytest.mark.parametrize(
    "large",
    [claiming("large", 2, exactly(count=2), gang=gang(2)), claiming("large", 1, exactly(count=2))],
    ids=["gang", "pod"],
)
def test_small_pods_do_not_starve_one_that_needs_whole_nodes(large):
    world = DeviceWorld(config(queue("a"), **COUNTED), GPU_CLASS, *machine("n1", 2))
    world.add(*machine("n2", 2), *claiming("small", 4))
    world.add(*large)
    world.wait(31)
    (reservation,) = world.rows["reservations"].values()
    assert len(reservation.nodes) == len(large) / 2
    world.add(*claiming("late", 4))
    for name in ("small0", "small2", "small1", "small3"):
        world.remove(name)
        world.clear_claims()
    assert set(world.states("large")) == {"bound"}


def test_a_gang_that_shares_a_claim_takes_a_node_that_holds_all_of_it():
    members = [using(f"g{i}", "shared", app="g", gang=gang(3)) for i in range(3)]
    nodes = *machine("small", 1, cpu=2), *machine("wide", 8, cpu=3)
    world = guaranteed(1, *nodes, claim("shared"), *members)
    assert list(world.placed().values()) == ["wide"] * 3


@pytest.mark.parametrize("victim_has_gone", [False, True])
def test_a_victims_replacement_does_not_keep_their_claim_from_being_cleared(victim_has_gone):
    world = guaranteed(1, *machine("n1", 1), claim("theirs"), using("b0", "theirs", queue="b"))
    world.add(*claiming("a", 1))
    world.wait(2)
    if victim_has_gone:
        world.reap()
    world.add(using("b1", "theirs", queue="b"))
    assert "reserved for default/a0" in world.task("b1").message
    world.reap()
    world.clear_claims()
    assert (world.names(Evict), world.placed()) == (["b0"], {"a0": "n1"})


@pytest.mark.parametrize(
    "wanted", [exactly(count=None), exactly(IS_A100, count=2)], ids=["all", "selected"]
)
def test_a_reservation_holds_the_particular_devices_that_its_pod_needs(wanted):
    mixed = machine("n1", of_models("a100", "a100", "t4", "t4"))
    world = DeviceWorld(config(queue("a"), **COUNTED), GPU_CLASS, *mixed)
    world.add(*claiming("small", 4))
    world.add(*claiming("large", 1, wanted))
    world.wait(31)
    world.add(*claiming("late", 2, exactly(IS_A100)))
    for name in ("small3", "small2", "small1", "small0"):
        world.remove(name)
        world.clear_claims()
    assert world.placed() == {"large0": "n1"}


@pytest.mark.parametrize(("gpus", "victims"), [(3, []), (4, ["b0", "b1"])])
def test_a_pod_that_asks_for_all_devices_preempts_only_within_its_guarantee(gpus, victims):
    world = guaranteed(gpus, *machine("n1", 4), *claiming("b", 2, queue="b"))
    assert preempt(world, *claiming("a", 1, exactly(count=None))) == victims


@pytest.mark.parametrize(("resource", "host"), [("example.com/a100", "n1"), (GPU, "n2")])
def test_a_request_that_could_get_several_resources_preempts_for_a_guaranteed_one(resource, host):
    devices = (DeviceResource("a100", "example.com/a100"), *COUNTED["devices"])
    queues = tree(queue("a", guaranteed={resource: 1}), queue("b"), devices=devices)
    world = DeviceWorld(queues, GPU_CLASS, DeviceClass("a100", (IS_A100,)))
    world.add(*machine("n1", of_models("a100")), *machine("n2", of_models("t4")))
    world.add(*claiming("b", 3, queue="b"))
    assert (len(preempt(world, *claiming("a", 2))), world.placed("a")) == (1, {"a0": host})


def test_a_reservation_leaves_free_the_devices_that_its_pod_does_not_select():
    mixed = machine("n1", of_models("a100", "t4"))
    world = DeviceWorld(config(queue("a"), **COUNTED), GPU_CLASS, *mixed)
    world.add(*claiming("a100-", 2, exactly(IS_A100)))
    world.wait(31)
    assert list(world.rows["reservations"]) == ["a100-1"]
    world.add(*claiming("t4-", 1, exactly(f"!({IS_A100})")))
    assert world.held("t4-0") == ["n1/d1"]
    world.add(*claiming("next", 1, exactly(f"!({IS_A100})")))
    world.wait(31)
    world.remove("t4-0")
    world.clear_claims()
    assert world.held("next0") == ["n1/d1"]


def test_admitted_pods_that_would_take_the_freed_device_are_evicted_with_the_victim():
    world = guaranteed(1, *machine("n1", 1), *claiming("b", 1, queue="b"))
    world.add(*claiming("backlog", 1, queue="b", **GATE_MODE))
    assert preempt(world, *claiming("a", 1)) == ["b0", "backlog0"]


def test_a_pod_whose_own_claim_is_being_cleared_from_another_node_just_waits():
    world = guaranteed(1, *machine("n1", 1, cpu=1), claim("own"), using("a0", "own"))
    world.remove("a0")
    world.add(*machine("n2", 1), using("a1", "own", cpu=2))
    world.wait(2)
    world.clear_claims()
    assert world.placed() == {"a1": "n2"}
