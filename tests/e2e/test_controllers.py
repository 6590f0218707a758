"""Beside a real kube-controller-manager and kube-scheduler. The tests play the kubelet."""

import json

import pytest

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import budget, node, pod
from tests.support.e2e.scenes import LENDING, TWO_CORES, scheduling


def controller(kind, member, **spec):
    metadata = member["metadata"]
    template = {
        "metadata": {key: metadata[key] for key in ("labels", "annotations")},
        "spec": member["spec"],
    }
    return {
        "kind": kind,
        "metadata": {"name": metadata["name"]},
        "spec": {"template": template, **spec},
    }


def bound(kube, prefix=""):
    pods = [each for each in kube.pods() if each["metadata"]["name"].startswith(prefix)]
    return [each["metadata"] for each in pods if each["spec"].get("nodeName")]


def count(product, state):
    return len(product.get("tasks/", state=state)["results"])


def test_a_jobs_pods_run_as_a_gang(product, kube, account, control_plane):
    member = pod(
        "train", queue="root.borrower", annotations={names.GANG_SIZE: "4"}, restartPolicy="Never"
    )
    kube.create_all(node("n1", "3"), controller("Job", member, parallelism=4, completions=4))
    with (
        control_plane.controller_manager("job-controller"),
        scheduling(product, account, LENDING) as up,
    ):
        up.until(lambda: count(product, "unschedulable") == 4)
        [application] = product.get("applications/")["results"]
        assert (application["gang"]["fitting"], bound(kube)) == (3, [])

        kube.create(node("n2", "1"))
        up.until(lambda: len(bound(kube)) == 4)
        assert all(
            json.loads(each["annotations"][names.ADMISSION])["gang_started"] for each in bound(kube)
        )


@pytest.mark.slow
def test_placeholders_hold_a_gangs_room_until_its_members_come(product, kube, account):
    size = {"cpu": "1", "memory": "64Mi"}
    groups = json.dumps([{"name": "all", "minMember": 3, "minResource": size}])
    marks = {names.TASK_GROUPS: groups, names.TASK_GROUP_NAME: "all"}
    first, *rest = (
        pod(f"member{i}", queue="root.borrower", app="train", annotations=marks) for i in range(3)
    )
    kube.create_all(node("n1", "3"), first)
    with scheduling(product, account, LENDING) as up:
        up.until(lambda: (len(bound(kube, "member")), len(bound(kube, "tg-"))) == (1, 2))
        owners = {each["ownerReferences"][0]["name"] for each in bound(kube, "tg-")}
        assert owners == {"member0"}

        kube.create(pod("other", queue="root.borrower"))
        up.until(lambda: kube.condition("other").get("reason") == "Unschedulable")
        up.until(lambda: "FailedScheduling" in [each["reason"] for each in kube.events("other")])

        kube.create_all(*rest)
        up.until(lambda: len(bound(kube, "member")) == 3)
        assert (bound(kube, "tg-"), kube.node_of("other")) == ([], None)


@pytest.mark.slow
def test_a_deployment_is_preempted_no_further_than_its_budget_allows(
    product, kube, account, control_plane
):
    web = {"app": "web"}
    member = pod("web", queue="root.borrower", labels=web)
    deployment = controller("Deployment", member, replicas=4, selector={"matchLabels": web})
    kube.create_all(node("n1", "4"), budget("web", web, min_available=3), deployment)
    controllers = "deployment-controller", "replicaset-controller", "disruption-controller"

    def allowed():
        return kube.get("PodDisruptionBudget", "web")["status"]["disruptionsAllowed"]

    def leaving():
        return [each["name"] for each in bound(kube, "web") if "deletionTimestamp" in each]

    with (
        control_plane.controller_manager(*controllers),
        scheduling(product, account, LENDING) as up,
    ):
        up.until(lambda: len(bound(kube)) == 4)
        for each in bound(kube):
            kube.set_phase(each["name"], "Running")
        up.until(lambda: allowed() == 1)

        kube.create_all(*(pod(f"owed{i}", queue="root.owner") for i in range(3)))
        [victim] = up.until(leaving)
        kube.delete("Pod", victim)
        up.until(lambda: len(bound(kube, "owed")) == 1)
        # The two other preemptors and the victim's replacement have all been retried.
        up.until(lambda: count(product, "unschedulable") == 3)

        assert (len(bound(kube, "web")), leaving(), allowed()) == (3, [], 0)
        [eviction] = product.get("evictions/")["results"]
        assert (eviction["victim"]["name"], eviction["rule"]) == (victim, "guarantee")
        assert "could not be evicted" not in up.output()


def test_gate_mode_meters_pods_that_kube_scheduler_places(product, kube, account, control_plane):
    gated = {"schedulerName": "default-scheduler", "schedulingGates": [{"name": "berthline/quota"}]}
    kube.create_all(node("n1", "16"), *(pod(f"p{i}", queue="root.a", **gated) for i in range(3)))
    with control_plane.scheduler(), scheduling(product, account, TWO_CORES) as up:
        up.until(lambda: (count(product, "bound"), count(product, "skipped")) == (2, 1))
        assert kube.condition("p2")["reason"] == "SchedulingGated"
        kube.delete("Pod", "p0")
        assert up.until(lambda: kube.node_of("p2")) == "n1"
