"""A stand-in for the default scheduler.

It knows resources, node selectors, required node affinity, taint keys and simple device claims.
It preempts by priority, but never for a device.
"""

from collections import defaultdict
from collections.abc import Iterable

from scheduler.cluster.simulator.claim_writes import ClaimWrites
from scheduler.cluster.simulator.foreign_devices import choose_devices, selects
from scheduler.cluster.simulator.kubelet import Kubelet
from scheduler.cluster.simulator.server import ApiServer, Stored
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.devices import ResourceClaim, ResourceSlice
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import CPU, add, covers, total

NAME = "default-scheduler"
PASS_SECONDS = 1.0


class ForeignScheduler:
    def __init__(self, server: ApiServer, kubelet: Kubelet) -> None:
        self._server = server
        self._kubelet = kubelet
        self._claims = ClaimWrites(server)
        self._used: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._placed: defaultdict[str, dict[str, Pod]] = defaultdict(dict)  # By node, then UID.
        self._waiting: dict[str, Pod] = {}
        self._nominated: dict[str, Pod] = {}
        self._pass_planned = False
        server.watch(Pod, self._changed)
        for kind in (Node, ResourceClaim, ResourceSlice):
            server.watch(kind, lambda *_: self._plan_pass())

    def _changed(self, before: Pod | None, after: Pod | None) -> None:
        if before:
            self._waiting.pop(before.uid, None)
            self._nominated.pop(before.uid, None)
            if before.node:
                add(self._used[before.node], before.requests, -1)
                del self._placed[before.node][before.uid]
        if after and after.node:
            add(self._used[after.node], after.requests)
            self._placed[after.node][after.uid] = after
        elif after and after.scheduler_name == NAME and not (after.gates or after.terminating):
            self._waiting[after.uid] = after
            if after.nominated_node:
                self._nominated[after.uid] = after
        self._plan_pass()

    def _plan_pass(self) -> None:
        if self._waiting and not self._pass_planned:
            self._pass_planned = True
            self._server.timeline.after(PASS_SECONDS, self._pass)

    def _pass(self) -> None:
        self._pass_planned = False
        all_nodes = self._server.listed(Node)
        for pod in sorted(self._waiting.values(), key=lambda pod: -pod.priority):
            if not (stored := self._server.current(pod)):
                continue
            nodes = [node for node in all_nodes if _accepts(node, pod)]
            if pod.constraints.device_claims:
                nodes = [node for node in nodes if choose_devices(self._server, pod, node)]
            nodes.sort(key=lambda node: self._used[node.name].get(CPU, 0))
            if node := next((node for node in nodes if self._has_room(node, pod)), None):
                if devices := choose_devices(self._server, pod, node):
                    self._claims.reserve(devices)
                self._kubelet.bind(stored, node.name, {})
            else:
                self._mark_unschedulable(stored, self._preempt(pod, nodes), len(all_nodes))

    def _mark_unschedulable(self, stored: Stored[Pod], nominated: str, nodes: int) -> None:
        condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        condition["message"] = f"0/{nodes} nodes are available."
        conditions = self._server.with_conditions(stored, condition)
        status = {"conditions": conditions, "nominatedNodeName": nominated or None}
        self._server.patch(stored, {"status": status})

    def _preempt(self, pod: Pod, nodes: list[Node]) -> str:
        """Delete pods of lower priority to make room, and return their node if there is one."""
        earlier = next((node.name for node in nodes if node.name == pod.nominated_node), "")
        if earlier and any(each.terminating for each in self._outranked(pod, earlier)):
            return earlier
        plans = {node.name: victims for node in nodes if (victims := self._victims(node, pod))}
        if not plans or not pod.may_preempt:
            return ""
        chosen = min(plans, key=lambda name: len(plans[name]))
        for victim in plans[chosen]:
            self._kubelet.delete(victim)
        return chosen

    def _victims(self, node: Node, pod: Pod) -> list[Pod]:
        victims = sorted(self._outranked(pod, node.name), key=lambda each: -each.priority)
        if not victims or not self._has_room(node, pod, victims):
            return []
        for candidate in list(victims):
            others = [each for each in victims if each is not candidate]
            if self._has_room(node, pod, others):
                victims = others
        return victims

    def _outranked(self, pod: Pod, node: str) -> list[Pod]:
        return [each for each in self._placed[node].values() if each.priority < pod.priority]

    def _has_room(self, node: Node, pod: Pod, without: Iterable[Pod] = ()) -> bool:
        needed = dict(total((self._used[node.name], pod.requests)))
        for other in self._nominated.values():
            is_ahead = other.priority >= pod.priority and other.uid != pod.uid
            if is_ahead and other.nominated_node == node.name:
                add(needed, other.requests)
        for victim in without:
            add(needed, victim.requests, -1)
        return covers(node.allocatable, {name: needed[name] for name in pod.requests})


def _accepts(node: Node, pod: Pod) -> bool:
    tolerated = {toleration.key for toleration in pod.constraints.tolerations}
    return (
        not node.cordoned
        and selects(pod.constraints.node_affinity, node)
        and all(t.key in tolerated for t in node.taints if t.effect != "PreferNoSchedule")
        and pod.constraints.node_selector.matches(node.labels)
    )
