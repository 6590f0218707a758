from pathlib import Path

import pytest
import yaml

from scheduler.cluster.kubernetes import permissions
from scheduler.cluster.simulator.manifests import pod
from tests.support.kubernetes.pod_groups import MEMBER_OF_RING
from tests.support.processes import free_port

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.parametrize(
    ("manifest", "wanted"),
    [
        ("rbac.yaml", list(permissions.to_schedule("berthline", "berthline"))),
        ("rbac-shadow.yaml", list(permissions.to_watch())),
    ],
)
def test_it_checks_just_what_the_shipped_roles_grant(manifest, wanted):
    granted = {
        (verb, group, resource)
        for document in yaml.safe_load_all((DEPLOY / manifest).read_text())
        for rule in document.get("rules", ())
        for verb in rule["verbs"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
    }
    assert {(each.verb, each.group, each.resource) for each in wanted} == granted


@pytest.mark.slow
def test_a_sound_installation_passes(product, account, redis_url):
    product.variables["REDIS_URL"] = redis_url
    assert product.run("migrate").returncode == 0
    result = product.run("doctor", "--kubeconfig", account, "--namespace=berthline")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["ok"] * 4
    assert result.returncode == 0


def test_what_only_some_pods_need_is_a_warning(product, kube, account):
    rules = kube.get("ClusterRole", "berthline")["rules"]
    removed = [(["jobs"], ["list", "watch"]), (["pods"], ["patch"])]
    kept = [rule for rule in rules if (rule["resources"], rule["verbs"]) not in removed]
    kube.patch("ClusterRole", "berthline", {"rules": kept})
    kube.create(pod("member", labels=MEMBER_OF_RING))

    result = product.run("doctor", "--kubeconfig", account, "--namespace=berthline")
    warnings = [line for line in result.stdout.splitlines() if line.startswith("warning")]
    assert result.returncode == 0
    assert "`gang-size: all`" in warnings[0]
    assert "watch jobs in API group batch" in warnings[1]
    assert "without costing the Job a retry, allow this account to patch pods" in warnings[2]
    assert "default/member waits for a group in podgroups.scheduling.x-k8s.io" in warnings[3]


def test_every_fault_is_named_with_its_cure(product, account):
    product.variables["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}"
    product.variables["DATABASE_URL"] = f"postgresql://127.0.0.1:{free_port()}/berthline"
    result = product.run("doctor", "--kubeconfig", account, "--namespace=elsewhere")
    failed = [line for line in result.stdout.splitlines() if line.startswith("failed")]
    assert result.returncode == 1
    assert len(failed) == 5
    assert "update leases berthline in API group coordination.k8s.io, in namespace" in failed[2]
    assert "Check BERTHLINE_DATABASE_URL" in failed[3]
    assert "Check BERTHLINE_REDIS_URL" in failed[4]
