"""Device claims and narrowed affinity in the simulated cluster."""

import pytest

from scheduler.cluster.simulator import device_manifests as devices
from scheduler.cluster.simulator.manifests import node, pod
from scheduler.core.api.decisions import Admit, ReleaseClaim, ReserveClaims
from scheduler.core.api.events import Refused, Write
from scheduler.core.api.objects.devices import AllocatedDevice, Allocation, ResourceClaim
from scheduler.core.api.objects.pod import QUOTA_GATE, Admission
from scheduler.core.api.objects.selectors import NodeTerm, Requirement

DRIVER = "gpu.example.com"
FOREIGN = {"schedulerName": "default-scheduler"}


def allocation(device):
    return Allocation((AllocatedDevice("gpu", DRIVER, "n1", device),))


def claims(cluster):
    return {each.name: each for each in cluster.server.listed(ResourceClaim)}


def reserve(cluster, pod_name, claim, device):
    cluster.carry_out([ReserveClaims(cluster.pod(pod_name), ((claim, allocation(device)),))])


@pytest.fixture
def named(cluster):
    """The pods a and b, each with a claim of its own name."""
    for name in "ab":
        claim = devices.resource_claim(name, DRIVER)
        cluster.create(claim, pod(name, **devices.using(claim)))
    return claims(cluster)


def test_a_claim_from_a_template_lives_as_long_as_its_pod(cluster, after):
    template = devices.claim_template("one", DRIVER)
    cluster.create(devices.resource_slice(DRIVER, "n1", 1), template)
    cluster.create(*(pod(name, lifetime=5, **devices.using(template), **FOREIGN) for name in "ab"))

    after(1)
    after(1)
    assert cluster.placed() == {"a": "n1"}
    assert [bool(each.allocation) for each in claims(cluster).values()] == [True, False]
    after(5)
    after(1)
    assert cluster.placed() == {"b": "n1"}
    assert [each.controller for each in claims(cluster).values()] == [cluster.pod("b").uid]


def test_one_device_is_accepted_in_two_claims(cluster, named):
    for name in "ab":
        reserve(cluster, name, named[name], "gpu-0")

    assert [each.allocation for each in claims(cluster).values()] == [allocation("gpu-0")] * 2


def test_a_write_from_before_another_allocation_is_refused(cluster, named, after):
    reserve(cluster, "a", named["a"], "gpu-0")
    reserve(cluster, "b", named["a"], "gpu-1")

    (refusal,) = (each for each in after(0) if isinstance(each, Refused))
    assert (refusal.write, refusal.uid) == (Write.CLAIMS, cluster.pod("b").uid)
    assert claims(cluster)["a"].allocation == allocation("gpu-0")


def test_a_shared_claim_is_freed_when_its_last_pod_goes(cluster, named, after):
    for name in "ab":
        reserve(cluster, name, named["a"], "gpu-0")

    cluster.carry_out([ReleaseClaim(cluster.pod("b"), named["a"], deallocate=True)])
    after(0)
    assert claims(cluster)["a"].allocation
    cluster.delete("a")
    after(0)
    assert (claims(cluster)["a"].allocation, claims(cluster)["a"].finalizers) == (None, ())


def test_a_deleted_claim_stays_while_it_is_reserved(cluster, named, after):
    reserve(cluster, "a", named["a"], "gpu-0")

    cluster.delete("a", ResourceClaim)
    after(0)
    assert claims(cluster)["a"].terminating
    cluster.delete("a")
    after(0)
    assert list(claims(cluster)) == ["b"]


def test_the_default_scheduler_keeps_to_the_narrowed_affinity(cluster, after):
    cluster.create(node("n2", labels={"rack": "x"}))
    cluster.create(pod("p", schedulingGates=[{"name": QUOTA_GATE}], **FOREIGN))
    in_rack = NodeTerm((Requirement("rack", "In", ("x",)),))

    cluster.carry_out([Admit(cluster.pod("p"), Admission("root.a", "p", "ana"), (in_rack,))])
    after(1)

    assert cluster.placed() == {"p": "n2"}
