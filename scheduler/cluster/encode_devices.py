"""Writes the parts of a resource claim that the scheduler decides."""

from collections.abc import Iterable

from msgspec import Raw

from scheduler.cluster import names
from scheduler.cluster.encode import Fields, node_selector, owner_reference
from scheduler.core.api.objects.devices import (
    CLAIM_FINALIZER,
    AllocatedDevice,
    Allocation,
    Consumer,
    DeviceConfig,
    ResourceClaim,
)
from scheduler.core.api.objects.pod import Pod


def allocation(chosen: Allocation) -> Fields:
    devices = {"results": [*map(_result, chosen.devices)], "config": [*map(_config, chosen.config)]}
    if chosen.node_selector is None:
        return {"devices": devices}
    return {"devices": devices, "nodeSelector": node_selector(chosen.node_selector)}


def reserved_for(consumers: Iterable[Consumer]) -> list[Fields]:
    return [
        {"apiGroup": each.api_group, "resource": each.resource, "name": each.name, "uid": each.uid}
        for each in consumers
    ]


def extended_claim(claim: ResourceClaim, pod: Pod) -> Fields:
    """Return the manifest of the claim for a pod's extended resources."""
    requests = [
        {"name": each.name, "exactly": {"deviceClassName": each.device_class, "count": each.count}}
        for request in claim.spec.requests
        for each in request.alternatives
    ]
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaim",
        "metadata": {
            "name": claim.name,
            "namespace": claim.namespace,
            "annotations": {names.EXTENDED_RESOURCE_CLAIM: "true"},
            "finalizers": [CLAIM_FINALIZER],
            "ownerReferences": [{**owner_reference(pod), "controller": True}],
        },
        "spec": {"devices": {"requests": requests}},
    }


def extended_claim_status(claim: ResourceClaim, pod: Pod) -> Fields:
    """Return the pod's `extendedResourceClaimStatus`, which tells the kubelet who gets what."""
    served = {request.name for request in claim.spec.requests}
    mappings = [
        {"containerName": container, "resourceName": each.resource, "requestName": each.name}
        for each in pod.extended_requests
        if each.name in served
        for container in each.containers
    ]
    return {"resourceClaimName": claim.name, "requestMappings": mappings}


def _result(device: AllocatedDevice) -> Fields:
    fields: Fields = {
        "request": device.request,
        "driver": device.driver,
        "pool": device.pool,
        "device": device.device,
    }
    if device.admin_access:
        fields["adminAccess"] = True
    if device.tolerations:
        fields["tolerations"] = [
            {"key": each.key, "operator": each.operator, "value": each.value, "effect": each.effect}
            | ({} if each.seconds is None else {"tolerationSeconds": each.seconds})
            for each in device.tolerations
        ]
    return fields


def _config(config: DeviceConfig) -> Fields:
    opaque = {"driver": config.driver, "parameters": Raw(config.parameters)}
    return {"source": config.source, "requests": list(config.requests), "opaque": opaque}
