"""Manifests of resource.k8s.io, and what a cluster's claims hold."""

from tests.support.kubernetes.driver import pod

API = "resource.k8s.io/v1"
DRIVER = "gpu.example.com"
WRITE_CLAIM = r"PATCH .*/resourceclaims/[\w-]+\?"
WRITE_CLAIM_STATUS = r"PATCH .*/resourceclaims/[\w-]+/status"
WATCH_CLAIMS = r"/resourceclaims\?watch"


def resource(kind, name, **spec):
    return {"apiVersion": API, "kind": kind, "metadata": {"name": name}, "spec": spec}


def cel(*expressions):
    return [{"cel": {"expression": each}} for each in expressions]


def device_class(name="gpu", **spec):
    return resource("DeviceClass", name, selectors=cel(f"device.driver == '{DRIVER}'"), **spec)


def node_slice(node, count, **device):
    """The one slice of a node's pool, with the devices d0, d1 and so on."""
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    devices = [{"name": f"d{index}", **device} for index in range(count)]
    return resource("ResourceSlice", node, driver=DRIVER, nodeName=node, pool=pool, devices=devices)


def claim(name, *, config=(), **exactly):
    request = {"name": "gpu", "exactly": {"deviceClassName": "gpu", **exactly}}
    return resource("ResourceClaim", name, devices={"requests": [request], "config": config})


def claim_template(name):
    return resource("ResourceClaimTemplate", name, spec=claim(name)["spec"])


def uses(*claims):
    """The field of a pod's spec that names these claims."""
    return {"resourceClaims": [{"name": name, "resourceClaimName": name} for name in claims]}


def gpu_pod(name, containers, init_containers=(), resource="example.com/gpu"):
    """A pod whose containers each ask for a number of an extended resource."""

    def listed(counts, prefix):
        return [
            {"name": f"{prefix}{i}", "image": "pause", "resources": {"limits": {resource: count}}}
            for i, count in enumerate(counts)
        ]

    return pod(
        name, containers=listed(containers, "c"), initContainers=listed(init_containers, "i")
    )


def held(kube, name):
    """A claim's devices as `pool/device`, and the names of its consumers."""
    status = kube.get("ResourceClaim", name)["status"]
    results = status.get("allocation", {}).get("devices", {}).get("results", ())
    return (
        sorted(f"{each['pool']}/{each['device']}" for each in results),
        [each["name"] for each in status.get("reservedFor", ())],
    )
