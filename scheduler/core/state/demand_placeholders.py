"""The demand placeholders that exist, by the gated pod that each stands for."""

from collections.abc import Collection

from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.indexes import remove_from


class DemandPlaceholders:
    def __init__(self) -> None:
        self._owner_of: dict[str, str] = {}
        self._by_owner: dict[str, dict[str, Pod]] = {}
        self._changed_owners: dict[str, None] = {}

    def of(self, owner_uid: str) -> Collection[Pod]:
        return self._by_owner.get(owner_uid, {}).values()

    def put(self, uid: str, pod: Pod | None) -> None:
        """Add or update a placeholder, or with None remove it if there is one."""
        if old_owner := self._owner_of.pop(uid, None):
            remove_from(self._by_owner, old_owner, uid)
            self._changed_owners[old_owner] = None
        if pod:
            self._owner_of[uid] = pod.demand_of
            self._by_owner.setdefault(pod.demand_of, {})[uid] = pod
            self._changed_owners[pod.demand_of] = None

    def take_changed_owners(self) -> Collection[str]:
        changed, self._changed_owners = self._changed_owners, {}
        return changed
