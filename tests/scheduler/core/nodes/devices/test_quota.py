"""What devices are charged as, to whom, and how limits close nodes."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.config import DeviceResource, Flavor
from scheduler.core.api.decisions import Admit, CreateDemandPlaceholder, Nominate, ReserveClaims
from scheduler.core.api.objects.devices import DeviceClass, DeviceKind, ResourceSlice
from scheduler.core.api.objects.workloads import UnwatchedKind
from scheduler.core.api.rows import AcceleratorUse
from tests.support.core.devices import (
    ATTRIBUTES,
    COUNTED,
    DRIVER,
    GPU,
    GPU_CLASS,
    DeviceWorld,
    allocated,
    claim,
    claiming,
    device,
    exactly,
    machine,
    requesting,
    using,
)
from tests.support.core.world import GATE_MODE, config, gang, queue

A100 = DeviceClass("a100", (f"{ATTRIBUTES}.model == 'a100'",))
BY_MODEL = {"devices": (DeviceResource("a100", "example.com/a100"), *COUNTED["devices"])}


def limited(most, *objects, **fields):
    """Queue `a` has a max, which is of GPUs if it is a number."""
    most = most if isinstance(most, dict) else {GPU: most}
    queues = config(queue("a", max=most), queue("b"), **{**COUNTED, **fields})
    return DeviceWorld(queues, GPU_CLASS, *objects)


@pytest.mark.parametrize(
    ("listed", "classes", "resource"),
    [
        (COUNTED, [DeviceClass("x", extended_resource="example.com/x")], GPU),
        ({}, [DeviceClass("gpu.nvidia.com"), DeviceClass("x", extended_resource="x/x")], "x/x"),
        ({}, [DeviceClass("gpu.nvidia.com")], "nvidia.com/gpu"),
        ({}, [DeviceClass("gpu.nvidia.com", ("false",))], f"{DRIVER}/device"),
    ],
)
def test_a_device_is_charged_by_the_first_rule_that_selects_it(listed, classes, resource):
    world = DeviceWorld(config(queue("a"), **listed), GPU_CLASS, *classes, *machine("n1", 2))
    world.add(*claiming("p", 1, exactly(count=2)))
    assert world.task("p0").requests == {"cpu": 1000, "pods": 1, resource: 2}


def test_another_class_is_no_way_round_a_limit():
    world = limited(2, DeviceClass("side-door"), *machine("n1", 4), *claiming("p", 2))
    world.add(*claiming("q", 1, exactly(device_class="side-door")))
    assert (world.task("q0").state, world.task("q0").cause.resource) == ("skipped", GPU)
    assert world.rows["queues"]["root.a"].pending[GPU] == 1
    world.remove("p0")
    assert world.held("q0") == ["n1/d2"]


def test_a_shared_claim_is_charged_once_and_passes_to_the_next_pod():
    world = limited(2, *machine("n1", 4), using("old", "ours", queue="b", gates=("x",)))
    world.add(claim("ours", exactly(count=2)), using("first", "ours"), using("second", "ours"))
    world.update("old", gates=())
    assert (len(world.placed()), world.gpus("a"), world.gpus("b")) == (3, 2, 0)
    world.restart()
    assert (world.task("first").requests[GPU], world.gpus("a"), world.gpus("b")) == (2, 2, 0)
    world.remove("first", "second")
    assert (world.gpus("a"), world.gpus("b")) == (0, 2)


def test_a_charge_follows_the_configuration_and_outlasts_its_slice():
    world = limited(2, A100, *machine("n1", [device(model="a100")]), *claiming("p", 1))
    world.configure(replace(world.config, **BY_MODEL))
    assert (world.gpus("a"), world.gpus("a", "example.com/a100")) == (0, 1)
    world.remove(f"n1-{DRIVER}-0", kind=ResourceSlice)
    assert (world.gpus("a"), world.gpus("a", "example.com/a100")) == (0, 1)


def test_a_node_whose_devices_would_pass_a_limit_is_closed():
    machines = *machine("a", [device(model="a100")] * 2), *machine("t", [device(model="t4")] * 2)
    world = limited({"example.com/a100": 1, GPU: 1}, A100, *machines, **BY_MODEL)
    world.add(*claiming("p", 3))
    assert (sorted(world.placed().values()), world.task("p2").state) == (["a", "t"], "skipped")


def test_asking_for_all_devices_is_held_to_the_limit_too():
    world = limited(3, *machine("big", 4), *claiming("p", 1, exactly(count=None)))
    assert "this pod needs 4" in world.task("p0").message
    world.add(*machine("small", 3))
    assert (world.placed(), world.gpus("a")) == ({"p0": "small"}, 3)


def test_devices_are_charged_to_their_nodes_flavor():
    flavors = tuple(Flavor(name, {"host": name}) for name in ("h100", "l4"))
    world = limited({f"{GPU}@h100": 1}, *machine("h100", 4), *machine("l4", 4), flavors=flavors)
    world.add(*claiming("p", 3))
    assert [world.gpus("a", name) for name in (GPU, f"{GPU}@h100", f"{GPU}@l4")] == [3, 1, 2]


@pytest.mark.parametrize("requested", [GPU, "example.com/other"])
def test_an_extended_resource_is_charged_once_as_its_devices(requested):
    world = limited(2, replace(GPU_CLASS, extended_resource=requested), *machine("n1", 4))
    world.add(*(requesting(f"p{i}", 1, requested) for i in range(3)))
    world.restart()
    assert world.states() == ["bound", "bound", "skipped"]
    assert world.task("p0").requests == {"cpu": 1000, "pods": 1, GPU: 1}


def test_a_gang_gets_all_its_devices_or_none():
    world = limited(9, *machine("n1", 2), *machine("n2", 1), *claiming("g", 4, gang=gang(4)))
    assert (world.placed(), world.decided(ReserveClaims)) == ({}, [])
    assert "3 of 4 members of its gang fit" in world.task("g0").message
    world.add(*machine("n3", 1))
    assert sorted(world.held(f"g{i}")[0] for i in range(4)) == ["n1/d0", "n1/d1", "n2/d0", "n3/d0"]
    assert world.decided(Nominate) == []


def test_a_gang_that_shares_a_claim_needs_its_quota_once():
    members = [using(f"g{i}", "ours", app="g", gang=gang(3)) for i in range(3)]
    world = limited(1, *machine("n1", 1), *machine("n2", 1), claim("ours"), *members)
    assert (list(world.placed().values()), world.gpus("a")) == (["n1"] * 3, 1)


def test_devices_are_packed_and_shown_as_accelerators():
    world = limited(9, *machine("n1", 4), *machine("n2", 4), allocated("theirs", "n2", "someone"))
    world.add(*claiming("p", 2))
    assert set(world.placed().values()) == {"n2"}
    assert {name: row.accelerators for name, row in world.rows["nodes"].items()} == {
        "n1": {GPU: AcceleratorUse(4)},
        "n2": {GPU: AcceleratorUse(4, {"root.a": 2}, foreign=1)},
    }


def test_gate_mode_meters_claims_and_never_writes_them():
    world = limited(2, *machine("n1", 4), *claiming("p", 3, **GATE_MODE))
    assert (world.states(), world.gpus("a")) == (["admitted", "admitted", "skipped"], 2)
    assert (world.decided(ReserveClaims), world.task("p0").unmetered_devices) == ([], False)


def test_an_admitted_pod_is_charged_for_the_devices_that_it_really_gets():
    machines = *machine("a", [device(model="a100")]), *machine("t", [device(model="t4")])
    world = limited(9, A100, *machines, *claiming("p", 1, **GATE_MODE), **BY_MODEL)
    assert (world.gpus("a", "example.com/a100"), world.gpus("a")) == (1, 0)
    world.add(allocated("p0", "t", "p0"))
    world.update("p0", node="t")
    assert (world.gpus("a", "example.com/a100"), world.gpus("a")) == (0, 1)


def test_a_gated_pod_with_no_node_is_admitted_for_what_it_will_likely_get():
    world = limited(5, *machine("n1", 4, cpu=0))
    world.add(*claiming("p", 2, exactly(count=None), **GATE_MODE))
    assert (world.states(), world.gpus("a")) == (["admitted", "skipped"], 4)


def test_two_gated_gangs_are_not_admitted_for_the_same_devices():
    world = limited(9, *machine("n1", 3), *claiming("g", 2, gang=gang(2), **GATE_MODE))
    world.add(*claiming("h", 2, gang=gang(2), **GATE_MODE))
    world.add(allocated("g1", "n1", "g1"))  # It gets the device that was kept for g0.
    world.wait(3)
    assert world.names(Admit) == ["g0", "g1"]
    assert len(world.decided(CreateDemandPlaceholder)) == 2


def test_a_forecast_does_not_pass_over_devices_that_the_other_scheduler_can_use():
    partitions = [device(unsupported=("consumesCounters",))] * 2
    world = limited(9, *machine("n1", partitions), *claiming("g", 2, gang=gang(2), **GATE_MODE))
    assert world.states() == ["admitted"] * 2


def test_a_gated_pod_waits_for_its_claim_unless_claims_cannot_be_read():
    world = limited(2, *machine("n1", 4), using("p", **GATE_MODE))
    assert world.states() == ["pending"]
    world.add(UnwatchedKind(DeviceKind.CLAIMS, "the cluster does not serve them"))
    assert (world.states(), world.task("p").unmetered_devices) == (["admitted"], True)
    assert world.events("p")[-1].reason == "UnmeteredDevices"
    world.add(claim("p"))
    assert (world.gpus("a"), world.task("p").unmetered_devices) == (1, False)


@pytest.mark.parametrize("choosy", ["g0", "g1"])
def test_a_gangs_member_leaves_the_only_device_that_another_member_accepts(choosy):
    world = limited(9, A100, *machine("n1", [device(model="a100"), device(model="t4")]))
    for name in ("g0", "g1"):
        wanted = exactly(device_class="a100" if name == choosy else "gpu")
        world.add(claim(name, wanted), using(name, app="g", gang=gang(2)))
    assert (len(world.placed()), world.held(choosy)) == (2, ["n1/d0"])
