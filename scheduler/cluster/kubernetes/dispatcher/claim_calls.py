"""The API calls that allocate, reserve and release a pod's resource claims.

Each change names the resourceVersion that it is based on. After a conflict the claim is read again,
and the next request follows from what it shows. That also reveals a write whose answer was lost.
"""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus

from msgspec import Struct

from scheduler.cluster import encode_devices
from scheduler.cluster.decode.devices import resource_claim
from scheduler.cluster.decode.pod import pod as decode_pod
from scheduler.cluster.encode import Fields
from scheduler.cluster.kubernetes.client import protobuf
from scheduler.cluster.kubernetes.client.api import Answer, Request
from scheduler.cluster.kubernetes.dispatcher.api_call import MERGE, CannotApplyError, pod_path
from scheduler.cluster.kubernetes.dispatcher.claim_view import ClaimView
from scheduler.cluster.kubernetes.dispatcher.stepped_call import SteppedCall, Steps
from scheduler.core.api.decisions import DeleteExtendedClaim, ReleaseClaim, ReserveClaims
from scheduler.core.api.events import Write
from scheduler.core.api.objects.devices import (
    CLAIM_FINALIZER,
    Allocation,
    Consumer,
    ResourceClaim,
    device_ids,
)
from scheduler.core.api.objects.pod import Pod

MAX_WRITES_PER_CLAIM = 10  # Two are enough, unless others keep changing the claim.

# The numbers of protobuf fields, from Kubernetes' generated.proto.
_METADATA, _RESOURCE_VERSION, _FINALIZERS = 1, 6, 14
_STATUS, _RESERVED_FOR = 3, 2
_CONSUMER_RESOURCE, _CONSUMER_NAME, _CONSUMER_UID = 3, 4, 5


class _Change(Struct, frozen=True):
    """New values for a claim's finalizers, or else for fields of its status."""

    finalizers: tuple[str, ...] | None = None
    status: Fields | None = None
    as_protobuf: bytes = b""  # The same change as fields to append, if it only adds.


# Says what must next be changed in a claim, or None if nothing must.
_Plan = Callable[[ResourceClaim], _Change | None]


class ClaimCall(SteppedCall):
    def __init__(self, pod: Pod, claims: list[ResourceClaim], view: ClaimView) -> None:
        super().__init__(pod)
        self.claims = tuple({(claim.namespace, claim.name): None for claim in claims})
        self._view = view

    def reason_undone(self) -> str:
        """Once the watch has passed the call's writes, say why it does not show their effect."""
        return ""

    def _latest(self, wanted: ResourceClaim) -> Steps[ResourceClaim | None]:
        """Return None if the claim has gone, or another has taken its name."""
        known = self._view.latest((wanted.namespace, wanted.name))
        return known if known and self._is_same(known, wanted) else (yield from self._read(wanted))

    def _read(self, wanted: ResourceClaim) -> Steps[ResourceClaim | None]:
        answer = yield Request("GET", _path(wanted))
        if answer.status == HTTPStatus.NOT_FOUND:
            return None
        found = self._claim_in(answer, wanted)
        return found if self._is_same(found, wanted) else None

    def _is_same(self, found: ResourceClaim, wanted: ResourceClaim) -> bool:
        return found.uid == wanted.uid if wanted.uid else found.controller == self.pod.uid

    def _claim_in(self, answer: Answer, wanted: ResourceClaim) -> ResourceClaim:
        if not answer.ok:
            raise _failure(wanted, answer)
        claim = resource_claim(answer.body)
        self._view.record(claim)
        return claim

    def _update(self, claim: ResourceClaim, plan: _Plan) -> Steps[bool]:
        """Change the claim until `plan` is content. Returns False if the claim has gone."""
        for _ in range(MAX_WRITES_PER_CLAIM):
            if not (change := plan(claim)):
                return True
            answer = yield from _write(claim, change)
            if answer.ok:
                claim = self._claim_in(answer, claim)
            elif not (found := (yield from self._read(claim))):
                return False
            elif found.version == claim.version and answer.status != HTTPStatus.CONFLICT:
                raise _failure(claim, answer)
            else:
                claim = found
        raise CannotApplyError(f"resource claim {claim.key} keeps being changed by others")

    def _write_pod_status(self, extended_claim: Fields | None) -> Steps[Answer]:
        status = {"extendedResourceClaimStatus": extended_claim}
        patch = {"metadata": {"uid": self.pod.uid}, "status": status}
        return (yield Request("PATCH", f"{pod_path(self.pod)}/status", patch, MERGE))

    def _is_bound(self) -> bool:
        current = self._view.current_pod(self.pod)
        return bool(current and current.node)


class ClaimReservation(ClaimCall):
    purpose = "reserve the device claims of"
    refusal = Write.CLAIMS

    def __init__(self, decision: ReserveClaims, view: ClaimView) -> None:
        super().__init__(decision.pod, [claim for claim, _ in decision.claims], view)
        self._choices = decision.claims

    def steps(self) -> Steps[None]:
        for wanted, allocation in self._choices:
            if not self._view.current_pod(self.pod):
                raise CannotApplyError("the pod has gone")
            claim = yield from (self._latest(wanted) if wanted.uid else self._create(wanted))
            if claim and wanted.for_extended_resources and claim.controller == self.pod.uid:
                yield from self._name_in_pod_status(claim)
            plan = partial(self._next_change, wanted, allocation)
            if not claim or not (yield from self._update(claim, plan)):
                raise CannotApplyError(f"resource claim {wanted.key} was deleted")

    def reason_undone(self) -> str:
        # After a relist, the core may never have seen the version that we wrote.
        for name in self.claims:
            claim = self._view.watched(name)
            if not claim or not claim.is_reserved_for(self.pod.uid):
                return f"resource claim {'/'.join(name)} is not seen to be reserved for the pod"
        return ""

    def _next_change(
        self, wanted: ResourceClaim, allocation: Allocation | None, claim: ResourceClaim
    ) -> _Change | None:
        if claim.allocation and device_ids(claim.allocation) != device_ids(
            allocation or wanted.allocation
        ):
            raise CannotApplyError(f"resource claim {claim.key} was given other devices meanwhile")
        if claim.is_reserved_for(self.pod.uid):
            return None
        if claim.terminating:
            raise CannotApplyError(f"resource claim {claim.key} is being deleted")
        consumers = (*claim.reserved_for, Consumer(self.pod.name, self.pod.uid))
        status: Fields = {"reservedFor": encode_devices.reserved_for(consumers)}
        if claim.allocation:
            return _Change(status=status, as_protobuf=_reservation_in_protobuf(self.pod))
        if not allocation:
            raise CannotApplyError(f"resource claim {claim.key} is no longer allocated")
        # The claim controller frees only the devices of a claim that has the finalizer.
        if CLAIM_FINALIZER not in claim.finalizers:
            added = protobuf.field(_METADATA, protobuf.field(_FINALIZERS, CLAIM_FINALIZER))
            return _Change((*claim.finalizers, CLAIM_FINALIZER), as_protobuf=added)
        return _Change(status={**status, "allocation": encode_devices.allocation(allocation)})

    def _create(self, wanted: ResourceClaim) -> Steps[ResourceClaim]:
        manifest = encode_devices.extended_claim(wanted, self.pod)
        answer = yield Request("POST", _path(wanted).rpartition("/")[0], manifest)
        if answer.ok:
            return self._claim_in(answer, wanted)
        # An attempt whose answer was lost, or an earlier leader, may have created it.
        found = yield from self._read(wanted)
        if not found or found.spec != wanted.spec:
            raise _failure(wanted, answer)
        return found

    def _name_in_pod_status(self, claim: ResourceClaim) -> Steps[None]:
        status = encode_devices.extended_claim_status(claim, self.pod)
        answer = yield from self._write_pod_status(status)
        if not answer.ok:
            raise _failure(claim, answer)
        if decode_pod(answer.body).extended_claim != claim.name:
            raise CannotApplyError(
                "the API server dropped status.extendedResourceClaimStatus; turn on its feature"
                " gate DRAExtendedResource"
            )


class ClaimRelease(ClaimCall):
    purpose = "release a device claim of"
    retry_if_refused = True

    def __init__(self, decision: ReleaseClaim, view: ClaimView) -> None:
        super().__init__(decision.pod, [decision.claim], view)
        self._claim, self._deallocate = decision.claim, decision.deallocate

    def steps(self) -> Steps[None]:
        if claim := (yield from self._latest(self._claim)):
            yield from self._update(claim, self._next_change)

    def _next_change(self, claim: ResourceClaim) -> _Change | None:
        others = [each for each in claim.reserved_for if each.uid != self.pod.uid]
        if self._is_bound():
            return None
        if self._deallocate and claim.allocation and not others:
            return _DEALLOCATION
        if claim.is_reserved_for(self.pod.uid):
            return _Change(status={"reservedFor": encode_devices.reserved_for(others)})
        return None


class ClaimDeletion(ClaimCall):
    purpose = "delete the claim for the extended resources of"
    retry_if_refused = True

    def __init__(self, decision: DeleteExtendedClaim, view: ClaimView) -> None:
        super().__init__(decision.pod, [decision.claim], view)
        self._claim = decision.claim

    def steps(self) -> Steps[None]:
        if self._is_bound():
            return
        if self._view.current_pod(self.pod):
            # A refusal that is not retried means that the pod has gone or has been replaced.
            yield from self._write_pod_status(None)
        claim = yield from self._latest(self._claim)
        if claim and (yield from self._update(claim, self._next_change)):
            yield Request("DELETE", _path(claim), {"preconditions": {"uid": claim.uid}})

    def _next_change(self, claim: ResourceClaim) -> _Change | None:
        if any(each.uid != self.pod.uid for each in claim.reserved_for):
            return None  # The claim controller frees it once its other consumers have gone.
        if claim.allocation:
            return _DEALLOCATION
        others = tuple(each for each in claim.finalizers if each != CLAIM_FINALIZER)
        return _Change(others) if others != claim.finalizers else None


_DEALLOCATION = _Change(status={"allocation": None, "reservedFor": None, "devices": None})


def _write(claim: ResourceClaim, change: _Change) -> Steps[Answer]:
    """Send a merge patch, and if that cannot work make the change in protobuf.

    The API server checks that the spec and the allocation are unchanged by comparing the bytes of
    their opaque parameters, and JSON encodes those anew. So no patch works on a claim whose
    parameters were stored with spaces, as Python's clients write them.
    """
    patch: Fields
    if change.status is None:
        path = _path(claim)
        patch = {"metadata": {"resourceVersion": claim.version, "finalizers": change.finalizers}}
    else:
        path = f"{_path(claim)}/status"
        patch = {"metadata": {"resourceVersion": claim.version}, "status": change.status}
    answer = yield Request("PATCH", path, patch, MERGE)
    if answer.ok or not change.as_protobuf or "field is immutable" not in answer.failure.message:
        return answer
    stored = yield Request("GET", _path(claim), accept=protobuf.MEDIA_TYPE)
    if not stored.ok:
        return stored
    version = protobuf.field(_METADATA, protobuf.field(_RESOURCE_VERSION, claim.version))
    changed = protobuf.appended(stored.body, change.as_protobuf, version)
    return (yield Request("PUT", path, changed, protobuf.MEDIA_TYPE))


def _reservation_in_protobuf(pod: Pod) -> bytes:
    consumer = (
        protobuf.field(_CONSUMER_RESOURCE, "pods"),
        protobuf.field(_CONSUMER_NAME, pod.name),
        protobuf.field(_CONSUMER_UID, pod.uid),
    )
    return protobuf.field(_STATUS, protobuf.field(_RESERVED_FOR, *consumer))


def _path(claim: ResourceClaim) -> str:
    return f"/apis/resource.k8s.io/v1/namespaces/{claim.namespace}/resourceclaims/{claim.name}"


def _failure(claim: ResourceClaim, answer: Answer) -> CannotApplyError:
    return CannotApplyError(f"resource claim {claim.key}: {answer.failure.message or answer}")
