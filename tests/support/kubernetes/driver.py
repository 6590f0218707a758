"""Stands in for the engine, and makes the objects that these tests need."""

from scheduler.cluster.kubernetes import LeaseTimings
from scheduler.cluster.port import Term, View
from scheduler.core.api.decisions import Bind, RecordEvent
from scheduler.core.api.events import Gone, Refused, Seen
from scheduler.core.api.objects.pod import Admission, Pod
from tests.support.waiting import until

ADMISSION = Admission("root.ml", "training", "ada")


def pod(name, *, metadata=None, **spec):
    containers = [{"name": "main", "image": "pause"}]
    return {
        "kind": "Pod",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {"schedulerName": "berthline", "containers": containers, **spec},
    }


def bind(pod, node="n1"):
    return Bind(pod, node, ADMISSION)


class Driver:
    def __init__(self, cluster, kube):
        self.cluster, self._kube = cluster, kube
        self._updates = []

    @property
    def updates(self):
        told = self.cluster.receive(0)
        self._updates += [each for each in told if not isinstance(each, View)]
        return self._updates

    @property
    def terms(self):
        return [each for each in self.updates if isinstance(each, Term)]

    @property
    def refusals(self):
        return [each for each in self.updates if isinstance(each, Refused)]

    def known(self, kind):
        """The objects of a kind by name, according to the current term's updates."""
        objects = {}
        for each in self.updates:
            if each is Term.ELECTED:
                objects.clear()
            elif isinstance(each, Seen) and isinstance(each.object, kind):
                objects[each.object.key] = each.object
            elif isinstance(each, Gone) and each.kind is kind:
                del objects[each.key]
        return {getattr(each, "name", each.key): each for each in objects.values()}

    def synced(self):
        until(lambda: self.terms[-1:] == [Term.SYNCED], "the lists")
        return self

    def create(self, manifest, kind=Pod):
        """Create an object, and return it as the watch brings it."""
        name = self._kube.create(manifest)["metadata"]["name"]
        return until(lambda: self.known(kind).get(name), name)

    def carry_out(self, *decisions):
        self.cluster.carry_out(decisions)

    def problem(self, words):
        return until(lambda: [p for p in self.cluster.problems() if words in p], words)[0]

    def flush(self, pod):
        """Return once every write so far has been sent: events go last."""
        self.carry_out(RecordEvent(pod, "Flushed", ""))
        until(lambda: "Flushed" in [event["reason"] for event in self._kube.events(pod.name)])


PATIENT = LeaseTimings(duration=60, renew_deadline=50, retry_period=0.5)
