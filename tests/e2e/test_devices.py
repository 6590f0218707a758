"""Device claims, beside the real claim controller. The tests play the driver and the kubelet."""

import pytest

from scheduler.cluster.simulator.manifests import node, pod
from scheduler.core.api.objects.devices import CLAIM_FINALIZER
from tests.support.chart.helm import scheduler_account
from tests.support.e2e.replicas import BRISK
from tests.support.e2e.scenes import LENDING, scheduling
from tests.support.kubernetes.devices import (
    WRITE_CLAIM_STATUS,
    claim,
    claim_template,
    device_class,
    held,
    node_slice,
    uses,
)
from tests.support.kubernetes.proxy import BINDS, Hold, Proxy, answer

pytestmark = pytest.mark.slow

FROM_TEMPLATE = [{"name": "gpu", "resourceClaimTemplateName": "one"}]


@pytest.fixture
def claim_controller(kube, control_plane):
    with control_plane.controller_manager("resourceclaim-controller"):
        yield


@pytest.fixture
def proxy(kube):
    with Proxy(kube).serving() as proxy:
        yield proxy


@pytest.fixture
def proxied(kube, account, proxy):
    token = {"token": kube.token_for("berthline", "berthline")}
    return kube.write_kubeconfig(token, "berthline", proxy.cluster)


def borrower(name, **spec):
    return pod(name, queue="root.borrower", **spec)


def test_a_templates_claim_is_made_allocated_freed_and_deleted(
    product, kube, account, claim_controller
):
    def claim_of(name):
        return kube.pod(name)["status"]["resourceClaimStatuses"][0]["resourceClaimName"]

    def charged():
        return product.get("queues/root.borrower/")["allocated"].get("gpu.example.com/device", 0)

    kube.create_all(node("n1"), node("n2"), node_slice("n2", 1), device_class())
    kube.create_all(claim_template("one"), borrower("first", resourceClaims=FROM_TEMPLATE))
    with scheduling(product, account, LENDING) as up:
        assert up.until(lambda: kube.node_of("first")) == "n2"
        assert held(kube, claim_of("first")) == (["n2/d0"], ["first"])
        stored = kube.get("ResourceClaim", claim_of("first"))
        assert stored["metadata"]["finalizers"] == [CLAIM_FINALIZER]
        up.until(lambda: charged() == 1)

        kube.create(borrower("second", resourceClaims=FROM_TEMPLATE))
        up.until(lambda: "cannot allocate all" in kube.condition("second").get("message", ""))
        kube.set_phase("first", "Succeeded")
        assert up.until(lambda: kube.node_of("second")) == "n2"
        assert held(kube, claim_of("second")) == (["n2/d0"], ["second"])

        kube.set_phase("second", "Succeeded")
        up.until(lambda: not kube.list("ResourceClaim"), "the controller to delete the claims")
        up.until(lambda: charged() == 0)
        assert not product.get("health/")["problems"]


def test_a_refused_binding_gives_the_device_back(product, kube, proxy, proxied, claim_controller):
    refused = proxy.intercept("POST .*/pods/vetoed/binding", answer(403, "policy says no"))
    kube.create_all(node("n1"), node_slice("n1", 1), device_class(), claim("a"), claim("b"))
    kube.create(borrower("vetoed", **uses("a")))
    with scheduling(product, proxied, LENDING) as up:
        up.until(lambda: refused.hits and held(kube, "a") == ([], []), "the undoing")
        kube.create(borrower("next", **uses("b")))
        up.until(lambda: kube.node_of("next"))
        assert (held(kube, "a"), held(kube, "b")) == (([], []), (["n1/d0"], ["next"]))

        kube.delete("Pod", "vetoed")
        kube.delete("ResourceClaim", "a")
        up.until(lambda: not kube.get("ResourceClaim", "a"), "our finalizer to be removed")


@pytest.mark.parametrize(
    ("unsent", "written"),
    [
        (WRITE_CLAIM_STATUS, [[], []]),
        ("PATCH .*/resourceclaims/two/status", [["a"], []]),
        (BINDS, [["a"], ["a"]]),
    ],
    ids=["after-the-finalizer", "between-two-claims", "before-the-binding"],
)
def test_the_next_leader_finishes_what_a_killed_one_began(
    product, kube, account, proxy, proxied, unsent, written
):
    waiting = proxy.intercept(unsent, Hold())
    kube.create_all(node("n1"), node_slice("n1", 3), device_class())
    kube.create_all(*map(claim, ("one", "two", "b", "c")), borrower("a", **uses("one", "two")))
    with scheduling(product, proxied, LENDING, *BRISK) as up:
        up.until(lambda: waiting.hits)
        up.kill()
    assert [held(kube, name)[1] for name in ("one", "two")] == written

    kube.create_all(*(borrower(name, **uses(name)) for name in "bc"))
    with scheduling(product, account, LENDING, *BRISK) as up:
        up.until(lambda: kube.node_of("a") and kube.node_of("b"))
        up.until(lambda: "cannot allocate all" in kube.condition("c").get("message", ""))

    devices = [device for name in ("one", "two", "b", "c") for device in held(kube, name)[0]]
    assert sorted(devices) == ["n1/d0", "n1/d1", "n1/d2"]
    assert [held(kube, name)[1] for name in ("one", "two")] == [["a"], ["a"]]


def test_a_role_from_before_device_claims_holds_only_the_pods_that_have_them(product, kube):
    account = scheduler_account(kube)
    rules = kube.get("ClusterRole", "berthline")["rules"]
    earlier = [rule for rule in rules if rule["apiGroups"] != ["resource.k8s.io"]]
    kube.patch("ClusterRole", "berthline", {"rules": earlier})
    kube.create_all(node("n1"), node_slice("n1", 1), device_class(), claim("a"))
    kube.create_all(borrower("a", **uses("a")), borrower("plain"))
    with scheduling(product, account, LENDING) as up:
        up.until(lambda: kube.node_of("plain"))
        up.until(lambda: "not allowed to list" in kube.condition("a").get("message", ""))
        up.until(lambda: "Pods that claim devices wait" in str(product.get("health/")["problems"]))
        doctor = product.run("doctor", "--kubeconfig", account, "--namespace=berthline")
        assert doctor.returncode == 0
        assert "patch resourceclaims/binding in API group resource.k8s.io" in doctor.stdout

        kube.patch("ClusterRole", "berthline", {"rules": rules})
        assert up.until(lambda: kube.node_of("a")) == "n1"
