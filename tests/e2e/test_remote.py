"""The commands on the API, against a running product."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from berthline.cli import main
from scheduler.cluster.simulator.manifests import node, pod
from tests.support.chart.helm import scheduler_account
from tests.support.e2e.scenes import TWO_CORES
from tests.support.processes import free_port
from tests.support.product import COMMAND, Product


@pytest.fixture(scope="module")
def product(control_plane, tmp_path_factory):
    kube, product = control_plane.kube, Product(tmp_path_factory.mktemp("remote") / "berthline")
    kube.create_all(node("n1", cpu="8"), pod("running", cpu="2", queue="root.a"))
    flags = "--kubeconfig", scheduler_account(kube), "--queues", product.queue_file(TWO_CORES)
    with product.scheduling("up", *flags) as up:
        up.until(lambda: kube.node_of("running"))
        kube.create_all(pod("held", cpu="1500m", queue="root.a"))
        up.until(lambda: product.get("tasks/", state="skipped")["results"])
        yield product
    control_plane.wipe()


@pytest.fixture
def run(product):
    def run(*words, status=0, input=None, **variables):
        variables = {"URL": product.url, "TOKEN": product.token, **variables}
        env = {f"BERTHLINE_{name}": value for name, value in variables.items()}
        result = CliRunner().invoke(main, words, input, env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def row(table, first):
    return next(" ".join(line.split()) for line in table.splitlines() if line.startswith(first))


def test_queues_and_tasks_are_tables_or_json(run):
    assert row(run("queues"), "root.a") == "root.a cpu 2 cores 2 cores ██████████ 1.5 cores"
    assert "skipped" in row(run("tasks"), "default/held")
    assert row(run("tasks"), "default/running").endswith("n1")
    (held,) = json.loads(run("tasks", "--state", "skipped", "-o", "json"))
    assert held["requests"]["cpu"] == 1.5


def test_a_long_list_is_followed_to_its_end(run, monkeypatch):
    monkeypatch.setattr("berthline.cli.remote.client._PAGE_SIZE", 1)
    assert [task["name"] for task in json.loads(run("tasks", "-o", "json"))] == ["running", "held"]


@pytest.mark.parametrize("name", ["held", "default/held", "pod/held"])
def test_why_names_the_limit_its_holder_and_the_remedy(run, name):
    said = run("why", name)
    assert "default/held waits in root.a, number 1 of 1 in line." in said
    assert "queue root.a has a cpu limit of 2 cores" in said
    assert "2 cores held by default/" in said
    assert "3.5 cores" in said.partition("This would start it:")[2]


def test_why_of_a_pod_that_runs(run):
    assert run("why", "running") == "default/running is not waiting: it is bound on n1.\n"


def test_the_report_comes_in_three_forms(run):
    assert row(run("report", "--by", "queue,user"), "root.a").startswith("root.a nobody 0.00")
    assert run("report", "-o", "csv").startswith("queue,gpu_hours")
    assert json.loads(run("report", "-o", "json"))["results"][0]["key"] == "root.a"


def test_a_file_is_compared_tried_and_applied_once(run):
    changed = TWO_CORES.replace("vcore: 2}}}", "vcore: 2}}}\n          - {name: b}")
    assert run("config", "diff", "-", input=run("config", "get")) == ""
    assert run("config", "diff", "-", input=changed, status=1) == "root.b: added\n"
    tried = run("config", "apply", "--dry-run", "-", input=TWO_CORES.replace("2", "4"))
    assert "Pods that would start: 1;" in tried
    assert "revision 1" in run("config", "apply", "-", "--if-revision=7", input=changed, status=6)
    for _ in range(2):
        assert run("config", "apply", "-", input=changed) == "The configuration is at revision 2.\n"
    assert "line 1" in run("config", "apply", "-", input="partitions: [{queus: []}]", status=2)


@pytest.mark.parametrize(
    ("words", "variables", "status", "cause"),
    [
        ("why nobody", {}, 5, "no pod or workload nobody"),
        ("queues", {"TOKEN": "expired"}, 4, "unknown, revoked or expired"),
        ("queues", {"TOKEN": ""}, 4, "Set BERTHLINE_TOKEN"),
        ("queues", {"URL": f"http://127.0.0.1:{free_port()}"}, 3, "the connection failed"),
        ("queues", {"URL": "queues"}, 3, "expected a URL like"),
        ("config get", {"URL": "{url}/elsewhere"}, 3, "not from the Berthline API"),
        ("report --since=yesterday", {}, 2, "since: "),
    ],
)
def test_a_failure_is_one_line_and_a_status(product, run, words, variables, status, cause):
    filled = {name: value.format(url=product.url) for name, value in variables.items()}
    (line,) = run(*words.split(), status=status, **filled).splitlines()
    assert cause in line


def test_other_peoples_text_cannot_drive_the_terminal(run):
    assert "\x1b" not in run("why", "\x1b]0;title\x07", status=5)


def test_help_loads_no_django():
    script = "import sys; from berthline.cli import main; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_shell_can_complete_commands():
    asked = {
        "_BERTHLINE_COMPLETE": "bash_complete",
        "COMP_WORDS": "berthline wh",
        "COMP_CWORD": "1",
    }
    assert subprocess.check_output([COMMAND], env=os.environ | asked, text=True) == "plain,why\n"
