"""The API server calls the real command over TLS, through the configuration that we ship."""

import base64
import json
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
import trustme
import yaml

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import node, pod
from scheduler.core.objects.pod import QUOTA_GATE
from scheduler.webhook.server import MAX_BYTES
from tests.e2e.scenes import TWO_CORES
from tests.support.kube import ApiError, Kube
from tests.support.processes import free_port
from tests.support.product import Product
from tests.support.waiting import until

DEPLOY = Path(__file__).parents[2] / "deploy"
ANA, BEN, OPERATOR = (f"system:serviceaccount:default:{name}" for name in ("ana", "ben", "spark"))
FORGED = {names.USER_INFO: '{"user": "ceo"}'}
ADMITTED = {names.ADMISSION: '{"queue": "root.a", "application": "x", "user": "ceo"}'}


class Webhook:
    def __init__(self, folder):
        self.product, self.port = Product(folder), free_port()
        self.url, self.pem = f"https://127.0.0.1:{self.port}", folder / "webhook.pem"
        self.ca_file, self.authority = folder / "ca.crt", trustme.CA()
        self.authority.cert_pem.write_to_path(self.ca_file)
        self.issue(self.authority)

    def issue(self, authority):
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.pem)

    def start(self):
        flags = f"--tls-cert={self.pem}", f"--tls-key={self.pem}", f"--webhook-port={self.port}"
        return self.product.start("webhook", *flags, "--trust=*:default:spark")

    def call(self, path, body=None, ca_file=None):
        method, verify = "GET" if body is None else "POST", str(ca_file or self.ca_file)
        return requests.request(method, self.url + path, data=body, verify=verify, timeout=30)

    def configurations(self):
        bundle = base64.b64encode(self.ca_file.read_bytes()).decode()
        for configuration in yaml.safe_load_all((DEPLOY / "webhook.yaml").read_text()):
            for hook in configuration["webhooks"]:
                path = hook["clientConfig"]["service"]["path"]
                hook["clientConfig"] = {"url": self.url + path, "caBundle": bundle}
            yield configuration


def client(kube, account, folder):
    kube.create({"kind": "ServiceAccount", "metadata": {"name": account}})
    role = {"kind": "ClusterRole", "name": "cluster-admin"}
    subjects = [{"kind": "ServiceAccount", "name": account, "namespace": "default"}]
    binding = {"kind": "ClusterRoleBinding", "metadata": {"name": account}}
    kube.create(binding | {"roleRef": role, "subjects": subjects})
    return Kube(kube.url, kube.ca_file, kube.token_for(account), folder)


def plain(name, namespace="routed", annotations=None, **spec):
    manifest = pod(name, cpu="1", queue="root.a", **{"schedulerName": "default-scheduler", **spec})
    manifest["metadata"] |= {"namespace": namespace, "annotations": annotations or {}}
    return manifest


def user_of(metadata):
    return json.loads(metadata["annotations"][names.USER_INFO])["user"]


def refusal(action, *arguments):
    try:
        action(*arguments)
    except ApiError as error:
        return str(error)
    return ""


@pytest.fixture(scope="module")
def scene(control_plane, tmp_path_factory):
    kube, webhook = control_plane.kube, Webhook(tmp_path_factory.mktemp("webhook"))
    kube.create_all(*yaml.safe_load_all((DEPLOY / "rbac.yaml").read_text()))
    for name, route in (("routed", "scheduler"), ("gated", "gate")):
        labels = {"berthline/route": route}
        kube.create({"kind": "Namespace", "metadata": {"name": name, "labels": labels}})
    people = [client(kube, name, webhook.product.folder) for name in ("ana", "ben", "spark")]
    with ExitStack() as stack:
        process = stack.enter_context(webhook.start())
        process.until(lambda: webhook.call("/readyz").ok)
        kube.create_all(*webhook.configurations())
        stack.callback(until, lambda: not is_enforced(kube))
        stack.callback(control_plane.wipe)
        until(lambda: is_enforced(kube) == 2)
        yield webhook, *people
    assert process.returncode == 0
    assert "Traceback" not in process.output()


def is_enforced(kube):
    """How many of the two configurations the API server has taken up."""
    path = f"{kube.path('Pod')}?dryRun=All"
    refused = refusal(kube.request, "POST", path, plain("probe", "default", ADMITTED))
    ours = plain("probe", "default", schedulerName="berthline")
    return bool(refused) + ("annotations" in kube.request("POST", path, ours)["metadata"])


@pytest.mark.parametrize(
    ("namespace", "asked", "scheduler", "gated", "stamped"),
    [
        ("routed", "default-scheduler", "berthline", False, True),
        ("routed", "volcano", "volcano", False, True),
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
    assert "lift the gate" in patch({"spec": {"schedulingGates": None}})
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

    assert "does not match" in refusal(ana.create, deployment("web", FORGED))
    assert state(ana.create(deployment("web"))) == (ANA, 1)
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
