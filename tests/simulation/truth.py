"""The cluster as it really is, whatever the scheduler has heard of it."""

import itertools
from collections import Counter

from scheduler.cluster.simulator import SimulatedCluster, foreign, manifests
from scheduler.cluster.simulator.claim_writes import ClaimWrites
from scheduler.cluster.simulator.device_manifests import resource_claim, using
from scheduler.core.api.decisions import ReserveClaims
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.devices import ResourceClaim
from scheduler.core.api.objects.pod import Pod
from tests.simulation.costs import DEVICES
from tests.simulation.devices import held_by, node_of
from tests.simulation.features import DRIVER
from tests.simulation.knowledge import gang_of


class Truth(SimulatedCluster):
    """Adds finalizers: a pod that has one never finishes terminating."""

    def __init__(self, clock):
        super().__init__(clock)
        self._remove, self.server.remove = self.server.remove, self._remove_unless_held
        self.succeeded = Counter()  # The members that have ever succeeded, by their gang.
        self._rivals = itertools.count()
        self.server.watch(Pod, self._count_success)
        self.start()

    def nodes(self):
        return self.server.listed(Node)

    def has(self, pod):
        stored = self.server.current(pod)
        return bool(stored and not stored.finished)

    def recreate(self, pod):
        """Put a new pod, which waits, under its name. Jobs and Spark never use a name again."""
        manifest = self.manifest(pod.name)
        metadata = manifest["metadata"] | {"deletionTimestamp": None}
        spec = manifest["spec"] | {"nodeName": None}
        self.delete(pod.name)
        is_named_once = pod.drives or (pod.controller and pod.controller.kind in ("Job", "Pod"))
        if not self.has(pod) and not is_named_once:
            self.create(manifest | {"metadata": metadata, "spec": spec, "status": {}})

    def give_to_a_stranger(self, allocation):
        """Start another scheduler's pod on the devices of an allocation, if they are still free."""
        claims = self.server.listed(ResourceClaim)
        if not allocation or any(held_by(allocation) & held_by(each.allocation) for each in claims):
            return
        name, count = f"rival{next(self._rivals)}", len(allocation.devices)
        claim = resource_claim(name, DRIVER, count)
        placed = {"schedulerName": foreign.NAME, "nodeName": node_of(allocation)}
        labels, spec = {DEVICES: str(count)}, placed | using(claim)
        self.create(claim, manifests.pod(name, "1m", labels=labels, lifetime=10, **spec))
        choice = self._find(ResourceClaim, name).object, allocation
        ClaimWrites(self.server).reserve(ReserveClaims(self.pod(name), (choice,)))

    def _count_success(self, before, after):
        stored = None if after else self.server.current(before)
        if stored and stored.manifest["status"]["phase"] == "Succeeded":
            self.succeeded[gang_of(before)] += 1

    def _remove_unless_held(self, stored):
        if stored.finished or not stored.manifest["metadata"].get("finalizers"):
            self._remove(stored)
        elif not stored.object.terminating:
            deleted = {"deletionTimestamp": self.timeline.timestamp()}
            self.server.patch(stored, {"metadata": deleted})
