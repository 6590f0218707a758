"""Controllers that keep a number of pods alive, and so bring back the victims of preemption."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from scheduler.cluster.simulator.kubelet import Kubelet
from scheduler.cluster.simulator.manifests import Manifest
from scheduler.cluster.simulator.server import ApiServer, address_of
from scheduler.core.api.objects.pod import Pod


@dataclass
class _ReplicaSet:
    uid: str
    template: Manifest
    count: int = 0
    alive: dict[str, Pod] = field(default_factory=dict)
    serials: Iterator[int] = field(default_factory=itertools.count)


class Replicas:
    def __init__(self, server: ApiServer, kubelet: Kubelet) -> None:
        self._server = server
        self._kubelet = kubelet
        self._sets: dict[str, _ReplicaSet] = {}
        server.watch(Pod, self._changed)

    def keep(self, template: Manifest, count: int) -> None:
        """Pods are named after the template, with a serial. Call again to change the count."""
        uid = f"replicas-of-{address_of(template).replace('/', '-')}"
        replicas = self._sets.setdefault(uid, _ReplicaSet(uid, template))
        replicas.template, replicas.count = template, count
        self._reconcile(replicas)

    def _changed(self, before: Pod | None, after: Pod | None) -> None:
        pod = after or before
        if not pod or not pod.controller or not (replicas := self._sets.get(pod.controller.uid)):
            return
        if after and not after.terminating:
            replicas.alive[pod.uid] = after
        elif replicas.alive.pop(pod.uid, None):
            self._server.timeline.after(0, partial(self._reconcile, replicas))
        if not after:
            self._server.timeline.after(0, partial(self._kubelet.delete, pod))

    def _reconcile(self, replicas: _ReplicaSet) -> None:
        placed_first = sorted(replicas.alive.values(), key=lambda pod: not pod.node)
        for surplus in placed_first[replicas.count :]:
            self._kubelet.delete(surplus)
        metadata = replicas.template["metadata"]
        identity = {"name": metadata["name"], "uid": replicas.uid}
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "controller": True} | identity
        for _ in range(replicas.count - len(replicas.alive)):
            name = f"{metadata['name']}-{next(replicas.serials)}"
            own = {"name": name, "ownerReferences": [owner]}
            self._server.create(replicas.template | {"metadata": metadata | own})
