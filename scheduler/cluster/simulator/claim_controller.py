"""A stand-in for Kubernetes' ResourceClaim controller. It never allocates."""

import itertools
from functools import partial

from scheduler.cluster import encode_devices
from scheduler.cluster.simulator.manifests import Manifest, owner_reference
from scheduler.cluster.simulator.server import ApiServer, Stored, address_of
from scheduler.core.api.objects.devices import CLAIM_FINALIZER, Consumer, ResourceClaim
from scheduler.core.api.objects.pod import Pod

DEALLOCATED: Manifest = {"status": {"allocation": None, "reservedFor": None}}


class ClaimController:
    """Makes claims from templates, and frees a claim's devices once its last pod has ended."""

    def __init__(self, server: ApiServer) -> None:
        self._server = server
        self._templates: dict[str, Manifest] = {}  # The scheduler does not watch these.
        self._serials = itertools.count()
        self._live_pods: dict[str, Pod] = {}  # Those that use claims, by UID.
        server.watch(Pod, self._pod_changed)
        server.watch(ResourceClaim, self._claim_changed)

    def add_template(self, template: Manifest) -> None:
        self._templates[address_of(template)] = template
        for pod in self._live_pods.values():
            self._server.timeline.after(0, partial(self._create_claims, pod))

    def delete(self, stored: Stored[ResourceClaim]) -> None:
        """A claim that has a finalizer is only marked, and goes once no pod has it reserved."""
        if not stored.object.finalizers:
            self._server.remove(stored)
        elif not stored.object.terminating:
            deleted = {"deletionTimestamp": self._server.timeline.timestamp()}
            self._server.patch(stored, {"metadata": deleted})

    def _pod_changed(self, before: Pod | None, after: Pod | None) -> None:
        if not (pod := after or before):
            return
        keys = claim_keys(pod)
        if not keys and not pod.constraints.device_claims:
            self._live_pods.pop(pod.uid, None)
            return
        if after and (after.node or not after.terminating):
            self._live_pods[pod.uid] = after
        else:
            self._live_pods.pop(pod.uid, None)
        if not before:
            self._server.timeline.after(0, partial(self._create_claims, pod))
        for key in keys:
            self._server.timeline.after(0, partial(self._sync, key))

    def _claim_changed(self, _: ResourceClaim | None, claim: ResourceClaim | None) -> None:
        if claim:
            self._server.timeline.after(0, partial(self._sync, claim.key))

    def _create_claims(self, pod: Pod) -> None:
        if pod.uid not in self._live_pods or not (stored := self._server.current(pod)):
            return
        statuses = list(stored.manifest["status"].get("resourceClaimStatuses", ()))
        for use in stored.object.constraints.device_claims:
            template = self._templates.get(f"{pod.namespace}/{use.template}")
            if template and not use.name:
                name = f"{pod.name}-{use.entry}-{next(self._serials)}"
                metadata = {"name": name, "namespace": pod.namespace}
                claim = {
                    "kind": "ResourceClaim",
                    "metadata": {**metadata, "ownerReferences": [owner_reference(stored.manifest)]},
                    "spec": template["spec"]["spec"],
                }
                self._server.create(template | claim)
                statuses.append({"name": use.entry, "resourceClaimName": name})
        self._server.patch(stored, {"status": {"resourceClaimStatuses": statuses or None}})

    def _sync(self, key: str) -> None:
        """Make at most one write. That brings the claim back here for the next."""
        if not (stored := self._server.get(ResourceClaim, key)):
            return
        claim, patch = stored.object, partial(self._server.patch, stored)
        consumers, is_protected = self._consumers(claim), CLAIM_FINALIZER in claim.finalizers
        has_lost_a_pod = consumers != list(claim.reserved_for)
        is_orphan = self._is_orphan(claim)
        if claim.allocation and is_protected and not consumers:
            # An allocation that no pod has ever reserved stays until the claim is deleted.
            if has_lost_a_pod or claim.terminating:
                patch(DEALLOCATED)
                self._remove_finalizer(key)
            elif is_orphan:
                self.delete(stored)
        elif has_lost_a_pod:
            patch({"status": {"reservedFor": encode_devices.reserved_for(consumers) or None}})
        elif claim.terminating and not consumers:
            self._server.remove(stored)
        elif is_orphan and not consumers:
            self.delete(stored)

    def _consumers(self, claim: ResourceClaim) -> list[Consumer]:
        """Those that have not ended, and any pod that was bound without a reservation."""
        unreserved = [
            Consumer(pod.name, pod.uid)
            for pod in (self._live_pods.values() if claim.allocation else ())
            if pod.node and not claim.is_reserved_for(pod.uid) and claim.key in claim_keys(pod)
        ]
        return [each for each in claim.reserved_for if self._is_live(each, claim)] + unreserved

    def _is_live(self, consumer: Consumer, claim: ResourceClaim) -> bool:
        stored = self._server.get(Pod, f"{claim.namespace}/{consumer.name}")
        if not stored or stored.finished or stored.object.uid != consumer.uid:
            return False
        return bool(stored.object.node or not stored.object.terminating)

    def _is_orphan(self, claim: ResourceClaim) -> bool:
        stored = self._server.get(ResourceClaim, claim.key)
        owners = stored.manifest["metadata"].get("ownerReferences", ()) if stored else ()
        return any(
            owner["kind"] == "Pod"
            and not self._is_live(Consumer(owner["name"], owner["uid"]), claim)
            for owner in owners
        )

    def _remove_finalizer(self, key: str) -> None:
        if stored := self._server.get(ResourceClaim, key):
            others = [each for each in stored.object.finalizers if each != CLAIM_FINALIZER]
            self._server.patch(stored, {"metadata": {"finalizers": others or None}})


def claim_keys(pod: Pod) -> list[str]:
    """The claims that the pod uses, as far as they have names yet."""
    used = [*(use.name for use in pod.constraints.device_claims), pod.extended_claim]
    return [f"{pod.namespace}/{name}" for name in used if name]
