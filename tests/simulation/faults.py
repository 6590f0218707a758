"""What goes wrong around the scheduler: in the watches, on the nodes and at the database."""

from scheduler.cluster.simulator.device_manifests import resource_slice
from scheduler.cluster.simulator.manifests import node
from scheduler.core.api.objects.cluster import DisruptionBudget, Node
from scheduler.core.api.objects.devices import ResourceClaim, ResourceSlice
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import Job, PodGroup, SucceededMember
from tests.simulation.features import DRIVER, FLAVORS, GPU, flavor_labels
from tests.simulation.link import WriteFault

WATCHED = [*[Pod] * 4, Node, Node, DisruptionBudget, Job, PodGroup, SucceededMember]


class Faults:
    def __init__(self, stage, truth, link, database):
        self._stage, self._truth, self._link, self._database = stage, truth, link, database
        self._pick = stage.pick
        self.moves = [
            *(self.delay_watch, self.silence_watch, self.expire_watch),
            *(self.resize_node, self.lose_node, self.cordon_node, self.hold_pods),
            *(self.lose_database, self.slow_database, self.roll_back_database),
        ]
        self._watched = list(WATCHED)
        if stage.features.flavors:
            self.moves.append(self.change_flavor)
        if stage.features.claims:
            self.moves.append(self.republish_devices)
            self._watched += [*[ResourceClaim] * 6, ResourceSlice]
        link.write_faults, link.odds = stage.some_of(WriteFault, 0.5), stage.pick([0.1, 0.3, 0.6])

    def stop(self):
        """Stop injecting faults. Those under way finish, and pods with finalizers stay for ever."""
        self._link.write_faults = []
        if self._link.watches:
            self._link.watches.lags.clear()

    def delay_watch(self):
        if watches := self._link.watches:
            kind, seconds = self._pick(self._watched), self._pick([1, 3, 8])
            self._stage.note("watch delayed", kind.__name__, seconds)
            watches.lags[kind] = seconds

    def silence_watch(self):
        self._silence(self._pick(self._watched), self._pick([3, 8, 20]))

    def expire_watch(self):
        """What happens during the silence is never replayed: a new list shows only the outcome."""
        kind, seconds = self._pick(self._watched), self._pick([2, 8])
        self._silence(kind, seconds)
        self._link.relist_after(seconds, kind)

    def resize_node(self):
        if nodes := self._truth.nodes():
            old, cores = self._pick(nodes), self._pick([1, 2, 6])
            change = "shrinks" if cores * 1000 < old.allocatable["cpu"] else "grows"
            self._stage.note(f"node {change}", old.name, cores)
            self._truth.patch(old.name, {"status": {"allocatable": {"cpu": str(cores)}}}, Node)

    def lose_node(self):
        """Delete a node and leave its pods. Later the node returns, or the pods are collected."""
        if nodes := self._truth.nodes():
            lost = self._pick(nodes)
            self._stage.note("node vanishes", lost.name)
            self._truth.delete(lost.name, Node)
            sequel = self._pick([self._return_node, self._return_node, self._collect_pods])
            self._truth.timeline.after(self._pick([0, 2, 8]), lambda: sequel(lost))

    def cordon_node(self):
        if nodes := self._truth.nodes():
            chosen = self._pick(nodes)
            self._stage.note("node cordoned or opened", chosen.name)
            self._truth.patch(chosen.name, {"spec": {"unschedulable": not chosen.cordoned}}, Node)

    def change_flavor(self):
        if nodes := self._truth.nodes():
            name, labels = self._pick(nodes).name, flavor_labels(self._stage)
            self._stage.note("node changes flavor", name, labels)
            removed = {key: None for each in FLAVORS.values() for key in each}
            self._truth.patch(name, {"metadata": {"labels": removed | labels}}, Node)

    def republish_devices(self):
        """As when a driver restarts: its slice goes, and comes back with more or fewer devices."""
        if slices := self._truth.server.listed(ResourceSlice):
            old, count = self._pick(slices), self._pick([2, 3])
            self._stage.note("devices republished", old.node, count)
            self._truth.delete(old.name, ResourceSlice)
            new = resource_slice(DRIVER, old.node, count)
            self._truth.timeline.after(self._pick([0, 4]), lambda: self._truth.create(new))

    def hold_pods(self):
        """Once deleted or evicted, these never finish terminating."""
        for pod in self._stage.some_of(self._truth.pods(), 0.4):
            self._stage.note("pod held by a finalizer", pod.name)
            self._truth.patch(pod.name, {"metadata": {"finalizers": ["example.com/hold"]}})

    def lose_database(self):
        self._stage.note("database away", seconds := self._pick([2, 6, 20]))
        self._database.away_until = self._stage.clock() + seconds

    def slow_database(self):
        self._stage.note("database slow", seconds := self._pick([6, 20]))
        self._database.slow_until = self._stage.clock() + seconds

    def roll_back_database(self):
        """As when a replica that trails is promoted."""
        earlier = {table: dict(rows) for table, rows in self._database.rows.items()}
        self._stage.note("database rolled back", seconds := self._pick([1, 4]))
        self._truth.timeline.after(seconds, lambda: self._database.roll_back(earlier))

    def _silence(self, kind, seconds):
        if watches := self._link.watches:
            self._stage.note("watch silent", kind.__name__, seconds)
            watches.silent_until[kind] = self._stage.clock() + seconds
            if kind in (Pod, Node) and self._stage.chance(0.3):
                self._stage.note("silence noticed")
                watches.stale_until = watches.silent_until[kind]

    def _return_node(self, lost):
        self._stage.note("node returns", lost.name, cores := self._pick(["2", "4"]))
        gpus = {GPU: str(lost.allocatable.get(GPU, 0))}
        self._truth.create(node(lost.name, cores, extra=gpus, labels=lost.labels))

    def _collect_pods(self, lost):
        for pod in self._truth.pods():
            if pod.node == lost.name:
                self._truth.kubelet.delete(pod, 0)
