"""What a pod says about what made it, and the Jobs and succeeded pods that go with that."""

import json

import pytest

from scheduler.cluster import names
from scheduler.cluster.decode import admission_annotation
from scheduler.cluster.decode.succeeded import succeeded_member
from scheduler.cluster.decode.workloads import job
from scheduler.cluster.simulator import manifests
from scheduler.core.api.objects.pod import Admission
from scheduler.core.api.objects.workloads import DriverKey, Framework, SucceededMember
from tests.support.decoding import owner, read_pod

JOB_SET = {"jobset.sigs.k8s.io/jobset-name": "llm", "jobset.sigs.k8s.io/jobset-uid": "set-uid"}
LWS = {
    "leaderworkerset.sigs.k8s.io/name": "vllm",
    "leaderworkerset.sigs.k8s.io/group-key": "key",
}
SPARK_APP = {"sparkoperator.k8s.io/app-name": "pi"}
EXECUTOR = {"spark-app-selector": "spark-1", "spark-role": "executor"}
SPARK, RAY = DriverKey(Framework.SPARK, "spark-1"), DriverKey(Framework.RAY, "tune")
STARTED = admission_annotation(Admission("root.a", "train", "ana", gang_started=True))


def owned(labels, *owners, **fields):
    return read_pod(labels=labels, metadata={"ownerReferences": owners}, **fields)


@pytest.mark.parametrize(
    ("controller", "labels", "workload", "run"),
    [
        ("Job/train", {}, "Job/train", "train-uid"),
        ("Job/llm-node-0", JOB_SET, "JobSet/llm", "set-uid"),
        ("Job/llm-node-0", {"jobset.sigs.k8s.io/jobset-name": "llm"}, "JobSet/llm", "llm"),
        ("ReplicaSet/web-5d", {"pod-template-hash": "5d"}, "Deployment/web", "web-5d-uid"),
        ("ReplicaSet/web-5d", {"rollouts-pod-template-hash": "5d"}, "Rollout/web", "web-5d-uid"),
        ("ReplicaSet/web-5d", {"pod-template-hash": "77"}, "ReplicaSet/web-5d", "web-5d-uid"),
        ("ReplicaSet/web", {}, "ReplicaSet/web", "web-uid"),
        ("StatefulSet/db", {}, "StatefulSet/db", "db-uid"),
        ("StatefulSet/vllm", LWS, "LeaderWorkerSet/vllm", "key"),
        ("StatefulSet/vllm-0", LWS, "LeaderWorkerSet/vllm", "key"),
        ("RayCluster/tune", {"ray.io/cluster": "tune"}, "RayCluster/tune", "tune-uid"),
        ("Pod/driver", SPARK_APP, "SparkApplication/pi", "driver-uid"),
        (
            "Pod/driver",
            SPARK_APP | {"sparkoperator.k8s.io/scheduled-app-name": "nightly"},
            "ScheduledSparkApplication/nightly",
            "driver-uid",
        ),
        ("Pod/driver", EXECUTOR, "Pod/driver", "driver-uid"),
    ],
)
def test_the_workload_is_the_top_controller_that_the_pod_shows(controller, labels, workload, run):
    pod = owned(labels, owner(controller))

    assert (str(pod.workload), pod.run) == (workload, run)
    assert str(pod.controller.as_workload) == controller


@pytest.mark.parametrize(
    "owners",
    [[], [owner("Job/train", controller=False)], [owner("Job/a\0b")], [owner("Job/" + "a" * 254)]],
    ids=["none", "not-a-controller", "unprintable", "too-long"],
)
def test_a_pod_with_no_usable_controller_has_no_workload(owners):
    pod = owned({}, *owners)

    assert (pod.controller, pod.workload, pod.run, pod.problem) == (None, None, "", "")


@pytest.mark.parametrize(
    ("labels", "owners", "drives", "driven_by"),
    [
        (EXECUTOR | {"spark-role": "driver"}, [], SPARK, None),
        (EXECUTOR, [owner("Pod/driver")], None, SPARK),
        ({"spark-role": "driver"}, [], None, None),
        ({"ray.io/cluster": "tune", "ray.io/node-type": "head"}, [], RAY, None),
        ({"ray.io/cluster": "tune", "ray.io/node-type": "worker"}, [], None, RAY),
        ({"ray.io/cluster": "tune", "ray.io/node-type": "redis-cleanup"}, [], None, None),
        ({}, [owner("Pod/a", controller=False)], None, DriverKey(Framework.OWNER, "a-uid")),
        (
            {},
            [owner("Pod/a", controller=False), owner("Pod/b")],
            None,
            DriverKey(Framework.OWNER, "b-uid"),
        ),
        ({}, [owner("Job/train")], None, None),
    ],
)
def test_drivers_and_the_pods_that_work_for_them(labels, owners, drives, driven_by):
    pod = owned(labels, *owners)

    assert (pod.drives, pod.driven_by) == (drives, driven_by)


@pytest.mark.parametrize("mark", [{names.PLACEHOLDER: "true"}, {names.DEMAND_OF: "driver-uid"}])
@pytest.mark.parametrize("labels", [{}, EXECUTOR, EXECUTOR | {"spark-role": "driver"}])
def test_a_placeholder_is_no_driver_and_works_for_none(mark, labels):
    pod = owned(labels, owner("Pod/driver", controller=False), annotations=mark)

    assert (pod.drives, pod.driven_by) == (None, None)


def test_only_a_pod_that_has_not_started_is_a_demand_placeholder():
    marked = {names.DEMAND_OF: "uid-7"}
    waiting = read_pod(annotations=marked, labels={names.SCHEDULER_PLUGINS_GROUP: "ring"})

    assert (waiting.demand_of, waiting.gang_source) == ("uid-7", None)
    assert read_pod(annotations=marked, nodeName="n1").demand_of == ""
    assert read_pod(annotations=marked | {names.ADMISSION: STARTED}).demand_of == ""
    assert read_pod(annotations=marked | {names.PLACEHOLDER: "true"}).demand_of == ""


def test_the_nominated_node():
    assert read_pod(status={"nominatedNodeName": "n1"}).nominated_node == "n1"


def read_job(spec, status):
    metadata = {"name": "j", "uid": "u", "ownerReferences": [owner("CronJob/nightly")]}
    return job(json.dumps({"metadata": metadata, "spec": spec, "status": status}).encode())


@pytest.mark.parametrize(
    ("spec", "size"),
    [
        ({}, 1),
        ({"parallelism": 4}, 4),
        ({"parallelism": 4, "completions": 5}, 4),
        ({"parallelism": 4, "completions": 3}, 3),
        ({"parallelism": 4, "completions": 0}, 0),
    ],
)
def test_a_jobs_size(spec, size):
    assert read_job(spec, {}).size == size


def test_a_job_counts_the_successes_that_its_controller_has_only_listed():
    uncounted = {"succeeded": ["a", "b"], "failed": ["c"]}
    found = read_job({}, {"succeeded": 3, "uncountedTerminatedPods": uncounted})

    assert (found.succeeded, found.controller.name) == (5, "nightly")


def test_a_job_counts_the_indexes_that_have_failed_for_good():
    assert read_job({}, {"succeeded": 2, "failedIndexes": "1,3-5"}).ended == 6


def read_succeeded(annotations, ends=(), phase="Succeeded"):
    manifest = manifests.pod("p", annotations=annotations, labels=JOB_SET)
    manifest["metadata"]["uid"] = "uid-1"
    bound = {"type": "PodScheduled", "status": "True", "lastTransitionTime": "1970-01-01T00:00:10Z"}
    states = [{"terminated": {"finishedAt": f"1970-01-01T00:00:{end}Z"}} for end in ends]
    containers = [{"state": state} for state in states]
    manifest["status"] = {"phase": phase, "conditions": [bound], "containerStatuses": containers}
    return succeeded_member(json.dumps(manifest).encode())


@pytest.mark.parametrize(("ends", "ended"), [((50, 20), 50), ((10,), 11), ((), 11)])
def test_a_succeeded_member(ends, ended):
    annotations = {names.ADMISSION: STARTED, names.VOLCANO_GROUP: "pg", names.VOLCANO_ROLE: "ps"}

    assert read_succeeded(annotations, ends) == SucceededMember(
        "uid-1", "default", "train", gang_name="pg", task_group="ps", run="set-uid", ended=ended
    )


@pytest.mark.parametrize(
    ("annotations", "phase"),
    [
        ({names.GANG_SIZE: "2"}, "Succeeded"),
        ({names.ADMISSION: admission_annotation(Admission("root.a", "a", "ana"))}, "Succeeded"),
        ({names.ADMISSION: "{"}, "Succeeded"),
        ({names.ADMISSION: STARTED, names.PLACEHOLDER: "true"}, "Succeeded"),
        ({names.ADMISSION: STARTED}, "Failed"),
    ],
)
def test_other_finished_pods_are_of_no_interest(annotations, phase):
    assert read_succeeded(annotations, phase=phase) is None


def test_a_jobs_deadline_counts_from_its_start_unless_it_is_suspended():
    spec, started = {"activeDeadlineSeconds": 600}, {"startTime": "1970-01-01T01:00:00Z"}
    assert read_job(spec, started).deadline == 4200
    assert read_job(spec | {"suspend": True}, started).deadline == 0
    assert read_job(spec, {}).deadline == read_job({}, started).deadline == 0
