import json

import pytest

from scheduler.admin.forms.sample import SampleForm
from scheduler.cluster import names
from scheduler.cluster.decode.sample import MAX_SAMPLE_PODS, sample_objects
from scheduler.core.api.objects.workloads import GangKind, GangSource, Job, Workload

TEMPLATE = {
    "metadata": {"labels": {"queue": "root.ml"}, "annotations": {names.GANG_SIZE: "all"}},
    "spec": {"containers": [{"name": "main", "resources": {"limits": {"cpu": 2}}}]},
}


def job(**spec):
    metadata = {"name": "train", "namespace": "ml"}
    return {"kind": "Job", "metadata": metadata, "spec": {"template": TEMPLATE, **spec}}


def objects(manifest):
    return list(sample_objects(json.dumps(manifest)))


def test_a_job_comes_with_the_pods_that_its_controller_would_make():
    manifest = job(parallelism=2, completions=5, completionMode="Indexed")
    sample, *pods = objects(manifest | {"status": {"succeeded": 5}})

    assert sample == Job("ml", "train", "sample", size=2)
    assert [pod.full_name for pod in pods] == ["ml/train-0", "ml/train-1"]
    assert len({pod.uid for pod in pods}) == 2
    for index, pod in enumerate(pods):
        assert (pod.submission.queue, pod.requests["cpu"]) == ("root.ml", 2000)
        assert (pod.workload, pod.controller.uid) == (Workload("Job", "train"), sample.uid)
        assert pod.gang_source == GangSource(GangKind.JOB, "train")
        assert pod.labels["job-name"] == pod.labels["batch.kubernetes.io/job-name"] == "train"
        assert pod.labels["batch.kubernetes.io/job-completion-index"] == str(index)


@pytest.mark.parametrize(
    ("spec", "count"),
    [
        ({}, 1),
        ({"parallelism": None, "completions": 9}, 1),
        ({"parallelism": 3, "suspend": True}, 3),
        ({"parallelism": 5000, "completions": 2}, 2),
        ({"parallelism": MAX_SAMPLE_PODS}, MAX_SAMPLE_PODS),
    ],
)
def test_how_many_pods_a_job_makes(spec, count):
    assert len(objects(job(**spec))) == 1 + count


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (job(parallelism=MAX_SAMPLE_PODS + 1), "would run 1,001 pods at once"),
        (job(parallelism=0), "would run 0 pods"),
        (job(parallelism="4"), "$.spec.parallelism"),
        (job(template=None), "needs spec.template.spec"),
        (job(template={"spec": {"containers": 7}}), "Expected `array`"),
        (job() | {"apiVersion": "batch.volcano.sh/v1alpha1"}, "the apiVersion batch/v1"),
        (job() | {"kind": "CronJob"}, "its kind must be Pod, or Job"),
    ],
)
def test_the_form_says_why_a_job_cannot_be_the_sample(manifest, cause):
    (error,) = SampleForm({"sample": json.dumps(manifest)}).errors["sample"]

    assert cause in error
