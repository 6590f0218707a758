"""What the command says when it cannot start, and how it sets a database up."""

import json
import re
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack

import psycopg
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from tests.support.processes import free_port

QUEUES = "partitions: [{name: default, queues: [{name: root}]}]"


def refusal(product, *words):
    """The one line with which a command fails."""
    result = product.run(*words)
    assert result.returncode == 1, result.stdout
    [line] = result.stdout.splitlines()
    return line


def nobody_at(scheme):
    return f"{scheme}://127.0.0.1:{free_port()}"


def admin_has_password(product, password):
    with product.sqlite() as database:
        [(stored,)] = database.execute("SELECT password FROM auth_user WHERE username = 'admin'")
    return PBKDF2PasswordHasher().verify(password, stored)


def printed_passwords(output):
    return re.findall(r"with the password (\S+)$", output, re.MULTILINE)


@pytest.mark.parametrize("words", [["up", "--help"], ["config", "validate", "queues.yaml"]])
def test_help_and_validation_do_not_load_django(product, words):
    product.queue_file(QUEUES)
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", product.command, *words],
        cwd=product.folder,
        env=product.environment(),
        capture_output=True,
        text=True,
        check=True,
    ).stderr

    assert "click" in imports
    assert "django" not in imports
    assert not (product.folder / "data").exists()


def test_a_missing_kubeconfig_is_named(product):
    line = refusal(product, "up")

    assert f"no kubeconfig at {product.folder}/.kube/config" in line
    assert "--kubeconfig" in line


def test_an_unreachable_cluster_is_named(product):
    server, kubeconfig = nobody_at("https"), product.folder / "kubeconfig"
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": server}}],
        "users": [{"name": "u", "user": {"token": "t"}}],
    }
    kubeconfig.write_text(json.dumps(config))

    assert f"{server} is unreachable" in refusal(product, "up", "--kubeconfig", kubeconfig)


def test_a_port_in_use_is_named_before_anything_is_written(product):
    with socket.create_server(("127.0.0.1", product.port)):
        line = refusal(product, "up", "--simulate")

    assert f"port {product.port}: Address already in use" in line
    assert not (product.folder / "data").exists()


@pytest.mark.slow
def test_a_first_queue_file_must_be_valid(product):
    queues = product.queue_file(QUEUES.replace("root", "root, resouces: {}"))

    result = product.run("up", "--simulate", "--queues", queues)

    assert result.returncode == 1
    sentence, problem = result.stdout.splitlines()
    assert f"{queues} is invalid" in sentence
    assert "line 1" in problem
    assert "resouces" in problem
    assert "absent.yaml: No such file" in refusal(
        product, "up", "--simulate", "--queues=absent.yaml"
    )


@pytest.mark.parametrize("role", ["scheduler", "web", "worker"])
def test_separate_roles_need_redis(product, role):
    assert "needs BERTHLINE_REDIS_URL" in refusal(product, role)


@pytest.mark.parametrize("role", ["web", "worker", "admin-password"])
def test_an_unmigrated_database_is_refused(product, role):
    product.variables["REDIS_URL"] = nobody_at("redis")

    assert "Run `berthline migrate`" in refusal(product, role)


def test_an_unreachable_database_is_named_without_its_password(product):
    product.variables["DATABASE_URL"] = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db"

    line = refusal(product, "migrate")

    assert "Connection refused" in line
    assert "BERTHLINE_DATABASE_URL" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("DATABASE_URL", "mysql://localhost/db", "BERTHLINE_DATABASE_URL"),
        ("DATABASE_URL", "postgresql://localhost:port/db", "BERTHLINE_DATABASE_URL"),
        ("DATABASE_URL", "postgresql://localhost", "BERTHLINE_DATABASE_URL"),
        ("REDIS_URL", "localhost:6379", "BERTHLINE_REDIS_URL"),
        ("REDIS_URL", "redis://localhost:port", "BERTHLINE_REDIS_URL"),
        ("PUBLIC_URL", "queues.example.org", "BERTHLINE_PUBLIC_URL"),
        ("DATA_DIR", "queues.yaml/data", "--data-dir"),
        ("LEASE_DURATION", "5", "renew deadline"),
    ],
)
@pytest.mark.slow
def test_a_bad_setting_is_named(product, name, value, named):
    product.queue_file(QUEUES)
    product.variables[name] = value

    assert named in refusal(product, "up")


@pytest.mark.parametrize("flag", ["--scheduler-name=My_Scheduler", "--reserved-share=nan"])
def test_a_bad_flag_is_named(product, flag):
    result = product.run("up", flag)

    assert result.returncode == 2
    assert f"Invalid value for '{flag.partition('=')[0]}'" in result.stdout


def migrate_together(product):
    with ExitStack() as stack:
        replicas = [stack.enter_context(product.start("migrate")) for _ in range(2)]
        assert [replica.wait(120) for replica in replicas] == [0, 0]
    return "".join(replica.output() for replica in replicas)


@pytest.mark.slow
def test_replicas_agree_on_one_generated_password_which_can_be_reset(product):
    product.variables["ADMIN_PASSWORD"] = None

    [first] = printed_passwords(migrate_together(product))

    assert admin_has_password(product, first)
    assert stat.S_IMODE((product.folder / "data/secret-key").stat().st_mode) == 0o600

    [second] = printed_passwords(product.run("admin-password").stdout)

    assert second != first
    assert admin_has_password(product, second)


def test_replicas_migrate_postgresql_together_and_never_print_a_given_secret(product, postgres_url):
    product.variables["DATABASE_URL"] = postgres_url

    output = migrate_together(product)

    assert product.password not in output
    assert product.token not in output
    with psycopg.connect(postgres_url) as database:
        assert database.execute("SELECT username FROM auth_user").fetchall() == [("admin",)]
