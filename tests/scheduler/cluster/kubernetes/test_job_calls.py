"""Evicting a Job's pod, with each thing that can happen between the writes."""

import json

import pytest

from scheduler.cluster.kubernetes.dispatcher.job_calls import EVICTING, JOB_TRACKING
from scheduler.core.api.decisions import Evict
from scheduler.core.api.events import Write
from tests.support.kubernetes.driver import pod
from tests.support.kubernetes.proxy import (
    EVICTIONS,
    Hold,
    Straggler,
    answer,
    lose_answer,
    unless_dry_run,
)
from tests.support.waiting import until

PATCHES = r"PATCH .*/pods/victim\?"
READS = r"GET .*/pods/victim\?"
OTHER_FINALIZER = "example.com/keep"
JOB = {"apiVersion": "batch/v1", "kind": "Job", "name": "train", "uid": "1", "controller": True}


@pytest.fixture
def victim(kube, leader):
    metadata = {"ownerReferences": [JOB], "finalizers": [OTHER_FINALIZER, JOB_TRACKING]}
    running = leader.create(pod("victim", metadata=metadata, nodeName="n1"))
    kube.set_phase("victim", "Running")
    return running


def state(kube):
    metadata = kube.pod("victim")["metadata"]
    assert OTHER_FINALIZER in metadata["finalizers"]
    facts = {
        "tracked": JOB_TRACKING in metadata["finalizers"],
        "marked": EVICTING in metadata.get("labels", {}),
        "evicted": "deletionTimestamp" in metadata,
    }
    return {name for name, holds in facts.items() if holds}


def evict_until_marked(kube, proxy, leader, victim, hold):
    rule = proxy.intercept(EVICTIONS, unless_dry_run(hold), times=2)
    leader.carry_out(Evict(victim, "to make room"))
    until(lambda: rule.hits == 2)
    assert state(kube) == {"marked"}


def forbid_disruptions(kube):
    spec = {"minAvailable": 1, "selector": {}}
    kube.create({"kind": "PodDisruptionBudget", "metadata": {"name": "all"}, "spec": spec})


@pytest.mark.parametrize(
    ("request_line", "mishap", "times"),
    [
        (EVICTIONS, lose_answer, 0),
        (EVICTIONS, lose_answer, 1),
        (READS, answer(200, '{"kind": "LoginPage"}'), 1),
        (PATCHES, lose_answer, 1),
        (PATCHES, answer(500), 1),
        (EVICTIONS, unless_dry_run(lose_answer), 2),
    ],
    ids=["no-fault", "dry-run-lost", "odd-read", "patch-lost", "patch-fails", "eviction-lost"],
)
def test_the_finalizer_goes_before_the_pod(
    kube, proxy, leader, victim, request_line, mishap, times
):
    proxy.intercept(request_line, mishap, times=times)
    leader.carry_out(Evict(victim, "to make room"))

    [event] = until(lambda: kube.events("victim"))
    assert (event["reason"], state(kube)) == ("Preempted", {"marked", "evicted"})
    assert not leader.refusals


def test_a_pod_that_a_budget_protects_is_not_touched(kube, proxy, leader, victim):
    forbid_disruptions(kube)
    leader.carry_out(Evict(victim, "to make room"))

    assert [each.write for each in until(lambda: leader.refusals)] == [Write.EVICTION]
    assert not proxy.seen(PATCHES)


def test_a_refusal_after_the_dry_run_puts_the_finalizer_back(kube, proxy, leader, victim):
    evict_until_marked(kube, proxy, leader, victim, hold := Hold())
    forbid_disruptions(kube)
    hold.release()

    assert [each.write for each in until(lambda: leader.refusals)] == [Write.EVICTION]
    until(lambda: state(kube) == {"tracked"})


@pytest.mark.parametrize("phase", ["Succeeded", "Failed"])
def test_a_pod_that_finishes_before_the_patch_keeps_its_finalizer(
    kube, proxy, leader, victim, phase
):
    rule = proxy.intercept(PATCHES, hold := Hold())
    leader.carry_out(Evict(victim, "to make room"))
    until(lambda: rule.hits)
    kube.set_phase("victim", phase)
    hold.release()

    assert until(lambda: hold.statuses) == [409]
    leader.cluster.stop()
    assert state(kube) == {"tracked"}


@pytest.mark.parametrize("phase", ["Succeeded", "Failed"])
def test_a_pod_that_finishes_between_the_writes_is_tracked_again_and_not_evicted(
    kube, proxy, leader, victim, phase
):
    evict_until_marked(kube, proxy, leader, victim, hold := Hold())
    kube.set_phase("victim", phase)
    hold.release()

    until(lambda: state(kube) == {"tracked"})
    assert (hold.statuses, kube.events("victim")) == ([409], [])


def test_another_change_between_the_writes_only_delays_the_eviction(kube, proxy, leader, victim):
    evict_until_marked(kube, proxy, leader, victim, hold := Hold())
    kube.patch("Pod", "victim", {"metadata": {"labels": {"tier": "gold"}}})
    hold.release()

    until(lambda: state(kube) == {"marked", "evicted"})
    assert len(proxy.seen(PATCHES)) == 1


def test_a_lost_eviction_cannot_apply_once_the_finalizer_is_back(kube, proxy, leader, victim):
    proxy.intercept(EVICTIONS, unless_dry_run(late := Straggler()), times=2)
    proxy.intercept(EVICTIONS, answer(429, "busy"))
    leader.carry_out(Evict(victim, "to make room"))
    until(lambda: len(proxy.seen(EVICTIONS)) > 2)
    kube.set_phase("victim", "Succeeded")
    until(lambda: state(kube) == {"tracked"})
    late.release()

    assert until(lambda: late.statuses) == [409]
    assert state(kube) == {"tracked"}


@pytest.mark.parametrize("phase", ["Running", "Succeeded", "Failed"])
def test_a_new_leader_puts_back_what_the_last_one_removed(kube, start, phase):
    metadata = {"ownerReferences": [JOB], "finalizers": [OTHER_FINALIZER]}
    uid = kube.create(pod("victim", metadata=metadata, nodeName="n1"))["metadata"]["uid"]
    kube.create(pod("copy", metadata={"labels": {EVICTING: uid}, "ownerReferences": [JOB]}))
    kube.patch("Pod", "victim", {"metadata": {"labels": {EVICTING: uid}}})
    kube.set_phase("victim", phase)
    leader = start()

    until(lambda: state(kube) == {"tracked"})
    leader.cluster.stop()
    assert "finalizers" not in kube.pod("copy")["metadata"]


def test_a_pod_without_the_finalizer_is_not_marked(kube, proxy, leader, victim):
    kube.patch(
        "Pod", "victim", {"metadata": {"$deleteFromPrimitiveList/finalizers": [JOB_TRACKING]}}
    )
    leader.carry_out(Evict(victim, "to make room"))

    until(lambda: state(kube) == {"evicted"})
    assert not proxy.seen(PATCHES)


def test_without_permission_to_patch_the_pod_is_evicted_all_the_same(kube, proxy, leader, victim):
    refusal = {"reason": "Forbidden", "message": "cannot patch pods"}
    proxy.intercept(PATCHES, answer(403, json.dumps(refusal)))
    leader.carry_out(Evict(victim, "to make room"))

    until(lambda: state(kube) == {"tracked", "evicted"})
    assert "(cannot patch pods), so its Job counts the eviction as a failure" in leader.problem(
        "default/victim"
    )
    assert not leader.refusals
