"""What one leader has seen and requested, tracked without any of the core's code."""

from collections import Counter, defaultdict
from typing import NamedTuple

from scheduler.cluster.port import View
from scheduler.core.api.events import Gone, Refused, Seen, Write
from scheduler.core.api.objects.cluster import DisruptionBudget, Node
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from scheduler.core.api.quantity import MAX_AMOUNT

GPU = "nvidia.com/gpu"
# The workload labels each member with the gang that it means, whichever way the pod declares it.
GANG, GANG_SIZE = "simulation/gang", "simulation/gang-size"


class Holder(NamedTuple):
    """A pod that holds quota, room on a node, or both."""

    pod: Pod
    node: str


class Knowledge:
    def __init__(self):
        self._objects = defaultdict(dict)
        self.pods = self._objects[Pod]
        self.nodes = self._objects[Node]
        self.budgets = self._objects[DisruptionBudget]
        self.starting = {}  # The node of each start that is neither refused nor seen, by UID.
        self.removing = set()  # The UIDs of pods that were asked to go.
        self.is_stale = False

    def hear(self, news):
        match news:
            case Seen(seen):
                self._objects[type(seen)][seen.key] = seen
                is_starting = isinstance(seen, Pod) and seen.key in self.starting
                if is_starting and _shows(seen, self.starting[seen.key]):
                    del self.starting[seen.key]
            case Gone(kind, key):
                del self._objects[kind][key]
                if kind is Pod:
                    self.starting.pop(key, None)
            case Refused(Write.START, uid):
                self.starting.pop(uid, None)
            case Refused(Write.EVICTION, uid):
                self.removing.discard(uid)
            case View():
                self.is_stale = news is View.STALE

    def holders(self):
        return [
            Holder(pod, pod.node or self.starting.get(uid, ""))
            for uid, pod in self.pods.items()
            if has_started(pod) or uid in self.starting
        ]

    def staying(self):
        pods = (pod for pod, _ in self.holders())
        return [pod for pod in pods if not pod.terminating and pod.uid not in self.removing]


def _shows(pod, node):
    return pod.node or (not node and QUOTA_GATE not in pod.gates)


def is_ours(pod):
    return pod.scheduler_name == "berthline"


def is_metered(pod):
    if pod.demand_of:
        return False
    return is_ours(pod) or QUOTA_GATE in pod.gates or pod.admission is not None


def has_started(pod):
    admitted = pod.admission and not is_ours(pod) and QUOTA_GATE not in pod.gates
    return bool(pod.node or admitted)


def is_under(pod, path):
    """Every pod of a schedule names its queue, so placement needs no second copy here."""
    return is_metered(pod) and f"{pod.submission.queue}.".startswith(f"{path}.")


def app_of(pod):
    """Only the members of a gang can lack an id. They are grouped by that gang."""
    if pod.submission.application or GANG not in pod.labels:
        return pod.submission.application
    return f"gang-{pod.gang_name or pod.controller.uid}"


def has_task_groups(pod):
    return bool(pod.gang and pod.gang.groups)


def gang_of(pod):
    """The name of the pod's gang, or "" if it is in none."""
    return app_of(pod) if has_task_groups(pod) else pod.labels.get(GANG, "")


def gang_size(pod):
    if has_task_groups(pod):
        return sum(group.members for group in pod.gang.groups)
    return int(pod.labels[GANG_SIZE])


def path_of(pod):
    """The pod's queue and its ancestors, leaf first."""
    parts = pod.submission.queue.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]


def nominated_ahead_of(pod, pods):
    """The pods whose room another scheduler's nomination holds against this one."""
    return [
        Holder(other, other.nominated_node)
        for other in pods
        if other.nominated_node and not (other.node or other.terminating or is_ours(other))
        if other.priority >= pod.priority and other.uid != pod.uid
    ]


def room_of(node):
    """A request of `MAX_AMOUNT` stands for any larger one too, so no node has room for it."""
    room = {resource: min(amount, MAX_AMOUNT - 1) for resource, amount in node.allocatable.items()}
    return {GPU: 0} | room


def requested(pods):
    total = Counter()
    for pod in pods:
        for resource, amount in pod.requests.items():
            total[resource] += amount
    return total


def free_on(node, holders):
    free = Counter(room_of(node))
    free.subtract(requested(each.pod for each in holders if each.node == node.name))
    return free


def places(pod, nodes, holders):
    """How many pods like this one the nodes have room for."""
    return sum(
        max(0, min(free[resource] // amount for resource, amount in pod.requests.items()))
        for free in (free_on(node, holders) for node in nodes if accepts(node, pod))
    )


def accepts(node, pod):
    return not node.cordoned and pod.required_node in ("", node.name)
