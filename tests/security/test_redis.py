"""A real Redis, with TLS or shared with another application."""

from contextlib import contextmanager

import pytest
import redis
import requests
import trustme
from celery import Celery
from websockets.sync.client import connect

from tests.support.installation import hurried_command
from tests.support.processes import free_port, running
from tests.support.product import printed_link
from tests.support.programs import program

AUTHORITY = trustme.CA()
PASSWORD = "only-for-the-real-redis"


@contextmanager
def tls_redis(folder, certified_name):
    """Gives its `rediss://` URL, for a user who is held to our prefix, and a plain client."""
    AUTHORITY.issue_cert(certified_name).private_key_and_cert_chain_pem.write_to_path(
        folder / "redis.pem"
    )
    port, tls_port = free_port(), free_port()
    (folder / "redis.conf").write_text(f"""
        bind 127.0.0.1
        port {port}
        save ""
        tls-port {tls_port}
        tls-cert-file redis.pem
        tls-key-file redis.pem
        tls-auth-clients no
        user berthline on >{PASSWORD} ~berthline:* &berthline:* +@all
    """)
    command = [program("redis-server"), "redis.conf"]
    with (
        running(command, folder / "redis.log", cwd=folder) as server,
        redis.Redis("127.0.0.1", port, decode_responses=True) as client,
    ):
        server.until(client.ping, ignoring=redis.ConnectionError)
        yield f"rediss://berthline:{PASSWORD}@127.0.0.1:{tls_port}/0", client


@pytest.fixture
def ca_file(tmp_path):
    AUTHORITY.cert_pem.write_to_path(path := tmp_path / "our ca.crt")
    return path


def problems(product):
    return requests.get(f"{product.url}/readyz", timeout=30).json()["problems"]


def commands_received(client):
    stats = client.info("commandstats")
    return {name.removeprefix("cmdstat_"): each["calls"] for name, each in stats.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("certified_name", "ca_is_named"),
    [("127.0.0.1", False), ("other.example.org", True)],
    ids=["unknown CA", "another host's certificate"],
)
def test_no_client_talks_to_a_redis_that_it_cannot_verify(
    product, tmp_path, ca_file, certified_name, ca_is_named
):
    product.command = hurried_command(tmp_path)
    with tls_redis(tmp_path, certified_name) as (url, client):
        product.variables |= {"REDIS_URL": url, "REDIS_CA_FILE": ca_file if ca_is_named else None}
        client.config_resetstat()
        with product.start("up", "--simulate") as up:
            printed_link(up)
            assert "Redis is unreachable" in problems(product)[0]

            def each_has_tried():
                assert commands_received(client).keys() <= {"config|resetstat", "info"}
                refusals = [line for line in up.output().splitlines() if "verify failed" in line]
                return all(
                    any(sender in line for line in refusals)
                    for sender in ("celery.worker", "celery.beat", "Live updates")
                )

            up.until(each_has_tried, "the worker, the job clock and the announcer to try")
    assert PASSWORD not in up.output()


@pytest.mark.slow
@pytest.mark.parametrize("named_in", ["variable", "URL"])
def test_every_client_trusts_a_private_ca_and_keeps_to_our_prefix(
    product, tmp_path, ca_file, named_in
):
    product.command = hurried_command(tmp_path)
    with tls_redis(tmp_path, "127.0.0.1") as (url, client):
        if named_in == "variable":
            product.variables |= {"REDIS_URL": url, "REDIS_CA_FILE": ca_file}
        else:
            product.variables["REDIS_URL"] = f"{url}?ssl_ca_certs={ca_file}"
        with product.start("up", "--simulate", "--log-level=debug") as up:
            printed_link(up)
            up.until(lambda: problems(product) == [], "Redis to answer")
            up.until(lambda: "succeeded in" in up.output(), "a periodic job")
            with connect(
                product.url.replace("http", "ws") + "/ws/live/",
                additional_headers={"Authorization": f"Bearer {product.token}"},
                proxy=None,
            ) as live:
                up.until(lambda: "changed" in live.recv(30), "a live update")
        assert client.acl_log() == []


@pytest.mark.slow
def test_another_applications_tasks_are_left_alone(product, tmp_path, redis_url, monkeypatch):
    with Celery("other", broker=redis_url, set_as_current=False, fixups=[]) as other:
        other.send_task("billing.send_invoice")
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")  # Nor is its setting taken for ours.
    product.command = hurried_command(tmp_path)
    product.variables["REDIS_URL"] = redis_url
    assert product.run("migrate").returncode == 0

    with redis.Redis.from_url(redis_url, decode_responses=True) as client:
        their_keys, their_tasks = set(client.keys()), client.lrange("celery", 0, -1)
        with product.start("worker", "--log-level=debug") as worker:
            worker.until(lambda: "succeeded in" in worker.output(), "a periodic job")
        assert client.lrange("celery", 0, -1) == their_tasks != []
        assert {key.partition(":")[0] for key in set(client.keys()) - their_keys} == {"berthline"}


@pytest.mark.parametrize(
    ("url", "content", "said"),
    [
        ("redis://127.0.0.1:1", AUTHORITY.cert_pem.bytes(), "needs a BERTHLINE_REDIS_URL with"),
        ("rediss://127.0.0.1:1", b"no certificate", "must name a readable file of certificates"),
        ("rediss://127.0.0.1:1", None, "must name a readable file of certificates"),
    ],
    ids=["no TLS", "not PEM", "missing"],
)
def test_a_ca_that_cannot_be_used_stops_the_start(product, tmp_path, url, content, said):
    if content:
        (tmp_path / "ca.crt").write_bytes(content)
    product.variables |= {"REDIS_URL": url, "REDIS_CA_FILE": tmp_path / "ca.crt"}
    result = product.run("migrate")
    assert result.returncode == 1
    assert f"BERTHLINE_REDIS_CA_FILE {said}" in result.stdout
