"""What one leader has seen and requested, tracked without any of the core's code."""

from collections import Counter, defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from scheduler.cluster.port import Term, View
from scheduler.core.api.events import Gone, Refused, Seen, Write
from scheduler.core.api.objects.cluster import DisruptionBudget, Node
from scheduler.core.api.objects.devices import ResourceClaim, ResourceSlice
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from scheduler.core.api.quantity import MAX_AMOUNT
from tests.simulation.costs import all_priced, flavor_of
from tests.simulation.features import FLAVORS, GPU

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
        self.claims = self._objects[ResourceClaim]
        self.slices = self._objects[ResourceSlice]
        # The node of each pod whose claims are being reserved, by UID. Its Bind may follow.
        self.prepared = {}
        self.awaiting_claims = set()  # Those of them that the leader cannot have given up.
        self.narrowings = {}  # Of the pods that are being admitted, by UID.
        self._last_flavors = {}  # By UID and node, for the pods whose node has gone.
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
                if isinstance(seen, ResourceClaim):
                    self.awaiting_claims -= {each.uid for each in seen.reserved_for}
                elif isinstance(seen, Pod) and seen.terminating:
                    self.awaiting_claims.discard(seen.uid)
            case Gone(kind, key):
                if kind is Node:
                    self._lose_node(self.nodes[key])
                del self._objects[kind][key]
                if kind is Pod:
                    self.starting.pop(key, None)
            case Refused(Write.START, uid):
                self.starting.pop(uid, None)
            case Refused(Write.EVICTION, uid):
                self.removing.discard(uid)
            case Refused(Write.CLAIMS, uid):
                self.awaiting_claims.discard(uid)
            case Term.SYNCED:
                self._last_flavors.clear()
            case View():
                self.is_stale = news is View.STALE

    def holders(self):
        return [
            Holder(pod, self.node_of(pod))
            for uid, pod in self.pods.items()
            if has_started(pod) or uid in self.starting or uid in self.awaiting_claims
        ]

    def node_of(self, pod):
        prepared = self.prepared[pod.uid] if pod.uid in self.awaiting_claims else ""
        return pod.node or self.starting.get(pod.uid, prepared)

    def priced(self, holders, payers=()):
        """The pods, with their costs for requests. One that has no node has no flavor yet.

        Any one pod may pay for a shared claim: one of `payers`, or else one that has a node.
        """
        holders = sorted(holders, key=lambda each: (each.pod.uid not in payers, not each.node))
        return all_priced(
            ((pod, [self._flavor_on(pod, node)]) for pod, node in holders), self.claims
        )

    def priced_at_worst(self, holders):
        """The same, but an admitted pod costs every flavor that its scheduler may give it."""
        flavors = (
            (pod, [self._flavor_on(pod, node)] if node or is_ours(pod) else self._open_to(pod))
            for pod, node in holders
        )
        return all_priced(flavors, self.claims)

    def narrowed(self, pod):
        """The pod as it will be once its admission has been written."""
        narrowing = self.narrowings.get(pod.uid)
        if not narrowing or QUOTA_GATE not in pod.gates:
            return pod
        if own := pod.constraints.node_affinity:
            (added,) = narrowing
            narrowing = tuple(replace(term, labels=term.labels + added.labels) for term in own)
        return replace(pod, constraints=replace(pod.constraints, node_affinity=narrowing))

    def _open_to(self, pod):
        nodes = (node for node in self.nodes.values() if selects(self.narrowed(pod), node))
        return FLAVORS.keys() & map(flavor_of, nodes)

    def _flavor_on(self, pod, node):
        if node in self.nodes:
            return flavor_of(self.nodes[node])
        return self._last_flavors.get((pod.uid, node), "")

    def _lose_node(self, lost):
        placed = [(pod.uid, node) for pod, node in self.holders()]
        for uid, node in [*placed, *self.prepared.items()]:
            if node == lost.name:
                self._last_flavors[uid, node] = flavor_of(lost)
                self.awaiting_claims.discard(uid)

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


def lacking(cost, free):
    """The resources that a node has too little of. It counts none of them by flavor."""
    return {name for name, amount in cost.items() if "@" not in name and amount > free[name]}


def places(pod, nodes, holders):
    """How many pods like this one the nodes have room for."""
    return sum(
        max(0, min(free[resource] // amount for resource, amount in pod.requests.items()))
        for free in (free_on(node, holders) for node in nodes if accepts(node, pod))
    )


def accepts(node, pod):
    has_domain = not pod.topology.required or pod.topology.required in node.labels
    return not node.cordoned and has_domain and selects(pod, node)


def selects(pod, node):
    """Whether the pod's node selector and required node affinity allow the node."""
    terms = pod.constraints.node_affinity
    return pod.constraints.node_selector.matches(node.labels) and (
        terms is None or any(term.matches(node.name, node.labels) for term in terms)
    )
