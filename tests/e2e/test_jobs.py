"""Whole jobs, beside the real Job controller. The tests play the kubelet."""

import pytest

from scheduler.cluster import names
from scheduler.cluster.kubernetes.dispatcher.job_calls import EVICTING, JOB_TRACKING
from scheduler.cluster.simulator.manifests import job, node, pod
from tests.support.e2e.replicas import BRISK
from tests.support.e2e.scenes import LENDING, TWO_CORES, scheduling
from tests.support.kubernetes.pod_groups import MEMBER_OF_RING, create_pod_group, install_crd
from tests.support.kubernetes.proxy import EVICTIONS, Hold, Proxy, unless_dry_run

pytestmark = pytest.mark.slow

GATED = {"schedulerName": "default-scheduler", "schedulingGates": [{"name": "berthline/quota"}]}


@pytest.fixture
def job_controller(kube, control_plane):
    with control_plane.controller_manager("job-controller"):
        yield


def running(kube, prefix):
    """Start the bound pods and end the terminating ones. Returns the names of those that run."""
    found = []
    for each in kube.pods():
        name, phase = each["metadata"]["name"], each["status"]["phase"]
        if "deletionTimestamp" in each["metadata"]:
            kube.delete("Pod", name)
        elif each["spec"].get("nodeName") and phase == "Pending":
            kube.set_phase(name, "Running")
        elif phase == "Running" and name.startswith(prefix):
            found.append(name)
    return found


def wait_until_running(up, kube, prefix, count):
    up.until(lambda: len(running(kube, prefix)) == count, f"{count} pods of {prefix} to run")
    return running(kube, prefix)


def completed(up, kube, name):
    """Returns the Job's status once it is complete."""

    def status_if_complete():
        status = kube.get("Job", name)["status"]
        return "completionTime" in status and status

    return up.until(status_if_complete, "the Job to complete")


def problems(product):
    return " ".join(product.get("health/")["problems"])


@pytest.mark.parametrize("meanwhile", ["Running", "Succeeded"])
def test_an_indexed_job_outlasts_three_preemptions_and_a_crash_between_the_writes(
    product, kube, account, job_controller, meanwhile
):
    def give_back(up, owner, unfinished):
        wait_until_running(up, kube, owner, 1)
        assert len(running(kube, "train")) == 2
        kube.delete("Pod", owner)
        return wait_until_running(up, kube, "train", unfinished)

    train = job(pod("train", queue="root.borrower"), 3, completionMode="Indexed", backoffLimit=0)
    kube.create_all(node("n1", "3"), train)
    with Proxy(kube).serving() as proxy:
        token = {"token": kube.token_for("berthline", "berthline")}
        proxied = kube.write_kubeconfig(token, "berthline", proxy.cluster)
        with scheduling(product, proxied, LENDING, *BRISK) as up:
            wait_until_running(up, kube, "train", 3)
            for owner in ("first", "second"):
                kube.create(pod(owner, queue="root.owner"))
                give_back(up, owner, 3)

            held = proxy.intercept(EVICTIONS, unless_dry_run(Hold()))
            kube.create(pod("third", queue="root.owner"))
            up.until(lambda: held.hits == 2, "the eviction after the dry run")
            up.kill()

    [victim] = [
        each["metadata"] for each in kube.pods() if EVICTING in each["metadata"].get("labels", {})
    ]
    assert JOB_TRACKING not in victim.get("finalizers", [])
    assert "deletionTimestamp" not in victim
    kube.set_phase(victim["name"], meanwhile)

    with scheduling(product, account, LENDING, *BRISK) as up:
        if meanwhile == "Succeeded":
            up.until(lambda: kube.get("Job", "train")["status"].get("succeeded") == 1)
        for name in give_back(up, "third", 3 if meanwhile == "Running" else 2):
            kube.set_phase(name, "Succeeded")
        status = completed(up, kube, "train")

    assert (status["succeeded"], status["completedIndexes"]) == (3, "0-2")
    assert "failed" not in status
    indexes = [
        each["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"]
        for each in kube.pods()
        if each["status"]["phase"] == "Succeeded"
    ]
    assert sorted(indexes) == ["0", "1", "2"]


def test_the_last_completion_of_a_gang_of_all_starts_alone(product, kube, account, job_controller):
    member = pod("five", queue="root.borrower", annotations={names.GANG_SIZE: "all"})
    kube.create_all(node("n1", "3"), job(member, 4, completions=5))
    with scheduling(product, account, LENDING) as up:
        up.until(lambda: len(product.get("tasks/", state="unschedulable")["results"]) == 4)
        assert not any(each["spec"].get("nodeName") for each in kube.pods())

        kube.create(node("n2", "1"))
        for count in (4, 1):
            for name in wait_until_running(up, kube, "five", count):
                kube.set_phase(name, "Succeeded")
        assert completed(up, kube, "five")["succeeded"] == 5


def test_a_waiting_job_gets_one_event_for_all_its_pods(product, kube, account, job_controller):
    def ours():
        return [each for each in kube.events("sweep") if "root.a" in each["note"]]

    _, sweep = kube.create_all(node("n1", "16"), job(pod("sweep", queue="root.a"), 5))
    with scheduling(product, account, TWO_CORES) as up:
        up.until(lambda: len(product.get("tasks/", state="skipped")["results"]) == 3)
        up.until(ours)

    [event] = ours()
    assert event["regarding"]["uid"] == sweep["metadata"]["uid"]


def test_pods_wait_for_a_crd_that_is_installed_late(product, kube, account):
    members = [pod(f"g{i}", queue="root.borrower", labels=MEMBER_OF_RING) for i in range(3)]
    kube.create_all(node("n1", "3"), *members, pod("other", queue="root.borrower"))
    with scheduling(product, account, LENDING) as up:
        wait_until_running(up, kube, "other", 1)
        up.until(lambda: "does not serve" in kube.condition("g0").get("message", ""))
        up.until(lambda: "podgroups.scheduling.x-k8s.io" in problems(product))

        install_crd(kube)
        create_pod_group(kube, "ring", 3)
        up.until(lambda: kube.condition("g0")["reason"] == "Unschedulable")
        up.until(lambda: not problems(product))
        assert not any(kube.node_of(f"g{i}") for i in range(3))

        kube.delete("Pod", "other")
        wait_until_running(up, kube, "g", 3)


def test_a_nomination_lasts_only_while_its_plan_does(product, kube, account):
    def nominated():
        return kube.pod("owed")["status"].get("nominatedNodeName")

    kube.create_all(node("n1", "1"), pod("victim", queue="root.borrower"))
    with scheduling(product, account, LENDING) as up:
        wait_until_running(up, kube, "victim", 1)
        kube.create(pod("owed", queue="root.owner"))
        assert up.until(nominated) == "n1"
        up.until(lambda: "deletionTimestamp" in kube.pod("victim")["metadata"])

        kube.delete("Node", "n1")
        up.until(lambda: not nominated())
        assert kube.node_of("owed") is None


def test_demand_placeholders_stand_for_a_gated_gang_until_it_fits(product, kube, account):
    def demands():
        pods = kube.pods()
        return [each for each in pods if names.DEMAND_OF in each["metadata"].get("annotations", {})]

    def reasons():
        return [kube.condition(each["metadata"]["name"]).get("reason") for each in demands()]

    gang = {"queue": "root.borrower", "app": "ring", "annotations": {names.GANG_SIZE: "2"}}
    kube.create(node("n1", "1"))
    members = kube.create_all(*(pod(f"g{i}", **gang, **GATED) for i in range(2)))
    with scheduling(product, account, LENDING) as up:
        up.until(lambda: reasons() == ["Unschedulable"] * 2)
        owners = {each["metadata"]["annotations"][names.DEMAND_OF] for each in demands()}
        assert owners == {each["metadata"]["uid"] for each in members}
        assert not any(each["spec"].get("nodeName") for each in demands())
        assert {each["name"] for each in product.get("tasks/")["results"]} == {"g0", "g1"}

        kube.create(node("n2", "1"))
        up.until(lambda: not demands())
        up.until(lambda: not any(each["spec"].get("schedulingGates") for each in kube.pods()))
