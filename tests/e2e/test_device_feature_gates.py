"""Extended resources and device taints, whose feature gates are on by default from 1.36."""

import pytest

from scheduler.cluster.simulator.manifests import node, pod
from tests.support.control_plane import control_plane as start_control_plane
from tests.support.e2e.scenes import LENDING, scheduling
from tests.support.kubernetes.devices import claim, device_class, gpu_pod, held, node_slice, uses
from tests.support.kubernetes.proxy import BINDS, Proxy, answer

pytestmark = pytest.mark.slow

GPU = "example.com/gpu"
GATES = "--feature-gates=DRAExtendedResource=true,DRADeviceTaints=true"


@pytest.fixture(scope="module")
def control_plane(tmp_path_factory):
    with start_control_plane(tmp_path_factory.mktemp("gated-control-plane"), GATES) as plane:
        yield plane


def queued(manifest):
    manifest["metadata"]["labels"] = {"berthline/queue": "root.borrower"}
    return manifest


def test_a_plain_gpu_request_gets_a_claim_that_lives_as_long_as_its_pod(
    product, kube, account, control_plane
):
    kube.create_all(node("n1"), node_slice("n1", 3), device_class(extendedResourceName=GPU))
    kube.create_all(queued(gpu_pod("first", [2, 1], init_containers=[2])))
    controllers = "resourceclaim-controller", "garbage-collector-controller"
    with (
        control_plane.controller_manager(*controllers),
        scheduling(product, account, LENDING) as up,
    ):
        assert up.until(lambda: kube.node_of("first")) == "n1"
        status = kube.pod("first")["status"]["extendedResourceClaimStatus"]
        assert held(kube, status["resourceClaimName"]) == (["n1/d0", "n1/d1", "n1/d2"], ["first"])
        spec = kube.get("ResourceClaim", status["resourceClaimName"])["spec"]
        counts = {each["name"]: each["exactly"]["count"] for each in spec["devices"]["requests"]}
        mappings = status["requestMappings"]
        given = {each["containerName"]: counts[each["requestName"]] for each in mappings}
        assert given == {"i0": 2, "c0": 2, "c1": 1}
        up.until(lambda: product.get("queues/root.borrower/")["allocated"].get(GPU) == 3)

        kube.create(queued(gpu_pod("second", [1])))
        up.until(lambda: kube.condition("second").get("reason") == "Unschedulable")
        kube.delete("Pod", "first")
        assert up.until(lambda: kube.node_of("second")) == "n1"


def test_after_a_refused_binding_a_device_plugin_can_serve_the_pod_instead(product, kube, account):
    kube.create_all(node("n1"), node_slice("n1", 1), device_class(extendedResourceName=GPU))
    kube.create(queued(gpu_pod("p", [1])))
    with Proxy(kube).serving() as proxy:
        refused = proxy.intercept(BINDS, answer(403, "policy says no"))
        token = {"token": kube.token_for("berthline", "berthline")}
        proxied = kube.write_kubeconfig(token, "berthline", proxy.cluster)
        with scheduling(product, proxied, LENDING) as up:
            up.until(lambda: refused.hits == 2, "a second attempt with a claim")
            kube.delete("Node", "n1")
            kube.create(node("n2", extra={GPU: "1"}))
            refused.lift()

            assert up.until(lambda: kube.node_of("p")) == "n2"
            assert "extendedResourceClaimStatus" not in kube.pod("p")["status"]
            up.until(lambda: not kube.list("ResourceClaim"))


def test_a_tainted_device_goes_only_to_a_claim_that_tolerates_it(product, kube, account):
    taint = {"key": "example.com/ecc", "effect": "NoExecute"}
    toleration = {**taint, "operator": "Exists", "tolerationSeconds": 60}
    kube.create_all(node("n1"), node_slice("n1", 2, taints=[taint]), device_class())
    kube.create_all(claim("wary"), claim("bold", tolerations=[toleration]))
    kube.create_all(*(queued(pod(name, **uses(name))) for name in ("wary", "bold")))
    with scheduling(product, account, LENDING) as up:
        up.until(lambda: kube.node_of("bold"))
        up.until(lambda: "example.com/ecc" in kube.condition("wary").get("message", ""))

    [result] = kube.get("ResourceClaim", "bold")["status"]["allocation"]["devices"]["results"]
    assert result["tolerations"] == [toleration]
