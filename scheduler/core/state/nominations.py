"""The waiting pods that other schedulers have nominated to a node, after preempting there."""

from collections.abc import Iterator

from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.indexes import remove_from


class ForeignNominations:
    def __init__(self) -> None:
        self._pods: dict[str, Pod] = {}
        self.on_node: dict[str, dict[str, Pod]] = {}

    def __iter__(self) -> Iterator[Pod]:
        return iter(self._pods.values())

    def put(self, uid: str, pod: Pod | None) -> bool:
        """Add or update a pod, or with None remove it. Returns whether there is or was one."""
        if old := self._pods.pop(uid, None):
            remove_from(self.on_node, old.nominated_node, uid)
        if pod:
            self._pods[uid] = self.on_node.setdefault(pod.nominated_node, {})[uid] = pod
        return bool(old or pod)

    def ahead_of(self, other: Pod, node: str = "") -> list[Pod]:
        """Those that hold their room against another pod, on one node or on all."""
        pods = self.on_node.get(node, {}) if node else self._pods
        return [p for p in pods.values() if p.priority >= other.priority and p.uid != other.uid]
