"""The writes to resource claims, and the watch that they rely on."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import DeleteExtendedClaim, ReleaseClaim, ReserveClaims
from scheduler.core.api.events import Refused, Seen, Write
from scheduler.core.api.objects.devices import (
    CLAIM_FINALIZER,
    AllocatedDevice,
    Allocation,
    ClaimSpec,
    DeviceConfig,
    DeviceKind,
    DeviceRequest,
    ExactRequest,
    ResourceClaim,
)
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.core.api.objects.workloads import UnwatchedKind
from tests.support.kubernetes.devices import (
    DRIVER,
    WATCH_CLAIMS,
    WRITE_CLAIM,
    WRITE_CLAIM_STATUS,
    claim,
    gpu_pod,
    held,
    uses,
)
from tests.support.kubernetes.driver import bind, pod
from tests.support.kubernetes.proxy import Hold, answer, lose_answer, lose_request
from tests.support.waiting import until

ON_N1 = (NodeTerm(names=(Requirement("metadata.name", "In", ("n1",)),)),)
# The tests' client writes JSON with spaces, which the API server stores as they are.
SPACED = {"opaque": {"driver": DRIVER, "parameters": {"sharing": "time-sliced", "é": "<2>"}}}
QUICK = {"discovery_seconds": 0.1, "watch_seconds": 1}


def allocation(device="d0", config=()):
    return Allocation((AllocatedDevice("gpu", DRIVER, "n1", device),), config, ON_N1)


def create_claim(leader, name, **fields):
    return leader.create(claim(name, **fields), ResourceClaim)


def seen_reserved(leader, name, user):
    until(lambda: leader.known(ResourceClaim)[name].is_reserved_for(user.uid), "the reservation")
    return leader.known(ResourceClaim)[name]


def allocate_as_another_scheduler(kube, name, device, **more):
    stored = kube.get("ResourceClaim", name)
    result = {"request": "gpu", "driver": DRIVER, "pool": "n1", "device": device}
    stored["status"] = {"allocation": {"devices": {"results": [result], **more}}}
    kube.request("PUT", f"{kube.path('ResourceClaim', name)}/status", stored)


def test_a_claim_gets_its_finalizer_and_then_its_devices_in_two_requests(proxy, leader):
    user, wanted = leader.create(pod("a")), create_claim(leader, "gpu")
    chosen = allocation(config=(DeviceConfig(DRIVER, b'{"mode":"fast"}', ("gpu",), "FromClass"),))
    leader.carry_out(ReserveClaims(user, ((wanted, chosen),)))

    written = seen_reserved(leader, "gpu", user)
    assert (written.allocation, written.finalizers) == (chosen, (CLAIM_FINALIZER,))
    assert proxy.seen("/resourceclaims/") == proxy.seen(WRITE_CLAIM) + proxy.seen(
        WRITE_CLAIM_STATUS
    )
    assert len(proxy.seen("/resourceclaims/")) == 2
    leader.flush(user)
    assert not leader.refusals


@pytest.mark.parametrize("mishap", [lose_answer, lose_request, answer(429), answer(500)])
def test_each_write_is_repeated_until_its_outcome_is_known(kube, proxy, leader, mishap):
    user = leader.create(pod("a"))
    choices = tuple((create_claim(leader, name), allocation(name)) for name in ("one", "two"))
    for write in (WRITE_CLAIM, WRITE_CLAIM_STATUS):
        proxy.intercept(write, mishap, times=1)
    leader.carry_out(ReserveClaims(user, choices))

    assert seen_reserved(leader, "two", user).finalizers == (CLAIM_FINALIZER,)
    assert [held(kube, name) for name in ("one", "two")] == [
        (["n1/one"], ["a"]),
        (["n1/two"], ["a"]),
    ]
    assert not leader.refusals


def test_sharers_follow_the_allocation_without_conflicts(kube, proxy, leader):
    first, *others = (leader.create(pod(f"p{index}")) for index in range(5))
    wanted = create_claim(leader, "ours")
    assumed = replace(wanted, allocation=allocation())
    sharing = (ReserveClaims(each, ((assumed, None),)) for each in others)
    leader.carry_out(ReserveClaims(first, ((wanted, allocation()),)), *sharing)

    seen_reserved(leader, "ours", others[-1])
    assert len(proxy.seen("/resourceclaims/")) == 6
    assert held(kube, "ours") == (["n1/d0"], ["p0", "p1", "p2", "p3", "p4"])


def test_a_sharer_allocates_nothing_when_the_first_pods_write_is_refused(kube, proxy, leader):
    first, second = leader.create(pod("a")), leader.create(pod("b"))
    wanted = create_claim(leader, "ours")
    proxy.intercept(WRITE_CLAIM_STATUS, answer(403, "policy says no"), times=1)
    leader.carry_out(
        ReserveClaims(first, ((wanted, allocation()),)),
        ReserveClaims(second, ((replace(wanted, allocation=allocation()), None),)),
    )

    until(lambda: len(leader.refusals) == 2)
    assert leader.refusals == [
        Refused(Write.CLAIMS, first.uid, "resource claim default/ours: policy says no"),
        Refused(Write.CLAIMS, second.uid, "resource claim default/ours is no longer allocated"),
    ]
    assert held(kube, "ours") == ([], [])


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [
        (lambda kube: allocate_as_another_scheduler(kube, "gpu", "d7"), "was given other devices"),
        (lambda kube: kube.delete("ResourceClaim", "gpu"), "was deleted"),
        (lambda kube: [kube.delete("ResourceClaim", "gpu"), kube.create(claim("gpu"))], "deleted"),
    ],
    ids=["allocated", "deleted", "replaced"],
)
def test_a_claim_that_is_taken_or_gone_is_refused(kube, proxy, leader, meanwhile, cause):
    user, wanted = leader.create(pod("a")), create_claim(leader, "gpu")
    rule = proxy.intercept(WRITE_CLAIM, hold := Hold())
    leader.carry_out(ReserveClaims(user, ((wanted, allocation()),)))
    until(lambda: rule.hits)
    meanwhile(kube)
    hold.release()

    assert cause in until(lambda: leader.refusals)[0].message
    assert not proxy.seen(WRITE_CLAIM_STATUS)


def test_an_unrelated_change_of_the_claim_is_kept(kube, proxy, leader):
    user, wanted = leader.create(pod("a")), create_claim(leader, "gpu")
    rule = proxy.intercept(WRITE_CLAIM, hold := Hold())
    leader.carry_out(ReserveClaims(user, ((wanted, allocation()),)))
    until(lambda: rule.hits)
    kube.patch("ResourceClaim", "gpu", {"metadata": {"finalizers": ["example.com/audit"]}})
    hold.release()

    assert seen_reserved(leader, "gpu", user).finalizers == ("example.com/audit", CLAIM_FINALIZER)


def test_a_refusal_waits_until_the_watch_has_shown_what_was_written(kube, proxy, start):
    proxy.intercept(WATCH_CLAIMS, watch := Hold())
    kube.create_all(claim("one"), claim("two"))
    leader = start().synced()
    user, claims = leader.create(pod("a")), leader.known(ResourceClaim)
    proxy.intercept("PATCH .*/resourceclaims/two", answer(403, "policy says no"))
    leader.carry_out(ReserveClaims(user, tuple((claims[n], allocation(n)) for n in ("one", "two"))))
    until(lambda: proxy.seen("GET .*/resourceclaims/two"))
    leader.flush(user)
    watch.release()

    [refusal] = until(lambda: leader.refusals)
    before = leader.updates[: leader.updates.index(refusal)]
    assert Seen(seen_reserved(leader, "one", user)) in before


def test_a_reservation_that_is_written_while_the_watch_is_broken_stands(kube, proxy, start):
    leader = start(**QUICK).synced()
    user, wanted = leader.create(pod("a")), create_claim(leader, "gpu")
    failing = proxy.intercept(WATCH_CLAIMS, answer(429))
    proxy.cut_watches()
    until(lambda: DeviceKind.CLAIMS in leader.known(UnwatchedKind))
    leader.carry_out(ReserveClaims(user, ((wanted, allocation()),)))
    until(lambda: held(kube, "gpu") == (["n1/d0"], ["a"]))
    failing.lift()

    until(lambda: DeviceKind.CLAIMS not in leader.known(UnwatchedKind))
    seen_reserved(leader, "gpu", user)
    assert not leader.refusals


def test_a_pod_that_has_gone_is_still_refused_so_that_its_devices_are_freed(kube, leader):
    user, wanted = leader.create(pod("a")), create_claim(leader, "gpu")
    kube.delete("Pod", "a")
    until(lambda: not leader.known(Pod))
    leader.carry_out(ReserveClaims(user, ((wanted, allocation()),)))

    assert until(lambda: leader.refusals) == [Refused(Write.CLAIMS, user.uid, "the pod has gone")]
    assert held(kube, "gpu") == ([], [])


def test_parameters_that_no_patch_can_keep_are_kept_in_protobuf(kube, proxy, leader):
    user, ours = leader.create(pod("a")), create_claim(leader, "ours", config=[SPACED])
    create_claim(leader, "theirs")
    allocate_as_another_scheduler(kube, "theirs", "d1", config=[{"source": "FromClass", **SPACED}])
    until(lambda: leader.known(ResourceClaim)["theirs"].allocation)
    choices = (
        (ours, allocation(config=ours.spec.config)),
        (leader.known(ResourceClaim)["theirs"], None),
    )
    leader.carry_out(ReserveClaims(user, choices))

    seen_reserved(leader, "theirs", user)
    assert len(proxy.seen("PUT .*/resourceclaims/")) == 2
    stored = kube.get("ResourceClaim", "ours")
    assert stored["metadata"]["finalizers"] == [CLAIM_FINALIZER]
    assert stored["status"]["allocation"]["devices"]["config"] == [
        {"source": "FromClaim", **SPACED}
    ]
    assert held(kube, "theirs") == (["n1/d1"], ["a"])


def test_the_allocation_is_cleared_only_with_the_last_consumer(kube, proxy, leader):
    first, second = leader.create(pod("a")), leader.create(pod("b"))
    wanted = create_claim(leader, "ours")
    leader.carry_out(*(ReserveClaims(each, ((wanted, allocation()),)) for each in (first, second)))
    shared = seen_reserved(leader, "ours", second)

    proxy.intercept(WRITE_CLAIM_STATUS, answer(403, "not now"), times=1)
    leader.carry_out(ReleaseClaim(first, shared, deallocate=True))
    until(lambda: held(kube, "ours") == (["n1/d0"], ["b"]))
    kube.delete("Pod", "b")
    leader.carry_out(ReleaseClaim(second, shared, deallocate=True))
    until(lambda: held(kube, "ours") == ([], []))


def test_an_extended_claim_is_created_once_and_names_the_gate_that_the_cluster_lacks(
    kube, proxy, leader
):
    user = leader.create(gpu_pod("a", [1]))
    [name] = (each.name for each in user.extended_requests)
    spec = ClaimSpec((DeviceRequest(name, (ExactRequest(name, "gpu"),)),))
    wanted = ResourceClaim("default", "for-a", spec=spec, for_extended_resources=True)
    proxy.intercept("POST .*/resourceclaims", lose_answer, times=1)
    leader.carry_out(ReserveClaims(user, ((wanted, Allocation()),)))

    assert "feature gate DRAExtendedResource" in until(lambda: leader.refusals)[0].message
    created = leader.known(ResourceClaim)["for-a"]
    assert (created.controller, created.allocation) == (user.uid, None)
    leader.carry_out(DeleteExtendedClaim(user, created))
    until(lambda: not kube.list("ResourceClaim"))


def test_a_bound_pod_keeps_its_claim(kube, leader):
    user, wanted = leader.create(pod("a", nodeName="n1")), create_claim(leader, "gpu")
    leader.carry_out(ReserveClaims(user, ((wanted, allocation()),)))
    leader.carry_out(ReleaseClaim(user, seen_reserved(leader, "gpu", user), deallocate=True))
    leader.flush(user)

    assert held(kube, "gpu") == (["n1/d0"], ["a"])


@pytest.mark.parametrize("status", [403, 500])
def test_claims_count_as_unwatched_from_a_failure_until_they_are_current(
    kube, proxy, start, status
):
    leader = start(**QUICK).synced()
    assert not set(leader.known(UnwatchedKind)) & set(DeviceKind)
    until(lambda: proxy.seen(WATCH_CLAIMS))
    failing = proxy.intercept("/resourceclaims", answer(status))
    proxy.cut_watches()
    until(lambda: DeviceKind.CLAIMS in leader.known(UnwatchedKind))
    kube.create(claim("missed"))
    failing.lift()

    until(lambda: DeviceKind.CLAIMS not in leader.known(UnwatchedKind))
    assert "missed" in leader.known(ResourceClaim)


def test_an_older_cluster_is_a_problem_only_for_pods_with_claims(kube, proxy, start):
    proxy.intercept("GET /apis/resource.k8s.io/v1$", answer(404))
    leader = start(**QUICK).synced()
    unwatched = set(leader.known(UnwatchedKind)) & set(DeviceKind)
    assert unwatched == set(DeviceKind) - {DeviceKind.TAINT_RULES}
    assert not leader.cluster.problems()

    kube.create(pod("a", **uses("gpu")))
    leader.problem(
        "Pod default/a waits for devices, but the cluster does not serve resource.k8s.io"
    )


def test_a_missing_permission_is_named(proxy, start):
    proxy.intercept("/resourceslices", answer(403))
    leader = start(**QUICK).synced()

    assert "not allowed" in leader.known(UnwatchedKind)[DeviceKind.SLICES].reason
    assert leader.problem("resourceslices").startswith("Pods that claim devices wait")


def test_a_pod_whose_claim_is_written_is_bound_before_the_claims_of_a_backlog(kube, start):
    leader = start(writes_in_flight=1).synced()
    user, wanted = leader.create(pod("later")), create_claim(leader, "gpu")
    ready = leader.create(pod("ready", **uses("written")))
    leader.carry_out(ReserveClaims(user, ((wanted, allocation()),)), bind(ready))

    seen_reserved(leader, "gpu", user)
    bound, written = kube.pod("ready"), kube.get("ResourceClaim", "gpu")
    assert bound["spec"]["nodeName"] == "n1"
    assert int(bound["metadata"]["resourceVersion"]) < int(written["metadata"]["resourceVersion"])
