"""Builds placeholder pods.

A gang's placeholder holds resources for a member that does not exist yet. A demand placeholder is
never bound: it shows autoscalers the needs of a gated pod, which they would ignore.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from scheduler.cluster import encode, names
from scheduler.cluster.decode.pod import pod as decode_pod
from scheduler.cluster.decode.submission import APPLICATION_SOURCES, QUEUE_SOURCES
from scheduler.core.api.decisions import CreateDemandPlaceholder, CreatePlaceholder
from scheduler.core.api.label_syntax import LABEL_VALUE
from scheduler.core.api.objects.constraints import HostPort
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from scheduler.core.api.quantity import to_text
from scheduler.core.api.resources import PODS, Resources

# A group's own labels and annotations must not move its placeholders out of their application.
_RESERVED = {key for _, key in (*QUEUE_SOURCES, *APPLICATION_SOURCES)} | {
    names.ADMISSION,
    names.GANG_SIZE,
    names.GANG_PARAMETERS,
}
_NOBODY = 65535


def manifest(decision: CreatePlaceholder, image: str) -> dict[str, Any]:
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": _metadata(decision),
        "spec": _spec(decision, image),
    }


def demand_manifest(decision: CreateDemandPlaceholder, image: str) -> dict[str, Any]:
    owner, constraints = decision.owner, decision.owner.constraints
    # It needs the labels that its own rules select, so that an autoscaler spreads or groups the
    # placeholders as it would their owners. Other labels would only get it selected by mistake.
    selected = encode.selected_label_keys(constraints)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": decision.name,
            "namespace": owner.namespace,
            "labels": {key: value for key, value in owner.labels.items() if key in selected},
            "annotations": {names.DEMAND_OF: owner.uid},
            # A pod that has a controller cannot be adopted by a ReplicaSet that selects it.
            "ownerReferences": [{**encode.owner_reference(owner), "controller": True}],
        },
        "spec": {
            **encode.placement(constraints),
            **_pause_spec(owner, owner.requests, image, constraints.host_ports),
            "schedulerName": decision.scheduler_name,
        },
    }


def _metadata(decision: CreatePlaceholder) -> dict[str, object]:
    owner, template = decision.owner, decision.group.template
    user = {"user": owner.submission.user, "groups": owner.submission.groups}
    labels = _unreserved(template.get("labels", {}))
    topology = {
        names.TOPOLOGY_REQUIRED: owner.topology.required,
        names.TOPOLOGY_PREFERRED: owner.topology.preferred,
    }
    annotations = {
        **{key: label for key, label in topology.items() if label},
        **_unreserved(template.get("annotations", {})),
        **decision.gang.annotations,
        names.PLACEHOLDER: "true",
        names.TASK_GROUP_NAME: decision.group.name,
        names.USER_INFO: msgspec.json.encode(user).decode(),
    }
    if owner.allows_preemption is not None:
        annotations[names.ALLOW_PREEMPTION] = str(owner.allows_preemption).lower()
    identity = {names.YUNIKORN_APP_ID: decision.application, names.YUNIKORN_QUEUE: decision.queue}
    for key, value in identity.items():
        (labels if LABEL_VALUE.fullmatch(value) else annotations)[key] = value
    return {
        "name": decision.name,
        "namespace": owner.namespace,
        "labels": labels,
        "annotations": annotations,
        "ownerReferences": [
            {**encode.owner_reference(owner), "controller": False, "blockOwnerDeletion": True}
        ],
    }


def _spec(decision: CreatePlaceholder, image: str) -> dict[str, object]:
    owner, group = decision.owner, decision.group
    placement = {k: v for k, v in group.template.items() if k not in ("labels", "annotations")}
    return {
        **placement,
        **_pause_spec(owner, group.requests, image),
        "schedulerName": owner.scheduler_name,
        "schedulingGates": [{"name": QUOTA_GATE}] if decision.gated else [],
    }


def _pause_spec(
    owner: Pod, requests: Resources, image: str, host_ports: tuple[HostPort, ...] = ()
) -> dict[str, object]:
    """Return the spec of a pod that does nothing, with the owner's priority.

    Unless it has host ports, it meets the restricted Pod Security Standard.
    """
    size = {name: to_text(name, amount) for name, amount in requests.items() if name != PODS}
    spec: dict[str, object] = {
        "priority": owner.priority,
        "priorityClassName": owner.priority_class,
        "imagePullSecrets": [{"name": name} for name in owner.pull_secrets],
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 0,
        "automountServiceAccountToken": False,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _NOBODY,
            "runAsGroup": _NOBODY,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [
            {
                "name": "pause",
                "image": image,
                "ports": [encode.container_port(port) for port in host_ports],
                "resources": {"requests": size, "limits": size},
                "securityContext": {
                    "allowPrivilegeEscalation": False,
                    "readOnlyRootFilesystem": True,
                    "capabilities": {"drop": ["ALL"]},
                },
            }
        ],
    }
    if not owner.may_preempt:
        spec["preemptionPolicy"] = "Never"
    return spec


def _unreserved(given: object) -> dict[str, str]:
    pairs: Mapping[str, str] = msgspec.convert(given, dict[str, str])
    return {key: value for key, value in pairs.items() if key not in _RESERVED}


def as_created(decision: CreatePlaceholder | CreateDemandPlaceholder) -> Pod:
    """Return the placeholder as a watch would show it, for a dry run that creates nothing."""
    if isinstance(decision, CreatePlaceholder):
        created = manifest(decision, image="")
    else:
        created = demand_manifest(decision, image="")
    created["metadata"]["uid"] = decision.name
    return decode_pod(msgspec.json.encode(created))
