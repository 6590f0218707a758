"""What a pod is charged: its requests and its claims' devices, and those again by flavor."""

from msgspec.structs import replace

from tests.simulation.features import DEVICE, FLAVORS, GPU, PRODUCT

# The workload labels a pod with the number of devices in its one claim, and if that is shared with
# the claim's name. The pods that share a claim have one queue, user and application.
DEVICES, SHARED_CLAIM = "simulation/devices", "simulation/shared-claim"


def flavor_of(node):
    declared = (name for name, labels in FLAVORS.items() if labels.items() <= node.labels.items())
    return next(declared, node.labels.get(PRODUCT, "").lower())


def claim_keys(pod):
    return [f"{pod.namespace}/{use.name}" for use in pod.constraints.device_claims]


def devices_of(pod):
    return int(pod.labels.get(DEVICES, 0))


def shared_claim_of(pod):
    return pod.labels.get(SHARED_CLAIM, "")


def priced(pod, *flavors, pays_for_devices=True):
    """A copy of the pod whose requests are its cost on each of these flavors."""
    devices = devices_of(pod) * pays_for_devices
    if not devices and not any(flavors):
        return pod
    plain = {**pod.requests, DEVICE: devices} if devices else pod.requests
    flavored = {
        f"{resource}@{flavor}": amount
        for flavor in filter(None, flavors)
        for resource, amount in plain.items()
        if flavor in FLAVORS or resource in (GPU, DEVICE)
    }
    return replace(pod, requests={**plain, **flavored})


def all_priced(pods_and_flavors, claims):
    """Only the `claims` with these keys cost anything, and a shared one only for its first pod."""
    paid, result = set(), []
    for pod, flavors in pods_and_flavors:
        pays = all(key in claims and key not in paid for key in claim_keys(pod))
        result.append(priced(pod, *flavors, pays_for_devices=pays))
        if shared_claim_of(pod):
            paid.update(claim_keys(pod))
    return result
