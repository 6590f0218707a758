"""The one door to the nodes, the filters and the preferences."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from scheduler.core.fleet.census import Census
from scheduler.core.fleet.filters.attach_limits import AttachLimits
from scheduler.core.fleet.filters.base import (
    NAMESPACES,
    NODES,
    ROOM,
    Filter,
    Ledger,
    Refusal,
    Topic,
)
from scheduler.core.fleet.filters.node_affinity import NodeAffinity, PinnedNodes
from scheduler.core.fleet.filters.pod_affinity import PodAffinity
from scheduler.core.fleet.filters.ports import HostPorts
from scheduler.core.fleet.filters.resources import Room
from scheduler.core.fleet.filters.spread import TopologySpread
from scheduler.core.fleet.filters.taints import Cordon, Taints
from scheduler.core.fleet.filters.volume_binding import VolumeBinding
from scheduler.core.fleet.filters.volume_restrictions import InlineDisks, SinglePodClaims
from scheduler.core.fleet.filters.volume_zones import VolumeZones
from scheduler.core.fleet.fit import Fit
from scheduler.core.fleet.nodes import Mask, NodeTable
from scheduler.core.fleet.preferences.base import Preference
from scheduler.core.fleet.preferences.nodes import FewTaints, PreferredNodes
from scheduler.core.fleet.preferences.pods import EvenSpread, PreferredPods
from scheduler.core.fleet.shape import Shape
from scheduler.core.fleet.topology import Topology
from scheduler.core.fleet.volumes.attachments import Attachments
from scheduler.core.fleet.volumes.binder import VolumeBinder
from scheduler.core.fleet.volumes.storage import Storage
from scheduler.core.fleet.volumes.supply import Supply
from scheduler.core.objects.cluster import Namespace, Node
from scheduler.core.objects.pod import Pod
from scheduler.core.objects.storage import StorageObject


class Fleet:
    """Every change returns the topics that it stirs."""

    def __init__(self) -> None:
        self.nodes = nodes = NodeTable()
        self.namespaces: dict[str, Namespace] = {}
        self._census = census = Census(nodes, self.namespaces)
        topology = Topology(nodes, census)
        storage = Storage()
        supply = Supply(nodes, storage)
        self.volumes = VolumeBinder(nodes, storage, supply)
        self._attachments = attachments = Attachments(nodes, storage)
        # In kube-scheduler's order, which decides the reason that a node is counted under.
        self._filters: tuple[Filter, ...] = (
            PinnedNodes(nodes),
            Cordon(nodes),
            Taints(nodes),
            NodeAffinity(nodes),
            HostPorts(nodes),
            Room(nodes),
            InlineDisks(nodes),
            SinglePodClaims(nodes, storage),
            AttachLimits(nodes, storage, attachments),
            VolumeBinding(nodes, storage, supply),
            VolumeZones(nodes, storage),
            TopologySpread(nodes, topology),
            PodAffinity(nodes, census),
        )
        self._preferences: tuple[Preference, ...] = (
            FewTaints(nodes),
            PreferredNodes(nodes),
            EvenSpread(nodes, topology),
            PreferredPods(nodes, census),
        )
        self._ledgers: list[Ledger] = [census, attachments.users, attachments]
        self._ledgers += [ledger for rule in self._filters for ledger in rule.ledgers]
        self._ledgers += [ledger for rule in self._preferences for ledger in rule.ledgers]

    def fit(self, shape: Shape) -> Fit:
        for rule in self._filters:
            if rejection := rule.rejection(shape):
                return Fit(self.nodes.present, (), rejection)
        stages: list[Sequence[Refusal]] = []
        for rule in self._filters:
            if refusals := rule.refusals(shape):
                stages += [refusals] if rule.reports_all else zip(refusals)
        return Fit(self.nodes.present, stages)

    def choose(self, shape: Shape, candidates: Mask) -> str:
        """The best of some feasible nodes: by preferences, then by the node sort policy."""
        weighted = [
            preference.weight * scores
            for preference in self._preferences
            if (scores := preference.scores(shape, candidates)) is not None
        ]
        if weighted:
            totals = np.where(candidates, sum(weighted), -1)
            candidates = totals == totals.max()
        return self.nodes.names[self.nodes.first(candidates)]

    def occupy(self, pod: Pod, node: str) -> list[Topic]:
        slot = self.nodes.occupy(pod, node)
        return [topic for ledger in self._ledgers for topic in ledger.occupy(pod, slot)]

    def vacate(self, pod: Pod, node: str) -> list[Topic]:
        """Undo `occupy`, given the same pod."""
        slot = self.nodes.vacate(pod, node)
        return [ROOM, *(topic for ledger in self._ledgers for topic in ledger.vacate(pod, slot))]

    def put_node(self, name: str, node: Node | None) -> Iterable[Topic]:
        if node == self.nodes.get(name):
            return ()
        self.nodes.put(name, node)
        return (NODES,)

    def put_namespace(self, name: str, namespace: Namespace | None) -> Iterable[Topic]:
        old = self.namespaces.pop(name, None)
        if namespace:
            self.namespaces[name] = namespace
        if (old.labels if old else {}) == (namespace.labels if namespace else {}):
            return ()
        self._census.namespace_relabelled()
        return (NAMESPACES,)

    def put_storage(self, kind: type, key: str, obj: StorageObject | None) -> Iterable[Topic]:
        old = self.volumes.seen(kind, key)
        if obj == old:
            return ()
        return self.volumes.observe(kind, key, obj) + self._attachments.follow(old, obj)

    def recount(self) -> Iterator[str]:
        """Rebuild every total from the occupants, and name what differed."""
        yield from self.nodes.recount()
        for ledger in self._ledgers:
            yield from ledger.recount()
