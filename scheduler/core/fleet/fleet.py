"""The one door to the nodes and the filters."""

from collections.abc import Iterable, Iterator

from scheduler.core.fleet.filters.base import NODES, Filter, Topic
from scheduler.core.fleet.filters.node_affinity import NodeAffinity
from scheduler.core.fleet.filters.resources import Room
from scheduler.core.fleet.filters.taints import Cordon, Taints
from scheduler.core.fleet.fit import Fit
from scheduler.core.fleet.nodes import Mask, NodeTable
from scheduler.core.fleet.shape import Shape
from scheduler.core.fleet.volumes.binder import VolumeBinder
from scheduler.core.objects.cluster import Namespace, Node
from scheduler.core.objects.pod import Pod
from scheduler.core.objects.storage import StorageObject
from scheduler.core.resources import total


class Fleet:
    """Every change returns the topics that it stirs."""

    def __init__(self) -> None:
        self.nodes = nodes = NodeTable()
        self.namespaces: dict[str, Namespace] = {}
        self.volumes = VolumeBinder()
        self._filters: tuple[Filter, ...] = (
            Cordon(nodes),
            Taints(nodes),
            NodeAffinity(nodes),
            Room(nodes),
        )

    def fit(self, shape: Shape) -> Fit:
        for rule in self._filters:
            if rejection := rule.rejection(shape):
                return Fit(self.nodes.present, [[rejection]])
        return Fit(self.nodes.present, [rule.refusals(shape) for rule in self._filters])

    def choose(self, shape: Shape, candidates: Mask) -> str:
        """The best of some feasible nodes."""
        return self.nodes.names[self.nodes.first(candidates)]

    def occupy(self, pod: Pod, node: str) -> list[Topic]:
        slot = self.nodes.occupy(pod, node)
        return [topic for rule in self._filters for topic in rule.occupy(pod, slot)]

    def vacate(self, pod: Pod, node: str) -> list[Topic]:
        """Undo `occupy`, given the same pod."""
        slot = self.nodes.vacate(pod, node)
        return [topic for rule in self._filters for topic in rule.vacate(pod, slot)]

    def put_node(self, name: str, node: Node | None) -> Iterable[Topic]:
        if node == self.nodes.get(name):
            return ()
        self.nodes.put(name, node)
        return (NODES,)

    def put_namespace(self, name: str, namespace: Namespace | None) -> Iterable[Topic]:
        if namespace:
            self.namespaces[name] = namespace
        else:
            self.namespaces.pop(name, None)
        return ()

    def put_storage(self, kind: type, key: str, obj: StorageObject | None) -> Iterable[Topic]:
        return ()

    def recount(self) -> Iterator[str]:
        """Rebuild every total from the occupants, and name what differed."""
        nodes = self.nodes
        for name, slot in nodes.slots.items():
            held = total(pod.requests for pod in nodes.occupants[slot].values())
            if (recorded := nodes.used[slot]) != held:
                yield f"node {name} records {recorded}, its pods hold {held}"
                nodes.used[slot] = held
                nodes.refresh(slot, {*recorded, *held})
        for rule in self._filters:
            yield from rule.recount()
