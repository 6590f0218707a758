"""The claims, the devices that they hold, and the pods that use them.

A claim holds a device, not a pod. So a device is free only once its claim's allocation is cleared.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from msgspec import Struct

from scheduler.core.api.objects.devices import (
    CLAIM_FINALIZER,
    Allocation,
    ClaimSpec,
    DeviceId,
    ResourceClaim,
)
from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.indexes import remove_from


class ClaimState(Struct, frozen=True):
    """It is immutable, so that a simulation can put back the one that it replaced."""

    seen: ResourceClaim | None = None  # As the cluster last showed it.
    assumed: Allocation | None = None  # Our choice, until the cluster shows an allocation.
    holders: tuple[str, ...] = ()  # The UIDs of pods that have a node from us, but are not bound.
    resources: dict[DeviceId, str] = {}  # The devices that it takes, and what each is charged as.
    extended_for: str = ""  # The UID of the pod whose extended resources it stands for.
    extended_spec: ClaimSpec | None = None  # The spec of such a claim, until it has been created.
    # In a simulation, the pods that have ended, and whether that has cleared the seen allocation.
    ended: frozenset[str] = frozenset()
    is_cleared: bool = False

    @property
    def seen_allocation(self) -> Allocation | None:
        return self.seen.allocation if self.seen and not self.is_cleared else None

    @property
    def allocation(self) -> Allocation | None:
        return self.seen_allocation or self.assumed

    @property
    def consumers(self) -> list[str]:
        """The UIDs that it is reserved for, or is about to be."""
        reserved = self.seen.reserved_for if self.seen and not self.is_cleared else ()
        uids = dict.fromkeys([*(each.uid for each in reserved), *self.holders])
        return [uid for uid in uids if uid not in self.ended]


NO_CLAIM = ClaimState()


class Claims:
    def __init__(self) -> None:
        self._states: dict[str, ClaimState] = {}
        self.by_device: dict[DeviceId, dict[str, None]] = {}  # The keys of the claims that take it.
        self.pods: dict[str, Pod] = {}  # Every pod that names a claim, whoever schedules it.
        self._users: dict[str, dict[str, None]] = {}
        self._extended: dict[str, dict[str, None]] = {}  # Keys, by the UID of their pod.
        self.has_started: Callable[[str], bool] = lambda _: False
        self.simulated_charges: dict[str, bool] = {}

    def __iter__(self) -> Iterator[tuple[str, ClaimState]]:
        return iter(self._states.items())

    def get(self, key: str) -> ClaimState:
        return self._states.get(key, NO_CLAIM)

    def put(self, key: str, new: ClaimState) -> list[DeviceId]:
        """Returns the devices that the claim has taken or given up."""
        old = self._states.pop(key, NO_CLAIM)
        if old.extended_for:
            remove_from(self._extended, old.extended_for, key)
        if new.seen or new.holders:
            self._states[key] = new
            if new.extended_for:
                self._extended.setdefault(new.extended_for, {})[key] = None
        given_up = [device for device in old.resources if device not in new.resources]
        taken = [device for device in new.resources if device not in old.resources]
        for device in given_up:
            remove_from(self.by_device, device, key)
        for device in taken:
            self.by_device.setdefault(device, {})[key] = None
        return given_up + taken

    def put_pod(self, uid: str, pod: Pod | None) -> list[str]:
        """Add or update a pod, or with None remove it. Returns the claims whose users changed."""
        old = self.pods.pop(uid, None)
        if pod:
            self.pods[uid] = pod
        before, after = (named_keys(each) if each else [] for each in (old, pod))
        left = [key for key in before if key not in after]
        joined = [key for key in after if key not in before]
        for key in left:
            remove_from(self._users, key, uid)
        for key in joined:
            self._users.setdefault(key, {})[uid] = None
        return [*left, *joined, *(() if pod else self.extended_keys(uid))]

    def users(self, key: str) -> Collection[str]:
        """The UIDs of the pods that use a claim or wait to, in the order in which they came."""
        if uid := self.get(key).extended_for:
            return (uid,)
        return self._users.get(key, ())

    def is_charged(self, uid: str) -> bool:
        return self.simulated_charges.get(uid, self.has_started(uid))

    def payer(self, key: str) -> str:
        """The one pod that is charged for a claim, if any is.

        The order of `reservedFor` decides, because a new leader finds the same order.
        """
        users = self.users(key)
        candidates = chain(self.get(key).consumers, users) if len(users) > 1 else users
        return next((uid for uid in candidates if uid in users and self.is_charged(uid)), "")

    def keys_of(self, pod: Pod) -> list[str]:
        return [*named_keys(pod), *self.extended_keys(pod.uid)]

    def extended_keys(self, uid: str) -> Collection[str]:
        return self._extended.get(uid, ())

    def will_be_cleared(self, state: ClaimState) -> bool:
        """Whether all its pods have ended, so that the claim controller will free its devices."""
        claim = state.seen
        if not claim or not state.seen_allocation or CLAIM_FINALIZER not in claim.finalizers:
            return False
        only_pods = all(each.resource == "pods" for each in claim.reserved_for)
        in_use = state.holders or any(uid in self.pods for uid in state.consumers)
        return bool(claim.reserved_for) and only_pods and not in_use


def named_keys(pod: Pod) -> list[str]:
    """The claims of the pod's `resourceClaims`, each once, as far as they have names yet."""
    uses = pod.constraints.device_claims
    return list(dict.fromkeys(f"{pod.namespace}/{use.name}" for use in uses if use.name))
