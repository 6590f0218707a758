"""Builders of plain manifests, which a real API server accepts too.

Keywords that a builder does not name go into the `spec` as they are, such as `nodeName="n1"`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from scheduler.cluster import names
from scheduler.core.api.objects.selectors import Labels

Manifest = dict[str, Any]

LIFETIME = "simulator.berthline/lifetime"  # Seconds for which a simulated pod runs.


def pod(
    name: str,
    cpu: str = "1",
    memory: str = "64Mi",
    *,
    namespace: str = "default",
    queue: str = "",
    app: str = "",
    user: str = "",
    groups: Sequence[str] = (),
    extra: Mapping[str, str] | None = None,
    labels: Labels | None = None,
    annotations: Labels | None = None,
    lifetime: float | None = None,
    **spec: object,
) -> Manifest:
    own_labels = {names.QUEUE: queue, names.APP_ID: app}
    own_annotations = {
        names.USER_INFO: json.dumps({"user": user, "groups": groups}) if user else "",
        LIFETIME: "" if lifetime is None else str(lifetime),
    }
    # The API server wants a limit equal to the request for each extended resource.
    limits = dict(extra or {})
    resources = {"requests": _given({"cpu": cpu, "memory": memory}) | limits, "limits": limits}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": namespace,
            "labels": {**_given(own_labels), **(labels or {})},
            "annotations": {**_given(own_annotations), **(annotations or {})},
        },
        "spec": {
            "schedulerName": "berthline",
            "containers": [{"name": "main", "image": "pause", "resources": resources}],
            **spec,
        },
    }


def pod_from(template: Manifest, name: str, labels: Labels, **metadata: object) -> Manifest:
    """A pod as a controller makes it from a template, with more labels and metadata."""
    given = template["metadata"]
    own = {"name": name, "labels": {**given.get("labels", {}), **labels}, **metadata}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": given | own, "spec": template["spec"]}


def owner_reference(owner: Manifest) -> Manifest:
    """The reference by which an object names its controller."""
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True} | identity


def job(
    template: Manifest, parallelism: int = 1, completions: int | None = None, **spec: object
) -> Manifest:
    """A Job of pods like `template`, from which it takes its name and namespace."""
    metadata = dict(template["metadata"])
    own = {key: metadata.pop(key) for key in ("name", "namespace")}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": own,
        "spec": {
            "parallelism": parallelism,
            "completions": parallelism if completions is None else completions,
            "template": {
                "metadata": metadata,
                "spec": template["spec"] | {"restartPolicy": "Never"},
            },
            **spec,
        },
    }


def pod_group(
    name: str,
    min_member: int,
    namespace: str = "default",
    api_version: str = "scheduling.x-k8s.io/v1alpha1",
    **spec: object,
) -> Manifest:
    """A PodGroup of scheduler-plugins or, with its API version, of Volcano."""
    return {
        "apiVersion": api_version,
        "kind": "PodGroup",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"minMember": min_member, **spec},
    }


def node(
    name: str,
    cpu: str = "4",
    memory: str = "16Gi",
    *,
    extra: Mapping[str, str] | None = None,
    labels: Labels | None = None,
    **spec: object,
) -> Manifest:
    room = {"cpu": cpu, "memory": memory, "pods": "110", **(extra or {})}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {names.HOSTNAME: name, **(labels or {})}},
        "spec": spec,
        "status": {"capacity": room, "allocatable": room},
    }


def namespace(name: str, annotations: Labels | None = None) -> Manifest:
    metadata = {"name": name, "annotations": dict(annotations or {})}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def priority_class(name: str, value: int) -> Manifest:
    return {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": name},
        "value": value,
    }


def budget(name: str, labels: Labels, min_available: int, namespace: str = "default") -> Manifest:
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"minAvailable": min_available, "selector": {"matchLabels": dict(labels)}},
    }


def storage_class(name: str, provisioner: str = "disks.example.com") -> Manifest:
    return {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": name},
        "provisioner": provisioner,
        "volumeBindingMode": "WaitForFirstConsumer",
    }


def claim(name: str, storage_class: str, size: str = "1Gi", namespace: str = "default") -> Manifest:
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "storageClassName": storage_class,
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": size}},
        },
    }


def volume(name: str, storage_class: str, node: str, size: str = "1Gi", **spec: object) -> Manifest:
    """A volume that only this node can reach."""
    on_node = {"key": names.HOSTNAME, "operator": "In", "values": [node]}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name},
        "spec": {
            "storageClassName": storage_class,
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": size},
            "local": {"path": f"/mnt/{name}"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
            **spec,
        },
    }


def _given(values: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if value}
