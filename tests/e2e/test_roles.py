"""One role a process, while the services around them come and go."""

from contextlib import ExitStack

import pytest

from scheduler.cluster.simulator.manifests import node, pod
from tests.support.databases import postgres_data, redis_server
from tests.support.e2e.scenes import TWO_CORES, holder, probe, told
from tests.support.processes import free_port


@pytest.mark.slow
def test_schedulers_work_without_redis_and_hand_the_lease_over(product, kube, account, tmp_path):
    redis_port = free_port()
    product.variables["REDIS_URL"] = f"redis://127.0.0.1:{redis_port}"
    # A standby that had to wait for this Lease to expire would fail the test.
    flags = ["--kubeconfig", account, "--lease-duration=3600"]
    flags += ["--queues", product.queue_file(TWO_CORES)]
    kube.create_all(node("n1", cpu="8"), pod("first", cpu="1", queue="root.a"))

    with ExitStack() as stack:
        leader = stack.enter_context(product.start("scheduler", *flags))
        leader.until(lambda: "Waiting for the database" in leader.output())
        assert product.run("migrate").returncode == 0
        web = stack.enter_context(product.start("web"))
        leader.until(lambda: kube.node_of("first") == "n1")
        first_holder = holder(kube)
        standby = stack.enter_context(product.start("scheduler", *flags))
        status, problems = web.until(lambda: probe(product.port, "/readyz"))
        assert status == 200
        assert "Redis" in problems

        with redis_server(tmp_path, redis_port), told(product, "tasks"):
            kube.delete("Pod", "first")

        leader.terminate()
        assert leader.wait(30) == 0
        kube.create(pod("second", cpu="2", queue="root.a"))
        standby.until(lambda: kube.node_of("second") == "n1")
        assert holder(kube) not in (None, "", first_holder)

    assert (standby.returncode, web.returncode) == (0, 0)


@pytest.mark.slow
def test_probes_name_a_database_that_has_gone(product, redis_url, tmp_path):
    with postgres_data(tmp_path) as postgres, ExitStack() as stack:
        product.variables |= {"REDIS_URL": redis_url, "DATABASE_URL": postgres.url}
        with postgres.serving():
            assert product.run("migrate").returncode == 0
            web = stack.enter_context(product.start("web"))
            assert web.until(lambda: probe(product.port, "/readyz")) == (200, "")

        status, problems = probe(product.port, "/readyz")
        assert status == 503
        assert "database" in problems
        assert probe(product.port, "/healthz") == (200, "")

        with postgres.serving():
            assert probe(product.port, "/readyz") == (200, "")
