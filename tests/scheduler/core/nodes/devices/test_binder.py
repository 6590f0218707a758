"""The writes to claims, and how they are undone."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import Bind, DeleteExtendedClaim, ReleaseClaim, ReserveClaims
from scheduler.core.api.events import Gone, Refused, Seen, Write
from scheduler.core.api.objects.constraints import ClaimUse, Constraints
from scheduler.core.api.objects.devices import (
    CLASS_RESOURCE_PREFIX,
    DeviceClaimUse,
)
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.storage import Claim, StorageClass
from scheduler.core.nodes.devices.binder import ClaimBinder
from tests.support.core.devices import (
    DRIVER,
    GPU,
    GPU_CLASS,
    DeviceWorld,
    allocated,
    claim,
    claiming,
    machine,
    requesting,
    using,
)
from tests.support.core.world import node, on, pod

SERVING = replace(GPU_CLASS, extended_resource=GPU)


def cluster(*objects, withheld=()):
    world = DeviceWorld(None, GPU_CLASS)
    world.withheld = withheld
    world.add(*objects)
    return world


def let_through(world):
    world.withheld = ()
    while world.held_back:
        world.carry_out(world.held_back.pop(0))
    world.settle()


def test_the_binding_waits_until_the_claim_is_seen_reserved():
    world = cluster(*machine("n1", 1), *claiming("p", 2), withheld=ReserveClaims)
    world.add(replace(world.claim("p0"), version="with the finalizer"))
    assert (world.states(), world.names(Bind)) == (["assumed", "unschedulable"], [])
    let_through(world)
    assert (world.placed(), world.claim("p0").is_reserved_for("p0")) == ({"p0": "n1"}, True)


def test_a_write_to_one_claim_does_not_check_the_pods_that_wait_for_others(monkeypatch):
    world = cluster(*machine("n1", 8), *claiming("p", 8), withheld=ReserveClaims)
    checked, pre_bind = set(), ClaimBinder.pre_bind

    def recording(binder, pod, node):
        checked.add(pod.name)
        return pre_bind(binder, pod, node)

    monkeypatch.setattr(ClaimBinder, "pre_bind", recording)
    world.carry_out(world.held_back.pop(0))
    world.settle()
    assert (world.placed(), checked) == ({"p0": "n1"}, {"p0"})


def test_a_device_is_free_when_its_claim_is_cleared_and_not_before():
    world = cluster(*machine("n1", 1), *claiming("p", 2))
    world.remove("p0")
    assert world.placed() == {}
    world.follow(Seen(claim("p0")))
    assert world.held("p1") == ["n1/d0"]


def test_a_template_waits_for_the_claim_that_its_pod_owns():
    def from_template(name, claim_name):
        use = DeviceClaimUse(claim_name, "gpu", "one", name, name)
        return pod(name, constraints=Constraints(device_claims=(use,)))

    world = cluster(*machine("n1", 2), from_template("p", ""), from_template("stranger", "made"))
    world.add(claim("made", controller="p"))
    assert (world.placed(), world.pod("p").condition) == ({}, None)
    assert "(pod is not owner)" in world.pod("stranger").condition.message
    world.add(from_template("p", "made"))
    assert world.placed() == {"p": "n1"}


def test_a_shared_claim_is_allocated_once_and_pins_its_pods():
    sharers = [using(f"p{i}", "ours") for i in range(3)]
    world = cluster(*machine("n1", 2), *machine("n2", 2), claim("ours"), *sharers)
    world.add(using("away", "ours", constraints=on(host="n2")))
    assert (world.placed(), world.held("ours")) == (
        dict.fromkeys(["p0", "p1", "p2"], "n1"),
        ["n1/d0"],
    )
    assert "resourceclaim not available on the node" in world.task("away").reasons


def test_a_claim_is_shared_by_at_most_256_pods():
    full = allocated("ours", "n1", *map(str, range(255)))
    world = cluster(*machine("n1", 1), full, using("p", "ours"), using("q", "ours"))
    assert world.placed() == {"p": "n1"}
    assert "is reserved for 256 pods" in world.pod("q").condition.message


def test_a_refused_write_frees_the_device_for_another_pod():
    world = cluster(*machine("n1", 1), *claiming("p", 2), withheld=ReserveClaims)
    world.withheld = ()
    world.tell(Refused(Write.CLAIMS, "p0", "forbidden"))
    assert world.placed() == {"p1": "n1"}


def test_a_refused_binding_clears_the_allocation():
    world = cluster(*machine("n1", 1), *claiming("p", 2), withheld=Bind)
    world.withheld = ()
    world.tell(Refused(Write.START, "p0", "denied"))
    assert (world.held("p0"), world.held("p1")) == ([], ["n1/d0"])


def test_a_pod_does_not_start_with_an_allocation_that_is_being_cleared():
    world = cluster(*machine("n1", 1), *claiming("p", 1), withheld=(Bind, ReleaseClaim))
    world.held_back.clear()
    world.tell(Refused(Write.START, "p0", "denied"))
    world.wait(5)
    assert (len(world.decided(Bind)), len(world.decided(ReleaseClaim))) == (1, 1)
    let_through(world)
    assert (world.placed(), world.held("p0")) == ({"p0": "n1"}, ["n1/d0"])


@pytest.mark.parametrize("outcome", ["written", "refused"])
def test_the_devices_of_a_deleted_pod_stay_taken_until_its_write_has_an_outcome(outcome):
    world = cluster(*machine("n1", 1), *claiming("p", 2), withheld=ReserveClaims)
    world.follow(Gone(Pod, "p0"), seconds=5)
    assert world.names(ReserveClaims) == ["p0"]
    if outcome == "refused":
        world.held_back.clear()
        world.tell(Refused(Write.CLAIMS, "p0", "forbidden"))
    let_through(world)
    assert (world.held("p0"), world.held("p1")) == ([], ["n1/d0"])


def test_a_device_that_another_scheduler_took_first_is_given_up():
    world = cluster(*machine("n1", 2), *claiming("p", 1), withheld=ReserveClaims)
    world.add(allocated("theirs", "n1", "their pod"))
    let_through(world)
    assert (world.names(Bind), world.held("p0")) == ([], [])
    assert "is also allocated to another claim" in world.task("p0").message
    world.wait(2)
    assert (world.placed(), world.held("p0")) == ({"p0": "n1"}, ["n1/d1"])


def test_a_pod_that_waits_for_its_volume_gives_up_a_contested_device_at_once():
    storage = StorageClass("cloud", "disk", True), Claim("default", "v", "v", storage_class="cloud")
    user = using("p", constraints=Constraints(claims=(ClaimUse("v"),)))
    world = cluster(*machine("n1", 1), *storage, claim("p"), user)
    assert (world.states(), world.held("p")) == (["assumed"], ["n1/d0"])
    world.add(allocated("theirs", "n1", "their pod"))
    assert (world.names(Bind), world.held("p")) == ([], [])


def test_a_new_leader_binds_a_pod_whose_claim_is_written():
    world = cluster(*machine("n1", 1), *machine("n2", 1), allocated("p", "n2", "p"), using("p"))
    assert (world.placed(), world.names(ReserveClaims)) == ({"p": "n2"}, [])


@pytest.mark.parametrize("consumers", [(), ("p",)], ids=["unreserved", "reserved for it"])
def test_an_allocation_that_pins_a_pod_where_it_cannot_fit_is_cleared(consumers):
    machines = *machine("n1", 1, cpu=0), *machine("n2", 1)
    world = cluster(*machines, allocated("p", "n1", *consumers), using("p"))
    assert (world.placed(), world.held("p")) == ({"p": "n2"}, ["n2/d0"])


def test_an_allocation_made_in_advance_is_kept_while_it_refuses_no_node():
    world = cluster(*machine("n1", 1, cpu=0), allocated("p", "n1"), using("p"))
    assert (world.states(), world.held("p")) == (["unschedulable"], ["n1/d0"])


@pytest.mark.parametrize("resource", [GPU, f"{CLASS_RESOURCE_PREFIX}gpu"])
def test_an_extended_resource_is_served_through_a_claim_of_our_making(resource):
    world = cluster(SERVING, *machine("n1", 3), node("none"))
    world.add(requesting("p", 2, resource), requesting("q", 2, resource))
    (made,) = world.claims()
    assert (world.placed(), world.held(made.name)) == ({"p": "n1"}, ["n1/d0", "n1/d1"])
    assert (made.controller, made.for_extended_resources) == ("p", True)
    world.follow(Gone(Pod, "p"), Gone(type(made), made.key))
    assert world.placed() == {"q": "n1"}


def test_a_node_that_lists_the_extended_resource_needs_no_claim():
    listing = replace(node("plugin"), allocatable={**node("plugin").allocatable, GPU: 1})
    world = cluster(SERVING, listing, requesting("p"), requesting("q"))
    assert (world.placed(), world.claims()) == ({"p": "plugin"}, [])
    assert world.task("q").reasons == {f"Insufficient {GPU}": 1}


def test_a_waiting_pod_follows_the_class_that_serves_its_extended_resource():
    world = cluster(SERVING, *machine("n1", 1), requesting("p"), requesting("q"))
    world.follow(Gone(type(SERVING), SERVING.key))
    assert world.task("q").reasons == {f"Insufficient {GPU}": 1}
    world.follow(*map(Seen, machine("n2", 1)), Seen(SERVING))
    assert world.placed() == {"p": "n1", "q": "n2"}


def test_devices_do_not_serve_a_request_unless_their_class_says_so():
    assert cluster(*machine("n1", 1), requesting("p", 1, f"{DRIVER}/device")).placed() == {}


def test_the_claim_for_an_extended_resource_is_made_afresh_after_a_refused_binding():
    world = cluster(SERVING, *machine("n1", 1), requesting("p"), withheld=Bind)
    world.withheld = ()
    world.tell(Refused(Write.START, "p", "denied"))
    assert (world.names(DeleteExtendedClaim), world.claims()) == (["p"], [])
    world.wait(2)
    assert (world.placed(), len(world.claims())) == ({"p": "n1"}, 1)
