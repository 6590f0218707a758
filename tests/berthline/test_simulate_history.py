"""`berthline simulate --url`, against the API on a live server."""

import csv
import json

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from berthline.cli import main
from scheduler import models
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.rows import NodeRow, TaskState
from scheduler.services import revisions
from tests.support.people import bearer, person
from tests.support.store import rows
from tests.support.store.ledger import Term, pod
from tests.support.store.rows import NOON

pytestmark = pytest.mark.slow

GPU, MODEL = "nvidia.com/gpu", "nvidia.com/gpu.product"
QUEUES = """
partitions:
  - name: default
    queues:
      - name: root
        queues:
          - {name: a, submitacl: " researchers"}
          - {name: b, submitacl: " testers"}
"""
PERIOD = "--since=2023-11-15T12:00", "--until=2023-11-16"
ON_H100 = Constraints(node_selector=Selector.of({MODEL: "H100"}))


def ran(uid, submitted, started, **fields):
    requests = {"cpu": 1000, GPU: 8, f"{GPU}@h100": 8, "pods": 1}
    usual = {"requests": requests, "application": uid, "constraints": ON_H100}
    return pod(uid, since=started, created=NOON + submitted, **usual | fields)


def ended(at, *pods):
    return [replace(each, state=TaskState.FINISHED, since=NOON + at) for each in pods]


@pytest.fixture
def simulate(live_server):
    """Two H100 nodes were busy until 600 s. A gang then had both, and a last job waited for it."""
    revisions.submit(QUEUES.encode(), "git")
    nodes = {
        name: NodeRow(Node(name, {"cpu": 8000, GPU: 8, "pods": 9}, {MODEL: model}), {})
        for name, model in (("h1", "H100"), ("h2", "H100"), ("idle", "L4"))
    }
    queues = rows.queues(*map(rows.queue, ("root", "root.a", "root.b")))
    earlier = [ran(f"earlier-{i}", -900, -900) for i in (0, 1)]
    gang = [ran(f"gang-{i}", 100, 600, application="gang", gang_size=2) for i in (0, 1)]
    last = ran("last", 700, 1620, queue="root.b")
    term = Term(-900)
    term.store(-900, *earlier, nodes=nodes, queues=queues)
    term.store(600, *ended(600, *earlier), *gang)
    term.store(900)
    term.lead_again(901)  # This splits the gang's intervals in two.
    term.store(901, *gang, nodes=nodes, queues=queues)
    term.store(1600, *ended(1600, *gang))
    term.store(1620, last)
    term.store(1720, *ended(1720, last), evictions=[rows.eviction("last")])

    def simulate(*words, views="root", status=0):
        token = bearer(person(f"{views}{words}", views=views))["Authorization"].split()[1]
        command = ["simulate", "--url", live_server.url, *words]
        result = CliRunner().invoke(main, command, env={"BERTHLINE_TOKEN": token})
        assert result.exit_code == status, result.output
        return result

    return simulate


def waits(summary):
    return {path: totals["wait"]["mean"] for path, totals in summary["queues"].items()}


def test_more_nodes_are_compared_with_what_happened(simulate, tmp_path):
    words = *PERIOD, "--add-nodes=2:h100"
    result = simulate(*words, "-o", "json", f"--starts={tmp_path / 'starts.csv'}")
    answer = json.loads(result.stdout)
    assert waits(answer["recorded"]) == {"root.a": 500, "root.b": 920}
    assert waits(answer["simulated"]) == {"root.a": 500, "root.b": 900}
    assert waits(answer["changed"]) == {"root.a": 0, "root.b": 0}
    assert list(answer["recorded"]["sizes"]) == ["8-15 GPUs", "16-31 GPUs"]
    assert answer["recorded"]["total"]["evictions"] == 1
    assert answer["recorded"]["total"]["hours"] == answer["simulated"]["total"]["hours"]
    assert "warning" not in result.stderr
    with (tmp_path / "starts.csv").open() as starts:
        assert [(row["name"], int(row["start"]) - NOON) for row in csv.DictReader(starts)] == [
            ("ml/gang-0", 100),
            ("ml/last", 700),
        ]
    lines = [" ".join(line.split()) for line in simulate(*words).stdout.splitlines()]
    assert "MEAN WAIT RECORDED SIMULATED CHANGED CHANGE" in lines
    assert "root.b 16 min 15 min 0 s -100%" in lines


def test_another_queue_file_is_compared_with_the_servers(simulate, tmp_path):
    capped = QUEUES.replace("name: a,", f"name: a, resources: {{max: {{{GPU}: 8}}}},")
    (tmp_path / "capped.yaml").write_text(capped)
    result = simulate(*PERIOD, f"--queues={tmp_path / 'capped.yaml'}", "-o", "json")
    answer = json.loads(result.stdout)
    assert answer["simulated"]["never_started"] == []
    assert [each["name"] for each in answer["changed"]["never_started"]] == ["ml/gang-0"]


def test_a_team_replays_only_its_own_jobs(simulate):
    result = simulate(*PERIOD, "-o", "json", views="root.b")
    assert waits(json.loads(result.stdout)["simulated"]) == {"root.b": 0}
    assert "root.a" not in result.output
    assert "You may see only some queues" in result.stderr


def test_pods_that_an_earlier_release_stored_take_room_but_are_not_counted(simulate):
    models.UsageInterval.objects.filter(queue="root.a").update(submitted=None)
    result = simulate(*PERIOD, "-o", "json")
    assert waits(json.loads(result.stdout)["simulated"]) == {"root.b": 900}
    assert "does not say when 2 of the pods were submitted" in result.stderr


def test_a_cordoned_node_is_pointed_out(simulate):
    models.Node.objects.filter(name="h2").update(cordoned=True)
    result = simulate(*PERIOD)
    assert "cordoned now, so they take no job: h2." in result.stderr
    assert "Never started: ml/gang-0" in result.stdout


def test_a_period_with_no_job_is_refused(simulate):
    assert "There is nothing to replay" in simulate("--since=7d", status=5).stderr
    assert "before --until" in simulate("--since=1d", "--until=2d", status=2).stderr
