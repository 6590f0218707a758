"""`berthline simulate` with files."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from berthline.cli import main
from berthline.cli.simulate import trace_file
from berthline.cli.simulate.node_file import read_nodes
from berthline.cli.simulate.trace_file import read_trace

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulate"
GPU = "nvidia.com/gpu"
HEADER = f"name,submit,duration,queue,{GPU}\n"
TRACE = f"{HEADER}a,0,100,root.research,8\nb,0,100,root.research,8\nc,10,50,root.product,8\n"
QUEUES = (EXAMPLE / "queues.yaml").read_text()
NODE = {
    "kind": "Node",
    "metadata": {"name": "n1", "labels": {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}},
    "spec": {"taints": [{"key": GPU, "value": "present", "effect": "NoSchedule"}]},
    "status": {"allocatable": {"cpu": "96", "memory": "1Ti", "pods": "110", GPU: "8"}},
}


def listed(*nodes):
    return json.dumps({"kind": "List", "items": nodes})


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def simulate(*words, status=0, **files):
        given = {"trace": TRACE, "nodes": listed(NODE), "queues": QUEUES} | files
        for name, text in given.items():
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        flags = [f"--{name}={name}" for name in given]
        result = CliRunner().invoke(main, ["simulate", *flags, *words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return simulate


def starts():
    return list(csv.reader(Path("starts.csv").read_text().splitlines()))


def test_it_reports_on_standard_output_and_writes_the_starts(simulate):
    trace = f"{HEADER}=1+1,0,100,root.research,8\nb,10,50,root.product,8\nvast,0,1,root.product,9\n"
    result = simulate("-o", "json", "--starts=starts.csv", trace=trace)
    answer = json.loads(result.stdout)
    assert (answer["recorded"], answer["changed"]) == (None, None)
    assert answer["simulated"]["queues"]["root.product"]["wait"]["mean"] == 90
    assert result.stderr.endswith("Simulating: 2 of 3 jobs started\n")
    assert starts() == [
        ["name", "start", "nodes"],
        ["'=1+1", "0", "n1"],
        ["vast", "", ""],
        ["b", "100", "n1"],
    ]
    assert f"Never started: vast: Insufficient {GPU} (1x)" in simulate(trace=trace).stdout


@pytest.mark.parametrize("like", ["h100", "H100", "n1"])
def test_added_nodes_are_compared_with_the_present_ones(simulate, like):
    cordoned = {**NODE, "metadata": {**NODE["metadata"], "name": "added-1"}}
    cordoned["spec"] = {"unschedulable": True}
    words = f"--add-nodes=2:{like}", "--starts=starts.csv"
    lines = simulate(*words, nodes=listed(NODE, cordoned)).stdout.splitlines()
    heading = next(i for i, line in enumerate(lines) if line.startswith("MEAN WAIT"))
    assert lines[heading].split()[2:] == ["SIMULATED", "CHANGED", "CHANGE"]
    assert lines[heading + 1].split()[3:] == ["0", "s", "-100%"]
    assert sorted(row[2] for row in starts()[1:]) == ["added-2", "added-3", "n1"]


def test_a_second_queue_file_is_compared_with_the_first(simulate):
    Path("other").write_text(QUEUES.replace("- name: product", "- name: renamed"))
    answer = json.loads(simulate("--queues=other", "-o", "json").stdout)
    assert answer["simulated"]["never_started"] == []
    assert [each["name"] for each in answer["changed"]["never_started"]] == ["c"]


@pytest.mark.parametrize(
    "exported",
    [
        HEADER + "\n".join(reversed(TRACE.splitlines()[1:])),
        TRACE.replace(HEADER, HEADER.upper()),
        "\n,,,,\n" + TRACE.replace("\n", "\n\n , ,,,\n"),
        "\ufeff" + TRACE.replace("\n", "\r\n"),
        TRACE.replace(",", ";"),
        "sep=;\nJobs, by queue\n\n" + TRACE.replace(",", ";"),
        TRACE.replace("\n", ",Remarks\n"),
        TRACE.replace(",", "\t"),
        TRACE.replace(",", " , ").replace("\n", ",\n"),
        TRACE.replace(",100,", ',"1e2",').replace(",8\n", ",8.0\n"),
    ],
)
def test_a_trace_as_people_export_it_gives_the_same_result(simulate, exported):
    clean = simulate("--starts=starts.csv").stdout, starts()
    assert (simulate("--starts=starts.csv", trace=exported).stdout, starts()) == clean


def test_a_resource_is_spelled_as_on_the_nodes():
    text = b"name,submit,duration,VCORE,HUGEPAGES-2MI,example.com/fpga\na,0.2,1.5,500m,4Mi,1"
    [job] = read_trace(text, ["hugepages-2Mi", "example.com/FPGA"])
    assert (job.submit, job.duration) == (1, 2)
    assert job.pod_sets[0].requests == {"cpu": 500, "hugepages-2Mi": 2**22, "example.com/FPGA": 1}


@pytest.mark.parametrize(
    ("trace", "problem"),
    [
        ("", "it has no header"),
        (f"a,0,1,,1\n{HEADER}b,0,1,,1", "row 1: the header has no column name"),
        (f"{TRACE}Total,10,250,,24", "row 5, column name: 'Total' adds up the other rows"),
        ("name,submit,duration,priorty", "row 1, column 4: 'priorty' is not one of"),
        (HEADER, "it has a header but no jobs"),
        ("name,submit\na,0", "row 1: the header has no column duration"),
        ("name,submit,duration,gpu", "row 1, column 4: 'gpu' is not one of"),
        ("name,submit,duration,cpu,VCore", "row 1, column 5: 'VCore' repeats column 4"),
        (f"{HEADER}\na,0,1,,1\na,0,1,,1", "row 4, column name: 'a' is also the name in row 3"),
        (f"{HEADER}a,,1,,1", "row 2, column submit: it is empty"),
        (f"{HEADER}a,-1,1,,1", "row 2, column submit: '-1' is not a number of seconds"),
        (f"{HEADER}a,1800000000000,1,,1", "row 2, column submit"),
        (f"{HEADER}a,0,nan,,1", "row 2, column duration: 'nan'"),
        (f"{HEADER}a,0,1,,0.5", f"row 2, column {GPU}: 0.5 is not a whole number"),
        (f"{HEADER}a,0,1,5,,1", "row 2, column 6: '1' is under no heading"),
        (f"{HEADER}a,0,1", "row 2, column queue: the row ends before this column"),
        (f'{HEADER}"a,0,1,,1', "row 2 is not valid CSV"),
        ("name;submit;duration\na;0;1,500", "row 2, column duration: '1,500'"),
        ("name;submit;duration\na;0;1.500", "row 2, column duration: '1.500' could be"),
        ("name,submit,duration,pods\na,0,1,10001", "row 2, column pods: '10001' is not a whole"),
        (HEADER.encode() + b"\xe9,0,1,,1", "row 2 is not UTF-8"),
    ],
)
def test_a_bad_trace_names_the_place(simulate, trace, problem):
    assert f"Error: trace: {problem}" in simulate(trace=trace, status=2).stderr


@pytest.mark.parametrize("limit", ["MAX_JOBS", "MAX_PODS"])
def test_a_trace_has_limits(simulate, monkeypatch, limit):
    monkeypatch.setattr(trace_file, limit, 2)
    assert "row 4: a trace may have" in simulate(status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(NODE),
        "\ufeff" + listed(NODE),
        yaml.dump({"kind": "List", "items": [NODE]}),
        f"---\n{yaml.dump(NODE)}---\n",
    ],
)
def test_nodes_are_read_in_each_form(text):
    assert read_nodes(text.encode()) == read_nodes(listed(NODE).encode())


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        ("", "it has no nodes"),
        (listed(), "it has no nodes"),
        (listed(NODE)[:-9], "truncated"),
        ("NAME STATUS\nn1 Ready", "Give what `kubectl get nodes -o json` prints"),
        ("[" * 2000, "line 1: this is not valid YAML"),
        ('{"items": ' + "[" * 100_000, "Give what"),
        (listed(NODE, NODE), "item 2: an earlier node is also named n1"),
        (listed({**NODE, "kind": "Pod"}), "item 1: its kind is 'Pod'"),
        (listed({**NODE, "metadata": {"name": "n 1"}}), "item 1: 'n 1' is not a name"),
        (listed({**NODE, "status": {}}), "node n1 has no status.allocatable.pods"),
        (listed(NODE).replace("1Ti", "1TB"), "item 1: memory: '1TB' is not a quantity"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_of_nodes_names_the_cause(simulate, nodes, problem):
    assert problem in simulate(nodes=nodes, status=2).stderr


@pytest.mark.parametrize(
    ("word", "problem"),
    [
        ("--add-nodes=16", "such as 16:h100"),
        ("--add-nodes=1:a100", "neither a node nor a node's flavor. The flavors are h100"),
        ("--add-nodes=50000:h100", "50,000 nodes at most"),
        ("--queues=missing", "missing: No such file"),
        ("--since=soon", "'soon' is not a time"),
        ("--since=7d", "for history, not for --trace"),
        ("--starts=trace", "it would overwrite an input"),
        ("--starts=missing/starts.csv", "its folder is missing"),
    ],
)
def test_a_bad_flag_is_refused_before_any_replay(simulate, word, problem):
    said = simulate(word, status=2).stderr
    assert problem in said
    assert "Simulating" not in said


@pytest.mark.slow
def test_the_example_runs_without_django():
    script = "import sys; from berthline.cli import main; main(standalone_mode=False)\n"
    script += "assert 'django' not in sys.modules"
    files = "--trace=trace.csv", "--nodes=nodes.yaml", "--queues=queues.yaml"
    command = [sys.executable, "-c", script, "simulate", *files]
    said = subprocess.run(command, cwd=EXAMPLE, check=True, capture_output=True, text=True).stdout
    assert "Never started: 1. Cut short by a run-time limit: 1." in said
