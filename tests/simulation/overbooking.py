"""Looks at the cluster's own pods for a node or a queue that we have overfilled.

What others do cannot be held against us. So a node or a limit counts at the largest that it has
been, a pod at its smallest, and a pod that another scheduler placed takes no room. A node
that has vanished or changed its flavor has none.
"""

import math
from collections import Counter, defaultdict

from msgspec.structs import replace

from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Pod
from tests.simulation.costs import flavor_of, priced
from tests.simulation.features import FLAVORS, GPU
from tests.simulation.knowledge import has_started, is_metered, is_ours

LIMITED = ["cpu", *(f"{name}@{flavor}" for name in ("cpu", GPU) for flavor in FLAVORS)]


class Overbooking:
    def __init__(self, truth):
        self._truth = truth
        self._largest_nodes = defaultdict(Counter)
        self._largest_limits = Counter()
        self._flavors = {}
        self._smallest_pods = {}
        self._excused = set()
        truth.server.watch(Node, self._node_changed)
        truth.server.watch(Pod, self._pod_changed)

    def allow(self, limits):
        # A leader that starts after a queue was removed cannot know the limits that it had.
        for path, resource in self._largest_limits:
            if path not in limits.queues:
                self._largest_limits[path, resource] = math.inf
        for path in limits.queues:
            most = limits.max(path)
            self._largest_limits |= Counter({(path, r): most.get(r, math.inf) for r in LIMITED})

    def excuse(self, pod):
        self._excused.add(pod.uid)

    def check(self):
        on_nodes, in_queues = Counter(), Counter()
        for pod in self._truth.pods():
            if not has_started(pod) or not is_metered(pod) or pod.uid in self._excused:
                continue
            requests, path = self._smallest_pods[pod.uid], pod.submission.queue
            for resource, amount in requests.items() if is_ours(pod) else ():
                on_nodes[pod.node, resource] += amount
            cost = priced(replace(pod, requests=requests), self._flavors.get(pod.node)).requests
            while path:
                for resource in cost.keys() & LIMITED:
                    in_queues[path, resource] += cost[resource]
                path = path.rpartition(".")[0]
        for (node, resource), used in on_nodes.items():
            assert used <= self._largest_nodes[node][resource], f"{node} is overbooked in truth"
        for key, used in sorted(in_queues.items()):
            assert used <= self._largest_limits[key], f"{' '.join(key)} is overbooked in truth"

    def _node_changed(self, before, node):
        name, flavor = (node or before).name, flavor_of(node) if node else ""
        if self._flavors.setdefault(name, flavor) != flavor:
            self._flavors[name] = ""
        if node:
            self._largest_nodes[node.name] |= Counter(node.allocatable)

    def _pod_changed(self, before, pod):
        if pod and (not before or before.requests != pod.requests):
            requests = Counter(pod.requests)
            self._smallest_pods[pod.uid] = requests & self._smallest_pods.get(pod.uid, requests)
