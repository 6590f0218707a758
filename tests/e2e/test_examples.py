"""The examples do what the manual says, under the example queues."""

import itertools
import json
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import node
from tests.support.decoding import owner, read, read_pod
from tests.support.kubernetes import devices

PROJECT = Path(__file__).parents[2]
WORKLOADS = PROJECT / "examples" / "workloads"
PAGE = (PROJECT / "docs/getting-started/workloads.md").read_text()
WITHOUT_OPERATOR = [
    "job.yaml",
    "gang.yaml",
    "task-groups.yaml",
    "deployment.yaml",
    "gate-mode.yaml",
]
GPU_PAGE = (PROJECT / "docs/tasks/gpus.md").read_text()
WITH_GPUS = ["gpu-job.yaml", "gpu-model.yaml", "gpu-rack.yaml", "gpu-claim.yaml"]


def documents(name):
    return list(yaml.safe_load_all((WORKLOADS / name).read_bytes()))


def example(name):
    """The workload, which comes after any objects that it needs."""
    return documents(name)[-1]


def pod_from(template, name):
    return {"kind": "Pod", **template, "metadata": {**template["metadata"], "name": name}}


def ray_pods():
    """Plays the operator."""
    spec = example("ray.yaml")["spec"]
    groups = [spec["headGroupSpec"]]
    groups += [group for group in spec["workerGroupSpecs"] for _ in range(group["replicas"])]
    return [pod_from(group["template"], f"tune-{i}") for i, group in enumerate(groups)]


def job_set_pods():
    """Plays the JobSet and Job controllers."""
    jobs = [each["template"]["spec"] for each in example("jobset.yaml")["spec"]["replicatedJobs"]]
    templates = [job["template"] for job in jobs for _ in range(job["parallelism"])]
    return [pod_from(template, f"pretrain-{i}") for i, template in enumerate(templates)]


def leader_worker_set_pods():
    """Plays the controller and its webhook."""
    spec = example("leader-worker-set.yaml")["spec"]
    size, template = (spec["leaderWorkerTemplate"][key] for key in ("size", "workerTemplate"))
    pods = []
    for group, worker in itertools.product(range(spec["replicas"]), range(size)):
        pod = pod_from(template, f"model-{group}-{worker}")
        labels = {names.LWS_NAME: "model", names.LWS_GROUP_INDEX: str(group)}
        pod["metadata"]["labels"] = template["metadata"]["labels"] | labels
        pod["metadata"]["annotations"] = {names.LWS_SIZE: str(size)}
        pods.append(pod)
    return pods


def test_a_page_links_to_every_example():
    manual = "".join(page.read_text() for page in (PROJECT / "docs").rglob("*.md"))

    assert [path for path in WORKLOADS.iterdir() if f"workloads/{path.name})" not in manual] == []


@pytest.mark.parametrize("name", WITHOUT_OPERATOR + WITH_GPUS)
def test_an_example_asks_for_the_queue_in_its_row(name):
    manifest = example(name)
    made = pod_from(manifest["spec"].get("template", manifest), "p")
    if manifest["kind"] == "Job":
        made["metadata"]["ownerReferences"] = [owner("Job/j")]
    pod = read(made)

    assert f"{name}) | `{pod.submission.queue}` |" in PAGE + GPU_PAGE
    assert (pod.problem, pod.gang_problem, pod.warning) == ("", "", "")


def test_the_job_set_is_one_gang_of_all_its_pods():
    pods = [read(each) for each in job_set_pods()]

    assert {(pod.submission.application, pod.gang.size) for pod in pods} == {
        ("pretrain", len(pods))
    }


def test_each_replica_of_the_model_is_a_gang():
    pods = [read(each) for each in leader_worker_set_pods()]

    assert Counter((pod.gang_name, pod.gang.size) for pod in pods) == {
        ("model-0", 2): 2,
        ("model-1", 2): 2,
    }


def test_the_train_job_uses_a_runtime_that_makes_a_pod_group_for_berthline():
    runtime, train_job = documents("train-job.yaml")
    (job,) = runtime["spec"]["template"]["spec"]["replicatedJobs"]
    pod = read(pod_from(job["template"]["spec"]["template"], "p"))

    assert train_job["spec"]["runtimeRef"] == {"kind": runtime["kind"], **runtime["metadata"]}
    assert list(runtime["spec"]["podGroupPolicy"]) == ["coscheduling"]
    assert (pod.scheduler_name, pod.submission.queue) == ("berthline", "root.research")


def test_the_spark_applications_driver_names_the_scheduler_and_a_queue():
    spec = example("spark-application.yaml")["spec"]

    assert spec["sparkConf"]["spark.kubernetes.scheduler.name"] == "berthline"
    assert read_pod(labels=spec["driver"]["labels"]).submission.queue == "root.analytics"


def test_the_ray_cluster_is_one_gang():
    pods = [read(each) for each in ray_pods()]

    assert [
        (pod.scheduler_name, pod.submission.queue, pod.submission.application, pod.gang.size)
        for pod in pods
    ] == [("berthline", "root.research", "tune", 3)] * 3


def test_the_page_shows_the_spark_settings_and_they_name_a_queue():
    lines = (WORKLOADS / "spark.conf").read_text().splitlines(keepends=True)
    settings = [line for line in lines if not line.startswith("#")]
    prefix = "spark.kubernetes.executor.label."
    labels = dict(line.removeprefix(prefix).split() for line in settings if prefix in line)

    assert f"```properties\n{''.join(settings)}```" in (PROJECT / "docs/tasks/spark.md").read_text()
    assert read_pod(labels=labels).submission.queue == "root.default"


@pytest.mark.slow
def test_they_run_together(product, kube, account, control_plane):
    manifests = [example(name) for name in WITHOUT_OPERATOR]
    by_operators = [*ray_pods(), *job_set_pods(), *leader_worker_set_pods()]
    kube.create_all(node("n1", "32", "64Gi"), *manifests, *by_operators)
    queues = PROJECT / "examples" / "queues" / "teams.yaml"
    expected = {
        ("render", "bound"): 4,
        ("render", "skipped"): 2,
        ("train", "bound"): 4,
        ("report", "bound"): 1,
        ("tg", "bound"): 2,
        ("notebook", "admitted"): 1,
        ("tune", "bound"): 3,
        ("serve", "bound"): 2,
        ("pretrain", "bound"): 3,
        ("model", "bound"): 4,
    }
    controllers = ("job-controller", "deployment-controller", "replicaset-controller")

    def states():
        tasks = product.get("tasks/")["results"]
        return Counter((task["name"].partition("-")[0], task["state"]) for task in tasks)

    with (
        control_plane.controller_manager(*controllers),
        product.scheduling("up", "--kubeconfig", account, "--queues", queues) as up,
    ):
        up.until(lambda: states() == expected)


@pytest.mark.slow
def test_the_gpu_examples_get_the_nodes_that_the_guide_says(product, kube, account, control_plane):
    def gpu_node(name, model, rack, gpus):
        labels = {"nvidia.com/gpu.product": model, "example.com/rack": rack}
        labels["topology.kubernetes.io/zone"] = "a"
        return node(name, "32", "64Gi", extra={"nvidia.com/gpu": str(gpus)}, labels=labels)

    h100 = "NVIDIA-H100-80GB-HBM3"
    kube.create_all(
        gpu_node("h100-alone", h100, "r1", 8),
        gpu_node("h100-a", h100, "r2", 8),
        gpu_node("h100-b", h100, "r2", 8),
        gpu_node("l4", "NVIDIA-L4", "r3", 4),
        gpu_node("l4-claims", "NVIDIA-L4", "r3", 0),
        devices.device_class("gpu.nvidia.com"),
        devices.node_slice("l4-claims", 1),
        *(manifest for name in WITH_GPUS for manifest in documents(name)),
    )
    queues = PROJECT / "examples" / "queues" / "gpus.yaml"
    expected = {
        ("embed", "l4"): 2,
        ("evaluate", "l4"): 1,
        ("finetune", "h100-a"): 1,
        ("finetune", "h100-b"): 1,
        ("probe", "l4-claims"): 1,
    }

    def nodes():
        tasks = product.get("tasks/")["results"]
        return Counter((task["name"].partition("-")[0], task["node"]) for task in tasks)

    def gpus_of_research():
        used = product.get("queues/root.research/")["allocated"]
        return [used.get(f"nvidia.com/gpu{flavor}") for flavor in ("", "@h100", "@l4")]

    with (
        control_plane.controller_manager("job-controller", "resourceclaim-controller"),
        product.scheduling("up", "--kubeconfig", account, "--queues", queues) as up,
    ):
        up.until(lambda: nodes() == expected)
        up.until(lambda: gpus_of_research() == [18, 16, 2])


@pytest.mark.slow
def test_the_pods_get_the_run_time_limits_that_the_guide_says(product, kube, account):
    page = (PROJECT / "docs/tasks/runtime-limits.md").read_text()
    table = re.findall(r"^\| `(\w+)` \| .+ \| (\d+) \| `(\w+)` \|$", page, re.MULTILINE)
    expected = {name: (int(limit), state) for name, limit, state in table}
    (lowering,) = re.findall(r"kubectl patch pod long -p '(.+)'", page)
    kube.create_all(node("n1"), *documents("runtime-limits.yaml"))
    queues = PROJECT / "examples" / "queues" / "runtime-limits.yaml"

    def shown():
        tasks = product.get("tasks/")["results"]
        return {task["name"]: (task["runtime_limit"], task["state"]) for task in tasks}

    with product.scheduling("up", "--kubeconfig", account, "--queues", queues) as up:
        up.until(lambda: shown() == expected != {})
        assert kube.pod("usual")["spec"]["activeDeadlineSeconds"] == 3600
        kube.patch("Pod", "long", json.loads(lowering))
        up.until(lambda: shown()["long"] == (86400, "bound"))
