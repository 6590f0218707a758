"""A gang that requires a topology runs within one domain of it."""

from collections import defaultdict

from scheduler.core.api.objects.cluster import Node
from tests.simulation.knowledge import gang_of, is_ours, selects


def judge_start(known, pod, node):
    """`node` is empty for an admission, whose narrowing `known` already has."""
    if not (label := pod.topology.required) or (not node and is_ours(pod)):
        return
    own = _domains(known, pod, node)
    assert None not in own, f"{pod.name} may get a node that is in no domain of {label}"
    assert len(own) <= 1, f"{pod.name} may get any of the domains {sorted(own)}"
    peers = [
        _domains(known, peer, known.node_of(peer))
        for peer in known.staying()
        if gang_of(peer) == gang_of(pod) and peer.uid != pod.uid
        if known.node_of(peer) or not is_ours(peer)
    ]
    if theirs := set().union(*peers) - {None}:
        assert own <= theirs, f"{pod.name} starts in {own}, outside its gang's domain {theirs}"


def _domains(known, pod, node):
    """The domain of the pod's node, or else those of the nodes that its scheduler may give it."""
    if node:
        nodes = [known.nodes[node]] if node in known.nodes else []
    else:
        nodes = [each for each in known.nodes.values() if selects(known.narrowed(pod), each)]
    return {each.labels.get(pod.topology.required) for each in nodes}


class SplitGangs:
    """Looks at the cluster's own pods for a gang that runs in two domains."""

    def __init__(self, truth):
        self._truth = truth
        self._excused = set()
        self._asked_to_go = set()
        truth.server.watch(Node, self._node_changed)

    def excuse(self, pod):
        """The scheduler could not know that this member would run, or go on running."""
        self._excused.add(gang_of(pod))

    def expect_to_go(self, victims):
        """If such an eviction is slow or refused, its gang may have started afresh elsewhere."""
        self._asked_to_go.update(pod.uid for pod in victims)

    def check(self):
        labels = {node.name: node.labels for node in self._truth.nodes()}
        domains = defaultdict(set)
        for pod in self._truth.pods():
            if pod.uid in self._asked_to_go and not pod.terminating:
                self.excuse(pod)
            if pod.topology.required and pod.node in labels and not pod.terminating:
                domains[gang_of(pod)].add(labels[pod.node].get(pod.topology.required))
        for gang in domains.keys() - self._excused:
            is_together = len(domains[gang]) == 1 and None not in domains[gang]
            assert is_together, f"the gang {gang} is split in truth: {domains[gang]}"

    def _node_changed(self, before, after):
        """While a member's node is missing, nothing says which domain it is in."""
        if not (before and after):
            for pod in self._truth.pods():
                if pod.node == (before or after).name:
                    self.excuse(pod)
