"""The reasons for which a pod's device claims keep it from being attempted at all."""

from scheduler.core.api.objects.devices import DeviceClaimUse, DeviceKind
from scheduler.core.api.objects.pod import Pod
from scheduler.core.state import waits
from scheduler.core.state.state import State
from scheduler.core.state.wait import Wait

DEVICE_CLAIMS = "device claims"
_UNDOING = waits.deferred(
    DEVICE_CLAIMS, "an earlier allocation of its devices is being undone", silent=True
)


def device_wait(state: State, pod: Pod) -> Wait | None:
    devices, is_ours = state.node_cache.devices, state.options.is_ours(pod)
    if not devices.concerns(pod):
        return None
    unwatched = devices.store.unwatched
    if is_ours and unwatched and pod.constraints.device_claims:
        reason = next(iter(unwatched.values()))
        return waits.faulty(DEVICE_CLAIMS, f"its devices cannot be allocated, because {reason}")
    if is_unmetered(state, pod):
        return None
    for use in pod.constraints.device_claims:
        if wait := _claim_wait(state, pod, use):
            return wait
    has_leftovers = pod.uid in devices.binder.unsettled or devices.claims.extended_keys(pod.uid)
    return _UNDOING if is_ours and has_leftovers and not state.options.shadow else None


def is_unmetered(state: State, pod: Pod) -> bool:
    """Whether another scheduler gives the pod devices through claims that we cannot read."""
    devices, uses = state.node_cache.devices, pod.constraints.device_claims
    if not uses or DeviceKind.CLAIMS not in devices.store.unwatched or state.options.is_ours(pod):
        return False
    return not all(devices.claims.get(f"{pod.namespace}/{use.name}").seen for use in uses)


def _claim_wait(state: State, pod: Pod, use: DeviceClaimUse) -> Wait | None:
    devices, key = state.node_cache.devices, f"{pod.namespace}/{use.name}"
    claim = devices.claims.get(key).seen if use.name else None
    if not claim and use.template:
        # Every such pod waits like this for a moment, so that is not written to the pod.
        detail = f"it waits for the ResourceClaim that is made from the template {use.template}"
        return waits.deferred(DEVICE_CLAIMS, detail, silent=True)
    if not claim:
        # In shadow mode the claim may only be late, and the pod's binding is then no disagreement.
        detail = f'it waits for resourceclaim "{use.name}", which does not exist'
        return waits.deferred(DEVICE_CLAIMS, detail, silent=state.options.shadow)
    if claim.terminating:
        return waits.faulty(DEVICE_CLAIMS, f'resourceclaim "{use.name}" is being deleted')
    if use.owner and use.owner != claim.controller:
        detail = f"ResourceClaim {key} was not created for pod {pod.full_name} (pod is not owner)"
        return waits.faulty(DEVICE_CLAIMS, detail)
    return _UNDOING if devices.releases.is_under_way(key) else None
