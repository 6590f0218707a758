"""Builders of the manifests of Dynamic Resource Allocation."""

from scheduler.cluster.simulator.manifests import Manifest

TEMPLATE_KIND = "ResourceClaimTemplate"


def device_class(driver: str, **spec: object) -> Manifest:
    """The class of all of a driver's devices, which is named after the driver."""
    selectors = [{"cel": {"expression": f"device.driver == '{driver}'"}}]
    return _resource("DeviceClass", {"name": driver}, {"selectors": selectors, **spec})


def resource_slice(driver: str, node: str, count: int, **device: object) -> Manifest:
    """The one slice of a node's pool, with the devices gpu-0, gpu-1 and so on."""
    spec = {
        "driver": driver,
        "nodeName": node,
        "pool": {"name": node, "generation": 1, "resourceSliceCount": 1},
        "devices": [{"name": f"gpu-{index}", **device} for index in range(count)],
    }
    return _resource("ResourceSlice", {"name": f"{node}-{driver}"}, spec)


def resource_claim(
    name: str, device_class: str, count: int = 1, namespace: str = "default"
) -> Manifest:
    request = {"name": "gpu", "exactly": {"deviceClassName": device_class, "count": count}}
    metadata = {"name": name, "namespace": namespace}
    return _resource("ResourceClaim", metadata, {"devices": {"requests": [request]}})


def claim_template(
    name: str, device_class: str, count: int = 1, namespace: str = "default"
) -> Manifest:
    claim = resource_claim(name, device_class, count, namespace)
    return _resource(TEMPLATE_KIND, claim["metadata"], {"spec": claim["spec"]})


def using(*claims: Manifest) -> Manifest:
    """The field of a pod's spec that names these claims and templates."""
    fields = {"ResourceClaim": "resourceClaimName", TEMPLATE_KIND: "resourceClaimTemplateName"}
    return {
        "resourceClaims": [
            {"name": f"gpu{index}", fields[claim["kind"]]: claim["metadata"]["name"]}
            for index, claim in enumerate(claims)
        ]
    }


def _resource(kind: str, metadata: Manifest, spec: Manifest) -> Manifest:
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
