"""Jobs and PodGroups, which a cluster may not serve or may not let us read."""

import logging

import pytest

from scheduler.cluster.kubernetes import WatchedCluster, connect
from scheduler.cluster.port import Term
from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.objects.workloads import GangKind, Job, PodGroup, UnwatchedKind
from tests.support.kubernetes.driver import Driver, pod
from tests.support.kubernetes.pod_groups import MEMBER_OF_RING, create_pod_group, install_crd
from tests.support.kubernetes.proxy import Hold, answer
from tests.support.waiting import until

QUICK = {"discovery_seconds": 0.1, "watch_seconds": 1}
LIST_JOBS, WATCH_JOBS = r"/jobs\?limit", r"/jobs\?watch"
PLUGINS = GangKind.SCHEDULER_PLUGINS


def job(name):
    template = {"spec": pod(name, restartPolicy="Never")["spec"]}
    return {"kind": "Job", "metadata": {"name": name}, "spec": {"template": template}}


def reason(leader, kind):
    unwatched = leader.known(UnwatchedKind).get(kind)
    return unwatched and unwatched.reason


def test_a_cluster_without_pod_groups_is_healthy_and_is_only_asked_for_its_api_groups(
    kube, proxy, start, caplog
):
    kube.create(job("sweep"))
    leader = start(**QUICK).synced()

    assert set(leader.known(Job)) == {"sweep"}
    assert set(leader.known(UnwatchedKind)) == set(GangKind) - {GangKind.JOB}
    assert reason(leader, PLUGINS) == "the cluster does not serve podgroups.scheduling.x-k8s.io"
    until(lambda: len(proxy.seen("GET /apis$")) > 3)
    assert leader.updates[-1] is Term.SYNCED
    assert not proxy.seen("podgroups|workloads")
    assert not leader.cluster.problems()
    assert not [each for each in caplog.records if each.levelno >= logging.WARNING]


@pytest.mark.slow
def test_a_crd_is_missed_by_its_pods_then_installed_and_then_deleted(kube, start):
    leader = start(**QUICK).synced()
    kube.create_all(*(pod(name, metadata={"labels": MEMBER_OF_RING}) for name in "ab"))
    assert leader.problem("1 more").startswith(
        "Pod default/a and 1 more wait for a group in podgroups.scheduling.x-k8s.io, which"
    )

    install_crd(kube)
    create_pod_group(kube, "ring", 2)
    until(lambda: "ring" in leader.known(PodGroup) and not reason(leader, PLUGINS))
    until(lambda: not leader.cluster.problems())

    kube.delete("CustomResourceDefinition", PLUGINS)
    assert "does not serve" in until(lambda: reason(leader, PLUGINS))
    assert not leader.known(PodGroup)
    leader.problem("Install its CRD")


@pytest.mark.slow
def test_a_permission_is_taken_away_and_granted_again(kube, start):
    kube.create(job("sweep"))
    leader = start(**QUICK).synced()
    rules = kube.get("ClusterRole", "berthline")["rules"]
    others = [rule for rule in rules if rule["resources"] != ["jobs"]]

    kube.patch("ClusterRole", "berthline", {"rules": others})
    assert "not allowed to list and watch jobs.batch" in until(lambda: reason(leader, GangKind.JOB))
    until(lambda: not leader.known(Job))
    leader.problem("not allowed to list and watch jobs.batch")

    kube.patch("ClusterRole", "berthline", {"rules": rules})
    until(lambda: not reason(leader, GangKind.JOB))
    assert set(leader.known(Job)) == {"sweep"}
    until(lambda: not leader.cluster.problems())


def test_a_kind_that_may_be_listed_but_not_watched_is_listed_only_once(proxy, start):
    forbidden = proxy.intercept(WATCH_JOBS, answer(403, "not for you"))
    leader = start(**QUICK).synced()

    until(lambda: forbidden.hits > 6)
    assert "not allowed" in reason(leader, GangKind.JOB)
    assert len(proxy.seen(LIST_JOBS)) == 1


@pytest.mark.parametrize(
    ("request_line", "fault", "cause"),
    [
        (LIST_JOBS, answer(403, "not for you"), "not allowed"),
        (LIST_JOBS, answer(500, "etcd is busy"), "etcd is busy"),
        ("GET /apis$", answer(200, "<html>"), "did not say"),
    ],
    ids=["forbidden", "failing", "no-discovery"],
)
def test_a_first_failure_is_told_before_the_sync(proxy, start, request_line, fault, cause):
    failing = proxy.intercept(request_line, fault)
    leader = start(**QUICK).synced()

    assert cause in reason(leader, GangKind.JOB)
    leader.problem(cause)
    failing.lift()
    until(lambda: not reason(leader, GangKind.JOB))


def test_a_list_that_hangs_does_not_hold_back_scheduling(proxy, start):
    proxy.intercept(LIST_JOBS, listing := Hold())
    leader = start(optional_list_seconds=0.2).synced()

    assert "have not been listed yet" in reason(leader, GangKind.JOB)
    listing.release()
    until(lambda: not reason(leader, GangKind.JOB))


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_passing_failure_keeps_the_objects(kube, proxy, start, status):
    kube.create(job("before"))
    leader = start(**QUICK, optional_list_seconds=60).synced()
    until(lambda: proxy.seen(WATCH_JOBS))
    failing = proxy.intercept("/jobs", answer(status), times=2)
    proxy.cut_watches()
    until(lambda: failing.hits == 2)
    leader.create(job("after"), Job)

    # Cutting the watches may also make the kinds of devices unwatched for a moment.
    assert Job not in [each.kind for each in leader.updates if isinstance(each, Gone)]
    seen = [each.object for each in leader.updates if isinstance(each, Seen)]
    assert GangKind.JOB not in [each.kind for each in seen if isinstance(each, UnwatchedKind)]


def test_a_shadow_watches_them_too(kube):
    kube.create(job("sweep"))
    cluster = WatchedCluster(connect(kube.kubeconfig))
    cluster.start()
    try:
        shadow = Driver(cluster, kube).synced()
    finally:
        cluster.stop()

    assert set(shadow.known(Job)) == {"sweep"}
    assert "does not serve" in reason(shadow, GangKind.VOLCANO)
