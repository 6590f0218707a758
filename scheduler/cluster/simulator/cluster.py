"""A cluster adapter over an in-memory API server, with methods for tests to change the cluster."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from scheduler.cluster.port import Cluster, Term, Update
from scheduler.cluster.simulator.claim_controller import ClaimController
from scheduler.cluster.simulator.device_manifests import TEMPLATE_KIND
from scheduler.cluster.simulator.foreign import ForeignScheduler
from scheduler.cluster.simulator.job_controller import JobController
from scheduler.cluster.simulator.kubelet import Kubelet
from scheduler.cluster.simulator.manifests import Manifest
from scheduler.cluster.simulator.replicas import Replicas
from scheduler.cluster.simulator.server import TYPES, ApiServer, Stored
from scheduler.cluster.simulator.spark import SparkDrivers
from scheduler.cluster.simulator.timeline import Timeline
from scheduler.cluster.simulator.volumes import Volumes
from scheduler.cluster.simulator.writes import Writes
from scheduler.core.api.decisions import Decision, RecordEvent, RecordJobEvent
from scheduler.core.api.events import ClusterObject, Gone, Seen, Write
from scheduler.core.api.objects.devices import ResourceClaim
from scheduler.core.api.objects.pod import Pod

T = TypeVar("T", bound=ClusterObject)


class SimulatedCluster(Cluster):
    """Is not thread-safe. Simulated controllers and timers run only during `receive`.

    Objects are named by `name`, or by `namespace/name` outside the namespace `default`.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self.timeline = Timeline(clock)
        self.write_delay = 0.0  # The seconds between a decision and its write being applied.
        self.server = server = ApiServer(self.timeline)
        self.kubelet = Kubelet(server)
        self._replicas = Replicas(server, self.kubelet)
        self._writes = Writes(
            server, self.kubelet, JobController(server, self.kubelet), self._notify
        )
        self.spark = SparkDrivers(server, self.kubelet)
        ForeignScheduler(server, self.kubelet)
        Volumes(server)
        self._claims = ClaimController(server)
        self._updates: list[Update] = []
        self._leading = False
        self._term = 0
        for kind in TYPES:
            server.watch(kind, self._changed)

    def start(self) -> None:
        self._leading = True
        self._updates.append(Term.ELECTED)
        self._updates.extend(Seen(each) for kind in TYPES for each in self.server.listed(kind))
        self._updates.append(Term.SYNCED)

    def receive(self, timeout: float) -> Sequence[Update]:
        self.timeline.catch_up()
        if not self._updates and timeout > 0:
            time.sleep(min(timeout, self.timeline.until_next()))
            self.timeline.catch_up()
        updates, self._updates = self._updates, []
        return updates

    def carry_out(self, decisions: Sequence[Decision]) -> None:
        if self.write_delay:
            self.timeline.after(self.write_delay, partial(self._apply, decisions, self._term))
        else:
            self._apply(decisions, self._term)

    def stop(self) -> None:
        self._leading = False
        self._term += 1

    def restart(self) -> None:
        """Begin a new term as after a crash: unread updates and delayed writes are lost."""
        self.stop()
        self._updates = [Term.DEPOSED]
        self.start()

    def refuse(
        self, times: int = 1, write: Write = Write.START, message: str = "denied by a webhook"
    ) -> None:
        """Refuse the next binds, or the next writes of another kind."""
        self._writes.planned_refusals[write].extend([message] * times)

    def create(self, *manifests: Manifest) -> None:
        for manifest in manifests:
            if manifest["kind"] == TEMPLATE_KIND:
                self._claims.add_template(manifest)
            else:
                self.server.create(manifest)

    def keep_alive(self, template: Manifest, count: int) -> None:
        """Keep this many copies of a pod, named `<name>-0`, `<name>-1` and so on."""
        self._replicas.keep(template, count)

    def patch(self, name: str, patch: Manifest, kind: type[ClusterObject] = Pod) -> None:
        self.server.patch(self._find(kind, name), patch)

    def delete(self, name: str, kind: type[ClusterObject] = Pod, grace: float | None = 0) -> None:
        """Delete an object. If `grace` is None, a pod gets its own grace period."""
        stored = self._find(kind, name)
        if isinstance(stored.object, Pod):
            self.kubelet.delete(stored.object, grace)
        elif kind is ResourceClaim:
            self._claims.delete(self._find(ResourceClaim, name))
        else:
            self.server.remove(stored)

    def resize(self, name: str, **requests: str) -> None:
        self.kubelet.resize(self._find(Pod, name), requests)

    def end(self, name: str, phase: str = "Succeeded") -> None:
        self.kubelet.finish(self.pod(name), phase)

    def manifest(self, name: str, kind: type[ClusterObject] = Pod) -> Manifest:
        return self._find(kind, name).manifest

    def pod(self, name: str) -> Pod:
        return self._find(Pod, name).object

    def pods(self) -> list[Pod]:
        """Return the pods that have not finished."""
        return self.server.listed(Pod)

    def placed(self) -> dict[str, str]:
        """The node of each unfinished pod that has one, by the pod's name."""
        return {pod.name: pod.node for pod in self.pods() if pod.node}

    @property
    def events(self) -> Sequence[RecordEvent]:
        """The latest Kubernetes events, oldest first."""
        return self._writes.events

    @property
    def job_events(self) -> Sequence[RecordJobEvent]:
        """The latest Kubernetes events of Jobs, oldest first."""
        return self._writes.job_events

    def _find(self, kind: type[T], name: str) -> Stored[T]:
        if stored := self.server.get(kind, name) or self.server.get(kind, f"default/{name}"):
            return stored
        raise LookupError(f"there is no {kind.__name__} named {name}")

    def _apply(self, decisions: Sequence[Decision], term: int) -> None:
        if self._leading and term == self._term:
            for decision in decisions:
                self._writes.carry_out(decision)

    def _changed(self, before: ClusterObject | None, after: ClusterObject | None) -> None:
        if after:
            self._notify(Seen(after))
        elif before:
            self._notify(Gone(type(before), before.key))

    def _notify(self, update: Update) -> None:
        if self._leading:
            self._updates.append(update)
