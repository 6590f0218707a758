"""Chooses volumes for a pod's claims, and tracks them until they are bound.

A choice is assumed: the claim or volume is stored as it will be after our write. Any newer version
from the cluster replaces the assumed one. Our write names the resource version that it was based
on, so a newer version either includes the write or makes it fail. For the same reason, a volume
cannot be bound twice if its choice is undone too early.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.decisions import BindVolumes
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.storage import Claim, StorageObject, Volume
from scheduler.core.nodes.cluster_events import ClusterEvent
from scheduler.core.nodes.reserve import PreBindStatus
from scheduler.core.nodes.table import NodeTable
from scheduler.core.nodes.volumes.matcher import VolumeMatcher
from scheduler.core.nodes.volumes.storage import Storage, changed, claim_key

_Key = tuple[type, str]


class _Assumption(Struct):
    uid: str  # Of the pod that it was made for.
    seen: Claim | Volume  # What the cluster last said.


class VolumeBinder:
    """The `ReservePlugin` for volumes."""

    subject = "volumes"
    is_slow = True

    def __init__(
        self, nodes: NodeTable, storage: Storage, matcher: VolumeMatcher, timeout: float
    ) -> None:
        self.timeout = timeout
        self._nodes = nodes
        self._storage = storage
        self._matcher = matcher
        self._assumed: dict[_Key, _Assumption] = {}
        self._reserved: dict[str, list[_Key]] = {}

    def seen(self, kind: type, key: str) -> StorageObject | None:
        """An object as the cluster last showed it."""
        assumed = self._assumed.get((kind, key))
        return assumed.seen if assumed else self._storage.get(kind, key)

    def observe(self, kind: type, key: str, obj: StorageObject | None) -> list[ClusterEvent]:
        self._assumed.pop((kind, key), None)
        return self._put(kind, key, obj)

    def concerns(self, constraints: Constraints) -> bool:
        return bool(constraints.claims)

    def reserve(self, pod: Pod, node: str) -> list[BindVolumes]:
        """An unbound claim needs no write if another pod has already chosen for it."""
        slot = self._nodes.slots[node]
        claims = self._storage.claims(pod.namespace, pod.constraints.claims)
        writes: list[tuple[Claim, Volume | None]] = []
        for match in self._matcher.matches(claim for claim in claims if not claim.bound):
            claim = match.claim
            volume = self._storage.get(Volume, match.name_on(slot)) if match.nodes[slot] else None
            if volume and (volume.claim, volume.claim_uid) != (claim.key, claim.uid):
                self._assume(pod, volume, replace(volume, claim=claim.key, claim_uid=claim.uid))
                writes.append((claim, volume))
            elif not volume and not claim.selected_node:
                self._assume(pod, claim, replace(claim, selected_node=node))
                writes.append((claim, None))
        return [BindVolumes(pod, node, tuple(writes))] if writes else []

    def reserve_events(self, pod: Pod) -> list[ClusterEvent]:
        """The events that `reserve` will cause, as its choice affects pods that share a claim."""
        claims = self._storage.claims(pod.namespace, pod.constraints.claims)
        return [changed(Claim, claim.key) for claim in claims if not claim.bound]

    def unreserve(self, pod: Pod) -> Iterable[ClusterEvent]:
        cluster_events = []
        for key in self._reserved.pop(pod.uid, ()):
            if (assumed := self._assumed.get(key)) and assumed.uid == pod.uid:
                cluster_events += self.observe(*key, assumed.seen)
        return cluster_events

    def pre_bind(self, pod: Pod, node: str) -> PreBindStatus:
        if self._nodes.get(node) is None:
            return PreBindStatus(failure=f'node "{node}" is gone')
        keys = (claim_key(pod.namespace, use.name) for use in pod.constraints.claims)
        states = [self._progress(key, node) for key in keys]
        failure = next((state for state in states if isinstance(state, str)), "")
        return PreBindStatus(not failure and all(states), failure)

    def _progress(self, key: str, node: str) -> bool | str:
        """True if the claim is bound, False if it may yet be, or else why it will not be."""
        claim = self._storage.get(Claim, key)
        if claim is None or claim.terminating:
            return f'persistentvolumeclaim "{key}" was deleted'
        if claim.lost:
            return f'persistentvolumeclaim "{key}" lost its volume'
        if claim.volume:
            # The claim's watch may be ahead of the volume's.
            volume = self._storage.get(Volume, claim.volume)
            return volume is not None and (self._node_mismatch(volume, node) or claim.bound)
        if claim.selected_node == node:
            return False
        if claim.selected_node:
            return f'persistentvolumeclaim "{key}" is now meant for node "{claim.selected_node}"'
        if volume := self._matcher.set_aside_for(claim):
            return self._node_mismatch(volume, node) or False
        return f'the node or volume chosen for persistentvolumeclaim "{key}" was withdrawn'

    def _node_mismatch(self, volume: Volume, node: str) -> str:
        if self._nodes.matching(volume.reach)[self._nodes.slots[node]]:
            return ""
        return f'persistentvolume "{volume.name}" cannot be used on node "{node}"'

    def _assume(self, pod: Pod, seen: Claim | Volume, assumed: Claim | Volume) -> None:
        key = (type(seen), seen.key)
        self._assumed[key] = _Assumption(pod.uid, seen)
        self._reserved.setdefault(pod.uid, []).append(key)
        self._put(*key, assumed)

    def _put(self, kind: type, key: str, obj: StorageObject | None) -> list[ClusterEvent]:
        self._matcher.on_change(self._storage.get(kind, key), obj)
        return self._storage.put(kind, key, obj)
