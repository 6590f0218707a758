"""`berthline up` on a real API server."""

import signal

import pytest
import requests

from scheduler.cluster.simulator.manifests import node, pod
from tests.support.e2e.scenes import TWO_CORES, holder, told
from tests.support.product import printed_link


def test_a_pod_goes_from_the_cluster_to_a_node_to_the_api_and_the_feed(product, kube, account):
    kube.create_all(node("n1", cpu="8"), pod("first", cpu="2", queue="root.a"))
    flags = ["--kubeconfig", account, "--queues", product.queue_file(TWO_CORES)]

    with product.scheduling("up", *flags) as up:
        assert printed_link(up) == f"{product.url}/"
        [task] = up.until(lambda: product.get("tasks/", state="bound")["results"])
        assert (task["name"], task["node"], kube.node_of("first")) == ("first", "n1", "n1")

        with told(product, "tasks"):
            kube.create(pod("second", cpu="1", queue="root.a"))
        up.until(lambda: kube.condition("second").get("reason") == "SchedulingSkipped")

        product.request("PATCH", "queues/root.a/", json={"max": {"cpu": 3}}).raise_for_status()
        up.until(lambda: kube.node_of("second") == "n1")
        assert holder(kube)

    assert up.returncode == 0
    assert not holder(kube)
    assert " WARNING " not in up.output()

    # The file is unchanged, so a restart does not undo the edit.
    with product.scheduling("up", *flags) as again:
        assert product.get("queues/root.a/")["max"] == {"cpu": 3}
        again.send_signal(signal.SIGINT)
        assert again.wait(30) == 0


@pytest.mark.slow
def test_behind_a_tls_proxy_only_the_public_name_is_served_but_probes_take_any(product):
    product.variables["PUBLIC_URL"] = "https://queues.example.org"

    def get(path, host):
        return requests.get(product.url + path, headers={"Host": host}, allow_redirects=False)

    with product.start("up", "--simulate") as up:
        assert printed_link(up) == "https://queues.example.org/"
        login = get("/login/", "queues.example.org")
        assert login.status_code == 200
        assert "Secure" in login.headers["Set-Cookie"]
        assert get("/login/", "other.example.org").status_code == 400
        for probe in ("/healthz", "/readyz"):
            assert get(probe, "other.example.org").json() == {"ok": True, "problems": []}
        assert get(f"/demo/{'a' * 32}/", "queues.example.org").status_code == 404
