"""Tracks the writes that take a pod which did not start out of its claims."""

from collections.abc import Collection

from scheduler.core.api.decisions import DeleteExtendedClaim, ReleaseClaim
from scheduler.core.api.objects.devices import ResourceClaim
from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.devices.store import DeviceStore


class Releases:
    def __init__(self, store: DeviceStore) -> None:
        self._store = store
        # By claim, the version that was released and the UIDs of the pods that were taken out.
        self._under_way: dict[str, tuple[ResourceClaim, list[str]]] = {}
        self._deleting: dict[str, str] = {}  # The claims' UIDs.
        self._abandoned: dict[str, dict[str, Pod]] = {}
        # The claims that may need a release once a pod of ours turns out to be blocked.
        self.to_review: dict[str, None] = {}

    def is_under_way(self, key: str) -> bool:
        """No pod may start with such a claim, or it could be left without its devices."""
        return key in self._under_way or key in self._deleting

    def abandon(self, pod: Pod) -> None:
        """A pod has gone between the choice of its node and its binding."""
        for key in self._store.claims.keys_of(pod):
            self._abandoned.setdefault(key, {})[pod.uid] = pod

    def take_abandoned(self, key: str) -> Collection[Pod]:
        return self._abandoned.pop(key, {}).values()

    def release(self, claim: ResourceClaim, pods: list[Pod]) -> list[ReleaseClaim]:
        self._under_way[claim.key] = claim, [pod.uid for pod in pods]
        self._store.changes.claims[claim.key] = None
        return [ReleaseClaim(pod, claim, deallocate=True) for pod in pods]

    def delete(self, claim: ResourceClaim, pod: Pod) -> DeleteExtendedClaim:
        self._deleting[claim.key] = claim.uid
        return DeleteExtendedClaim(pod, claim)

    def claim_seen(self, key: str) -> None:
        claim = self._store.claims.get(key).seen
        if not claim:
            self._abandoned.pop(key, None)
        if not claim or claim.uid != self._deleting.get(key):
            self._deleting.pop(key, None)
        if key in self._under_way:
            released, uids = self._under_way[key]
            if not claim or (claim != released and not any(map(claim.is_reserved_for, uids))):
                del self._under_way[key]
