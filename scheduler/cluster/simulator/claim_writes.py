"""A scheduler's writes to ResourceClaims.

As on a real cluster, nothing here stops one device from being allocated to two claims. A write that
is based on an old version of a claim is judged against the present one, as after a conflict.
"""

import msgspec

from scheduler.cluster import encode_devices
from scheduler.cluster.simulator.claim_controller import DEALLOCATED
from scheduler.cluster.simulator.manifests import Manifest
from scheduler.cluster.simulator.server import ApiServer, RefusalError, Stored
from scheduler.core.api.decisions import DeleteExtendedClaim, ReleaseClaim, ReserveClaims
from scheduler.core.api.objects.devices import (
    CLAIM_FINALIZER,
    MAX_CONSUMERS_PER_CLAIM,
    Allocation,
    Consumer,
    ResourceClaim,
    device_ids,
)
from scheduler.core.api.objects.pod import Pod


class ClaimWrites:
    def __init__(self, server: ApiServer) -> None:
        self._server = server

    def reserve(self, decision: ReserveClaims) -> None:
        """If one claim is refused, those before it stay written."""
        pod = decision.pod
        if not (owner := self._server.current(pod)) or owner.finished:
            raise RefusalError("the pod has gone")
        for wanted, allocation in decision.claims:
            if not wanted.uid and not self._server.get(ResourceClaim, wanted.key):
                self._server.create(encode_devices.extended_claim(wanted, pod))
            if not (stored := self._current(wanted, pod)):
                raise RefusalError(f"resource claim {wanted.key} was deleted")
            if wanted.for_extended_resources:
                self._name_in_status(pod, encode_devices.extended_claim_status(stored.object, pod))
            self._reserve_one(pod, stored, wanted.allocation, allocation)

    def release(self, decision: ReleaseClaim) -> None:
        pod = decision.pod
        if self._is_bound(pod) or not (stored := self._current(decision.claim, pod)):
            return
        others = [each for each in stored.object.reserved_for if each.uid != pod.uid]
        if decision.deallocate and not others:
            self._server.patch(stored, DEALLOCATED)
        else:
            reserved_for = encode_devices.reserved_for(others) or None
            self._server.patch(stored, {"status": {"reservedFor": reserved_for}})

    def delete(self, decision: DeleteExtendedClaim) -> None:
        pod = decision.pod
        if not self._is_bound(pod):
            self._name_in_status(pod, None)
            if stored := self._current(decision.claim, pod):
                self._server.remove(stored)

    def _reserve_one(
        self,
        pod: Pod,
        stored: Stored[ResourceClaim],
        expected: Allocation | None,
        chosen: Allocation | None,
    ) -> None:
        claim = stored.object
        if claim.allocation and device_ids(claim.allocation) != device_ids(chosen or expected):
            raise RefusalError(f"resource claim {claim.key} was given other devices meanwhile")
        if claim.is_reserved_for(pod.uid):
            return
        if claim.terminating:
            raise RefusalError(f"resource claim {claim.key} is being deleted")
        if len(claim.reserved_for) >= MAX_CONSUMERS_PER_CLAIM:
            raise RefusalError(f"resource claim {claim.key}: status.reservedFor: Too many")
        consumers = (*claim.reserved_for, Consumer(pod.name, pod.uid))
        status: Manifest = {"reservedFor": encode_devices.reserved_for(consumers)}
        if not claim.allocation:
            if not chosen:
                raise RefusalError(f"resource claim {claim.key} is no longer allocated")
            # The finalizer is a write of its own, which watchers see first.
            finalizers = list(dict.fromkeys([*claim.finalizers, CLAIM_FINALIZER]))
            self._server.patch(stored, {"metadata": {"finalizers": finalizers}})
            stored = self._server.get(ResourceClaim, claim.key) or stored
            encoded = msgspec.json.encode(encode_devices.allocation(chosen))
            status["allocation"] = msgspec.json.decode(encoded)
        self._server.patch(stored, {"status": status})

    def _current(self, wanted: ResourceClaim, pod: Pod) -> Stored[ResourceClaim] | None:
        """Return None if the claim has gone, or another has taken its name."""
        if not (stored := self._server.get(ResourceClaim, wanted.key)):
            return None
        found = stored.object
        is_same = found.uid == wanted.uid if wanted.uid else found.controller == pod.uid
        return stored if is_same else None

    def _name_in_status(self, pod: Pod, extended_claim: Manifest | None) -> None:
        if stored := self._server.current(pod):
            self._server.patch(stored, {"status": {"extendedResourceClaimStatus": extended_claim}})

    def _is_bound(self, pod: Pod) -> bool:
        stored = self._server.current(pod)
        return bool(stored and stored.object.node and not stored.finished)
