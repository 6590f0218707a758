"""Which devices a claim gets, and why it gets none."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.events import Seen
from scheduler.core.api.objects.devices import (
    DeviceClass,
    DeviceConfig,
    DeviceKind,
    DeviceTaint,
    DeviceTaintRule,
    DeviceToleration,
)
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.core.api.objects.workloads import UnwatchedKind
from scheduler.core.nodes.devices import availability
from tests.support.core.devices import (
    ATTRIBUTES,
    DRIVER,
    GPU_CLASS,
    DeviceWorld,
    claim,
    claiming,
    device,
    exactly,
    first_available,
    machine,
    published,
    using,
)
from tests.support.core.world import node, pod

CANNOT = "cannot allocate all claims"
BROKEN = DeviceTaint("broken")


def model(name, **fields):
    return exactly(f"{ATTRIBUTES}.model == '{name}'", name=name, **fields)


def cluster(*objects):
    return DeviceWorld(None, GPU_CLASS, *objects)


def test_a_count_is_met_on_one_node_from_the_newest_generation():
    stale = published("small", 2, first=5, generation=-1)
    world = cluster(*machine("small", 1), stale, *machine("big", 3), node("none"))
    world.add(*claiming("p", 2, exactly(count=2)))
    assert (world.placed(), world.held("p0")) == ({"p0": "big"}, ["big/d0", "big/d1"])
    assert world.task("p1").reasons == {CANNOT: 3}


def test_the_allocation_has_the_configuration_that_applies_and_pins_the_node():
    of_class = DeviceConfig(DRIVER, b"1", source="FromClass")
    own = [DeviceConfig(DRIVER, b"2", names) for names in ((), ("gpu",), ("gpu/h100",))]
    wish = claim("p", first_available(model("h100"), model("t4")), config=tuple(own))
    world = cluster(replace(GPU_CLASS, config=(of_class,)), *machine("n1", [device(model="t4")]))
    world.add(wish, using("p"))
    allocation = world.claim("p").allocation
    assert [each.request for each in allocation.devices] == ["gpu/t4"]
    assert allocation.config == (replace(of_class, requests=("gpu/t4",)), *own[:2])
    assert allocation.node_selector == (
        NodeTerm(names=(Requirement("metadata.name", "In", ("n1",)),)),
    )


def test_a_device_that_several_nodes_reach_is_given_once():
    rack = (NodeTerm((Requirement("rack", "In", ("r1",)),)),)
    nodes = node("a"), node("b", labels={"rack": "r1"}), node("c", labels={"rack": "r1"})
    world = cluster(*nodes, published("fabric", 1, node="", node_selector=rack), *claiming("p", 2))
    assert (world.placed(), world.claim("p0").allocation.node_selector) == ({"p0": "b"}, rack)


def test_a_constraint_takes_back_a_first_choice():
    world = cluster(*machine("n1", [device(numa=n) for n in (0, 1, 2, 1)] + [device()] * 2))
    world.add(claim("p", exactly(name="one"), exactly(name="two"), same=["numa"]), using("p"))
    world.add(claim("q", exactly(count=2), same=["numa"]), using("q"))
    assert (world.held("p"), world.states()) == (["n1/d1", "n1/d3"], ["bound", "unschedulable"])


def test_all_needs_every_matching_device_and_admin_access_takes_none():
    world = cluster(
        *machine("n1", 2), *claiming("one", 1), *claiming("all", 1, exactly(count=None))
    )
    world.add(*claiming("admin", 1, exactly(count=None, admin_access=True)), *claiming("two", 1))
    assert [world.held(name) for name in ("all0", "admin0", "two0")] == [
        [],
        ["n1/d0", "n1/d1"],
        ["n1/d1"],
    ]


@pytest.mark.parametrize(
    ("objects", "request_", "words"),
    [
        ([published("n1", 1)], model("t4"), "selector #0: CEL runtime error: no such key: model"),
        ([published("n1", 1)], exactly(device_class="x"), "device class x does not exist"),
        ([published("n1", 40)], exactly(count=33), "33 exceeds the claim limit of 32"),
        ([published("n1", 1, slice_count=2)], exactly(count=None), "currently being updated"),
        ([published("n1", 2), published("n1", 1, 1)], exactly(), "duplicate device name d1"),
        ([published("n1", [device(taints=(BROKEN,))])], exactly(), "has the taint broken"),
        ([published("n1", 1), DeviceTaintRule("r", (BROKEN,), DRIVER)], exactly(), "taint broken"),
        (
            [published("n1", [device(unsupported=("consumesCounters",))])],
            exactly(),
            "devices that use consumesCounters are passed over",
        ),
    ],
)
def test_a_claim_that_cannot_be_met_holds_only_its_pod_and_names_the_cause(
    objects, request_, words
):
    world = cluster(node("n1"), *objects, claim("odd", request_), using("odd"), pod("plain"))
    assert world.placed() == {"plain": "n1"}
    assert words in world.pod("odd").condition.message


def test_an_error_or_a_taint_rules_out_only_that_device():
    devices = [device(), device(model="t4", taints=(BROKEN,)), device(model="t4")]
    tolerant = model("t4", tolerations=(DeviceToleration("broken", "Exists"),))
    world = cluster(*machine("n1", devices), *claiming("p", 1, model("t4")))
    world.add(*claiming("q", 1, tolerant))
    assert (world.held("p0"), world.held("q0")) == (["n1/d2"], ["n1/d1"])


@pytest.mark.parametrize("late", range(4), ids=["class", "node", "slice", "claim"])
def test_a_pod_starts_when_the_last_thing_that_it_needs_appears(late):
    objects = [DeviceClass("gpu"), *machine("n1", 1), claim("p")]
    last = objects.pop(late)
    world = DeviceWorld(None, *objects, using("p"))
    assert world.placed() == {}
    world.follow(Seen(last))
    assert world.placed() == {"p": "n1"}


def test_nothing_is_allocated_while_claims_cannot_be_watched():
    unwatched = UnwatchedKind(DeviceKind.CLAIMS, "we may not list resourceclaims")
    world = cluster(unwatched, *machine("n1", 1), *claiming("p", 1))
    assert "because we may not list resourceclaims" in world.pod("p0").condition.message
    world.remove(DeviceKind.CLAIMS, kind=UnwatchedKind)
    assert world.placed() == {"p0": "n1"}


def test_a_backlog_searches_each_node_once_and_then_one_node_for_each_pod(monkeypatch):
    searches, solve = [], availability.solve
    monkeypatch.setattr(availability, "solve", lambda *given: searches.append(1) or solve(*given))
    world = cluster(*(each for i in range(40) for each in machine(f"n{i}", 2)))
    world.add(*claiming("p", 120))
    assert len(world.placed()) == 80
    assert len(world.core.state.scheduling_queue.eq_classes) == 1
    assert len(searches) <= 40 + 2 * 80
