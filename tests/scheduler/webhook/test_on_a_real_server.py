"""The API server calls the real command over TLS, through the configuration that we ship."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import requests
import trustme

from scheduler.cluster import names
from scheduler.cluster.kubernetes.dispatcher.pod_calls import Binding, GateRemoval
from scheduler.cluster.simulator.manifests import node
from scheduler.core.api.decisions import Admit, Bind
from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.webhook.server import MAX_BYTES
from tests.support.decoding import read
from tests.support.e2e.scenes import TWO_CORES
from tests.support.kube import Kube
from tests.support.kubernetes.driver import ADMISSION
from tests.support.product import Product
from tests.support.waiting import until
from tests.support.webhook.server import (
    ADMITTED,
    ANA,
    BEN,
    FORGED,
    Webhook,
    account,
    copy_of,
    dry_run,
    plain,
    refusal,
    rule,
    user_of,
)


@pytest.mark.parametrize(
    ("namespace", "asked", "scheduler", "gated", "stamped"),
    [
        ("routed", "default-scheduler", "berthline", False, True),
        ("routed", "volcano", "volcano", True, True),
        ("routed", "yunikorn", "yunikorn", False, True),
        ("gated", "volcano", "volcano", True, True),
        ("default", "berthline", "berthline", False, True),
        ("default", "default-scheduler", "default-scheduler", False, False),
        ("kube-system", "berthline", "berthline", False, False),
        ("berthline", "berthline", "berthline", False, False),
    ],
)
def test_pods_are_routed_and_stamped(scene, namespace, asked, scheduler, gated, stamped):
    _, ana, *_ = scene
    path = f"{ana.path('Pod', namespace=namespace)}?dryRun=All"
    stored = ana.request("POST", path, plain("p", namespace, schedulerName=asked))
    assert stored["spec"]["schedulerName"] == scheduler
    assert stored["spec"].get("schedulingGates") == ([{"name": QUOTA_GATE}] if gated else None)
    assert (
        user_of(stored["metadata"]) == ANA if stamped else "annotations" not in stored["metadata"]
    )


def test_only_a_trusted_caller_names_another_user(scene):
    _, ana, _, operator = scene
    for namespace in ("routed", "default"):
        assert f"does not match {ANA}" in refusal(ana.create, plain("a", namespace, FORGED))
    without_groups = {names.USER_INFO: json.dumps({"user": ANA})}
    assert "their groups" in refusal(ana.create, plain("a", "routed", without_groups))
    assert user_of(operator.create(plain("driver", "default", FORGED))["metadata"]) == "ceo"
    assert "Only the scheduler" in refusal(operator.create, plain("b", "routed", ADMITTED))


def test_no_later_write_alters_what_a_pod_is_charged_to(scene):
    _, ana, *_ = scene
    ana.create(plain("held", "gated", schedulingGates=[{"name": "example.org/wait"}]))

    def patch(change, subresource=""):
        return refusal(ana.patch, "Pod", "held", change, "gated", subresource)

    for subresource in ("", "status"):
        for annotations in (FORGED, ADMITTED, {names.USER_INFO: None}):
            assert "denied" in patch({"metadata": {"annotations": annotations}}, subresource)
    assert "remove the scheduling gate" in patch({"spec": {"schedulingGates": None}})
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "1"}
    assert "as its owner" in patch({"metadata": {"ownerReferences": [owner]}})
    assert patch({"metadata": {"annotations": {"note": "fine"}}}) == ""

    ana.create(plain("loose", "default"))
    for annotations in (FORGED, ADMITTED):
        binding = {
            "metadata": {"name": "loose", "annotations": annotations},
            "target": {"name": "n"},
        }
        for path in (ana.path("Pod", "loose") + "/binding", "/api/v1/namespaces/default/bindings"):
            assert "denied" in refusal(ana.request, "POST", path, binding)


def deployment(name, annotations=None):
    labels = {"app": name, "queue": "root.a"}
    metadata = {"labels": labels, "annotations": annotations or {}}
    template = {"metadata": metadata, "spec": plain(name)["spec"]}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "routed"},
        "spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": template},
    }


def test_a_template_belongs_to_whoever_last_changed_it(scene):
    _, ana, ben, _ = scene

    def state(stored):
        return user_of(stored["spec"]["template"]["metadata"]), stored["metadata"]["generation"]

    def patch(spec):
        return ben.patch("Deployment", "web", {"spec": spec}, "routed")

    assert state(ana.create(deployment("web", FORGED))) == (ANA, 1)
    path = ben.path("Deployment", "web", "routed")
    assert state(ben.request("PUT", path, deployment("web"))) == (ANA, 1)
    assert state(patch({"minReadySeconds": 3})) == (ANA, 2)
    assert "does not match" in refusal(patch, {"template": {"metadata": {"annotations": FORGED}}})
    assert state(patch({"template": {"spec": {"hostname": "other"}}})) == (BEN, 3)


def test_a_cron_jobs_bare_template_is_stamped(scene):
    template = {"spec": plain("x", restartPolicy="Never")["spec"]}
    spec = {"schedule": "@yearly", "jobTemplate": {"spec": {"template": template}}}
    job = {"kind": "CronJob", "metadata": {"name": "x", "namespace": "routed"}, "spec": spec}
    stored = scene[1].create(job)["spec"]["jobTemplate"]["spec"]["template"]
    assert user_of(stored["metadata"]) == ANA


def test_a_deployments_pods_are_charged_to_its_author(scene, control_plane, tmp_path):
    kube, ana, product = control_plane.kube, scene[1], Product(tmp_path)
    kube.create(node("n1", cpu="8"))
    account = kube.kubeconfig_for("berthline", "berthline")
    flags = "--kubeconfig", account, "--queues", product.queue_file(TWO_CORES.replace("2", "9"))
    controllers = "deployment-controller", "replicaset-controller"
    with (
        product.scheduling("up", *flags) as up,
        control_plane.controller_manager(*controllers, own_accounts=True),
    ):
        manifest = deployment("api")
        manifest["spec"]["replicas"] = 2
        ana.create_all(manifest, plain("late", "gated"))

        def users(state):
            return [task["user"] for task in product.get("tasks/", state=state)["results"]]

        up.until(lambda: users("bound") == [ANA] * 2 and users("admitted") == [ANA])
        up.until(lambda: "schedulingGates" not in kube.pod("late", "gated")["spec"])
    assert [each["metadata"]["name"][:4] for each in kube.list("ReplicaSet")].count("api-") == 1


def test_the_scheduler_may_narrow_a_pods_affinity_as_it_lifts_the_gate(scene, control_plane):
    kube, stored = control_plane.kube, scene[1].create(plain("narrowed", "gated"))
    token = kube.token_for("berthline", "berthline")
    scheduler = Kube(kube.url, kube.ca_file, token, scene[0].product.folder)
    narrowing = (NodeTerm((Requirement("rack", "In", ("r1",)),)),)
    request = GateRemoval(Admit(pod := read(stored), ADMISSION, narrowing)).request(pod)

    spec = scheduler.request("PATCH", request.path, request.body, request.content_type)["spec"]
    assert "schedulingGates" not in spec
    assert "r1" in str(spec["affinity"]["nodeAffinity"])


def test_the_scheduler_may_give_a_pod_a_run_time_limit(scene, control_plane):
    kube, token = control_plane.kube, control_plane.kube.token_for("berthline", "berthline")
    scheduler = Kube(kube.url, kube.ca_file, token, scene[0].product.folder)
    ours, gated = (read(scene[1].create(plain("limited", each))) for each in ("routed", "gated"))
    binding = Binding(Bind(ours, "n1", ADMISSION, 600), lambda name: None)

    for call in (binding, GateRemoval(Admit(gated, ADMISSION, (), 600))):
        request = call.request(call.pod)
        stored = scheduler.request("PATCH", request.path, request.body, request.content_type)
        assert stored["spec"]["activeDeadlineSeconds"] == 600


def test_a_pod_that_has_our_gate_keeps_its_scheduler(scene):
    gates = [{"name": QUOTA_GATE}]
    spec = dry_run(scene[1], plain("p", schedulingGates=gates))["spec"]
    assert (spec["schedulerName"], spec["schedulingGates"]) == ("default-scheduler", gates)


def test_another_schedulers_pods_wait_for_their_quota(scene, control_plane, tmp_path):
    kube, product = control_plane.kube, Product(tmp_path)
    kubeconfig = kube.kubeconfig_for("berthline", "berthline")
    flags = (
        "--kubeconfig",
        kubeconfig,
        "--queues",
        product.queue_file(TWO_CORES.replace("name: a", "name: b")),
    )
    for number in range(3):
        manifest = plain(f"volcano-{number}", schedulerName="volcano")
        manifest["metadata"]["labels"] = {names.QUEUE: "root.b"}
        scene[1].create(manifest)

    def states():
        tasks = product.get("tasks/", queue="root.b")["results"]
        return sorted(task["state"] for task in tasks if task["name"].startswith("volcano"))

    with product.scheduling("up", *flags) as up:
        up.until(lambda: states() == ["admitted", "admitted", "skipped"])


@pytest.mark.parametrize("namespace", ["routed", "gated"])
def test_a_routed_pod_or_template_cannot_name_its_node(scene, namespace):
    _, ana, _, trusted = scene
    for caller in (ana, trusted):
        for scheduler in ("default-scheduler", "berthline", "volcano"):
            pinned = plain("p", namespace, nodeName="n1", schedulerName=scheduler)
            assert "cannot set spec.nodeName" in refusal(dry_run, caller, pinned)
    for kind in ("Deployment", "DaemonSet"):
        manifest = deployment("pinned") | {"kind": kind}
        manifest["metadata"]["namespace"] = namespace
        del manifest["spec"]["replicas"]
        manifest["spec"]["template"]["spec"]["nodeName"] = "n1"
        assert "cannot set spec.nodeName" in refusal(dry_run, ana, manifest)
    assert dry_run(ana, plain("p", "default", nodeName="n1"))["spec"]["nodeName"] == "n1"


def test_a_daemon_sets_pods_are_routed_like_any(scene, control_plane):
    kube, manifest = control_plane.kube, deployment("agent") | {"kind": "DaemonSet"}
    del manifest["spec"]["replicas"]
    manifest["spec"]["template"]["spec"]["nodeSelector"] = {"pool": "agents"}
    host = node("agents", cpu="1")
    host["metadata"]["labels"] = {"pool": "agents"}
    kube.create(host)
    scene[1].create(manifest)
    with control_plane.controller_manager("daemonset-controller", own_accounts=True):
        [made] = until(lambda: pods_named(kube, "agent"), timeout=90)
    assert (made["spec"]["schedulerName"], user_of(made["metadata"])) == ("berthline", ANA)


def test_only_a_cluster_wide_scheduler_binds_a_routed_pod(scene, control_plane):
    kube, rules = control_plane.kube, [rule("", "pods", "pods/binding", "bindings")]
    tenant = account(kube, "routed", "binder", rules, only_in="routed")
    scheduler = account(kube, "volcano", "scheduler", rules)
    tenant.create(plain("waiting"))
    binding = {"metadata": {"name": "waiting"}, "target": {"name": "n1"}}
    for path in ("pods/waiting/binding", "bindings"):
        said = refusal(tenant.request, "POST", f"/api/v1/namespaces/routed/{path}", binding)
        assert "only a scheduler may bind" in said
    scheduler.bind("waiting", "n1", "routed")
    assert kube.node_of("waiting", "routed") == "n1"


def pods_named(kube, prefix):
    return [each for each in kube.pods() if each["metadata"]["name"].startswith(f"{prefix}-")]


def test_a_job_from_anothers_cron_job_runs_as_its_caller(scene, control_plane):
    kube, (_, ana, ben, _) = control_plane.kube, scene
    template = {"spec": plain("x", restartPolicy="Never")["spec"]}
    spec = {"schedule": "@hourly", "jobTemplate": {"spec": {"template": template}}}
    metadata = {"name": "hourly", "namespace": "routed"}
    cron_job = ana.create({"kind": "CronJob", "metadata": metadata, "spec": spec})
    # With a run that is overdue, the controller starts a Job at once.
    overdue = (datetime.now(UTC) - timedelta(hours=2)).strftime("%Y-%m-%dT%H:%M:%SZ")
    kube.patch("CronJob", "hourly", {"status": {"lastScheduleTime": overdue}}, "routed", "status")

    # This is what `kubectl create job --from=cronjob/hourly` sends.
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "hourly", "controller": True}
    metadata |= {
        "name": "by-hand",
        "ownerReferences": [owner | {"uid": cron_job["metadata"]["uid"]}],
    }
    ben.create(
        {"kind": "Job", "metadata": metadata, "spec": cron_job["spec"]["jobTemplate"]["spec"]}
    )

    with control_plane.controller_manager(
        "cronjob-controller", "job-controller", own_accounts=True
    ):
        for job, user in (("by-hand", BEN), ("hourly", ANA)):
            made = until(lambda job=job: pods_named(kube, job), timeout=90)
            assert {user_of(each["metadata"]) for each in made} == {user}


@pytest.mark.parametrize("namespace", ["routed", "gated", "default"])
def test_a_copy_is_its_callers_however_often_it_is_applied(scene, namespace):
    _, ana, ben, _ = scene
    original = deployment("original")
    original["metadata"]["namespace"] = namespace
    original["spec"]["template"]["spec"]["schedulerName"] = "berthline"
    copy = copy_of(ana.create(original), "copy")
    created = ben.create(copy)
    applied = ben.request("PUT", ben.path("Deployment", "copy", namespace), copy)
    for stored in (created, applied):
        assert user_of(stored["spec"]["template"]["metadata"]) == BEN
        assert stored["metadata"]["generation"] == 1

    bare = copy_of(dry_run(ana, plain("p", namespace, schedulerName="berthline")), "copy")
    bare["metadata"]["annotations"] = copy["spec"]["template"]["metadata"]["annotations"]
    assert user_of(dry_run(ben, bare)["metadata"]) == BEN


def test_whoever_creates_a_copy_is_told_whom_it_runs_as(scene):
    _, ana, ben, _ = scene

    def warning(manifest):
        url = f"{ben.url}{ben.path('Deployment', '', 'routed')}?dryRun=All"
        headers = {"Authorization": f"Bearer {ben.token}"}
        answer = requests.post(url, json=manifest, headers=headers, verify=ben.ca_file, timeout=30)
        return answer.headers.get("Warning", "")

    assert f"runs as {BEN}" in warning(copy_of(dry_run(ana, deployment("told")), "told"))
    assert warning(deployment("told")) == ""


def review(namespace, manifest):
    asked = {"uid": "1", "kind": {"kind": "Pod"}, "namespace": namespace, "object": manifest}
    return json.dumps({"request": asked})


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b"{", 400, "not an AdmissionReview"),
        (b'{"request": {"uid": "\xff"}}', 400, "not an AdmissionReview"),
        (b'{"request": {"object": {"a": ' + b"[" * 100_000, 400, "not an AdmissionReview"),
        (b" " * (MAX_BYTES + 1), 413, "Maximum request body size"),
        (review("routed", {"spec": 7}), 200, "no readable pod"),
        (review("kube-system", plain("p", annotations=ADMITTED)), 200, '"allowed":true}'),
    ],
    ids=["cut", "not-utf-8", "nested", "oversized", "odd-pod", "never-kube-system"],
)
def test_a_bad_review_is_answered_and_the_webhook_stays_up(scene, body, status, said):
    for path in ("/validate", "/mutate/gate"):
        answer = scene[0].call(path, body)
        assert (answer.status_code, said in answer.text) == (status, True)
    assert scene[0].call("/healthz").ok


def test_a_renewed_certificate_is_served_and_a_broken_one_is_not(tmp_path):
    webhook, successor = Webhook(tmp_path), trustme.CA()
    successor.cert_pem.write_to_path(tmp_path / "next.crt")
    with webhook.start() as process:
        process.until(lambda: webhook.call("/readyz").ok)
        webhook.pem.write_text("half a file")
        process.until(lambda: "Keeping the old certificate" in process.output())
        assert webhook.call("/readyz").ok
        webhook.issue(successor)
        process.until(lambda: webhook.call("/readyz", ca_file=tmp_path / "next.crt").ok)
