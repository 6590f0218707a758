"""Decodes the hand-written manifest of a pod or a Job, for a dry run.

Such a manifest lacks what the API server and the Job controller would fill in.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from scheduler.cluster import names
from scheduler.cluster.decode.pod import pod
from scheduler.cluster.decode.problems import UnreadableError
from scheduler.cluster.decode.workloads import job
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import Job

MAX_SAMPLE_PODS = 1000
_UID = "sample"
_JOB_API = "batch/v1"

_Object = dict[str, Any]


def sample_objects(text: str) -> Iterator[Pod | Job]:
    """Yield a pod, or a Job and then the pods that it would run at first.

    Raises `ValueError` for JSON that is neither.
    """
    manifest = msgspec.json.decode(text, type=_Object)
    kind = manifest.get("kind", "Pod")
    if kind == "Pod":
        yield sample_pod(text)
    elif kind == "Job" and manifest.get("apiVersion", _JOB_API) == _JOB_API:
        yield from _job_and_pods(manifest)
    else:
        raise UnreadableError(f"its kind must be Pod, or Job with the apiVersion {_JOB_API}")


def sample_pod(text: str) -> Pod:
    """Raises `msgspec.DecodeError` for JSON that is not shaped like a pod."""
    manifest = msgspec.json.decode(text, type=_Object)
    return _pod({**_part(manifest, "metadata"), **_identity(manifest)}, _part(manifest, "spec"))


def _job_and_pods(manifest: _Object) -> Iterator[Pod | Job]:
    spec = {name: value for name, value in _part(manifest, "spec").items() if value is not None}
    sample = job(msgspec.json.encode({"metadata": _identity(manifest), "spec": spec}))
    template = _part(spec, "template")
    if not _part(template, "spec"):
        raise UnreadableError("a Job needs spec.template.spec")
    if not 1 <= sample.size <= MAX_SAMPLE_PODS:
        raise UnreadableError(
            f"its parallelism and completions would run {sample.size:,} pods at once,"
            f" and a sample must run from 1 to {MAX_SAMPLE_PODS:,}"
        )
    yield sample

    given = _part(template, "metadata")
    owner = {"apiVersion": _JOB_API, "kind": "Job", "name": sample.name, "uid": sample.uid}
    for index in range(sample.size):
        metadata = {
            "name": f"{sample.name}-{index}",
            "namespace": sample.namespace,
            "uid": f"{sample.uid}-{index}",
            "labels": _part(given, "labels") | _controller_labels(sample, spec, index),
            "annotations": _part(given, "annotations"),
            "ownerReferences": [{**owner, "controller": True}],
        }
        yield _pod(metadata, _part(template, "spec"))


def _controller_labels(sample: Job, spec: _Object, index: int) -> dict[str, str]:
    """The labels that Kubernetes gives a Job's pods. Their affinities often select by these."""
    short = {"job-name": sample.name, "controller-uid": sample.uid}
    labels = short | {f"batch.kubernetes.io/{key}": value for key, value in short.items()}
    if spec.get("completionMode") == "Indexed":
        labels[names.JOB_COMPLETION_INDEX] = str(index)
    return labels


def _identity(manifest: _Object) -> _Object:
    given = _part(manifest, "metadata")
    return {
        "name": given.get("name") or given.get("generateName") or "sample",
        "namespace": given.get("namespace") or "default",
        "uid": _UID,
        "deletionTimestamp": None,
    }


def _pod(metadata: _Object, spec: _Object) -> Pod:
    containers = {
        kind: [_defaulted(each) for each in msgspec.convert(spec.get(kind) or [], list[_Object])]
        for kind in ("containers", "initContainers")
    }
    unbound = {**spec, **containers, "nodeName": ""}
    return pod(msgspec.json.encode({"metadata": metadata, "spec": unbound}))


def _defaulted(container: _Object) -> _Object:
    resources = _part(container, "resources")
    requests = _part(resources, "limits") | _part(resources, "requests")
    as_text = {resource: str(quantity) for resource, quantity in requests.items()}
    return {**container, "resources": {"requests": as_text}}


def _part(whole: _Object, name: str) -> _Object:
    return msgspec.convert(whole.get(name) or {}, _Object)
