import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from berthline.cli import main
from tests.support.queue_files import file, queue

PROJECT = Path(__file__).parents[2]
EXAMPLES = sorted((PROJECT / "examples" / "queues").glob("*.yaml"))


def validate(file="-", text=None):
    return CliRunner().invoke(main, ["config", "validate", str(file)], input=text)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_are_valid_without_a_warning(example):
    result = validate(example)
    assert (result.exit_code, result.stderr) == (0, "")


def test_the_file_in_the_manual_is_valid_without_a_warning():
    text = (PROJECT / "docs/reference/queues.md").read_text().split("```yaml\n")[1].split("```")[0]
    result = validate(text=text)
    assert (result.exit_code, result.stderr) == (0, "")


def test_the_files_in_the_gpu_guide_are_valid_without_a_warning():
    blocks = (PROJECT / "docs/tasks/gpus.md").read_text().split("```yaml\n")
    files = [block.split("```")[0] for block in blocks if block.startswith("partitions:")]

    assert [(each.exit_code, each.stderr) for each in (validate(text=f) for f in files)] == [
        (0, "")
    ] * 2


def test_flavors_topology_and_devices_are_printed():
    keys = "flavors: [{name: l4, nodelabels: {m: L4}}], topology: [zone, rack]"
    result = validate(text=file(partition=f"{keys}, devices: [{{class: g, resource: a.io/g}}]"))
    assert result.stdout.splitlines()[3:7] == [
        "flavor l4: m=L4",
        "topology: zone, rack",
        "device class g: charged as a.io/g",
        "node sort: default (pack accelerators, spread other pods)",
    ]


def test_a_valid_file_prints_its_tree_limits_and_warnings():
    limits = "limits: [{users: [ana], maxapplications: 1}]"
    result = validate(text=queue(f"resources: {{max: {{cpu: 1.5, memory: 2Gi}}}}, {limits}"))
    assert result.exit_code == 0
    assert result.stdout.splitlines()[:5] == [
        "root",
        "  | submit: everybody",
        "  root.a",
        "    | max: cpu 1.5 cores, memory 2 GiB",
        "    | limit for users ana: 1 application",
    ]
    assert result.stderr.startswith("warning: line 1, root.a: cpu is read as vcore")


def test_an_invalid_file_prints_its_errors():
    result = validate(text=queue("parnet: true, maxapplications: x"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "error: line 1, root.a: 'parnet' is not a key of a queue. Write parent." in result.stderr
    assert result.stderr.endswith("Not valid: 2 errors.\n")


def test_a_missing_file_is_named(tmp_path):
    result = validate(tmp_path / "queues.yaml")
    assert result.exit_code == 1
    assert "queues.yaml': No such file" in result.stderr


def test_it_runs_where_django_cannot_be_imported():
    script = "import sys; sys.modules['django'] = None; from berthline.cli import main; main()"
    command = [sys.executable, "-c", script, "config", "validate", EXAMPLES[0]]
    assert b"Valid: " in subprocess.run(command, capture_output=True, check=True).stdout
