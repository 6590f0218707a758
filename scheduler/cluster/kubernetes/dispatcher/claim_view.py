"""What the dispatcher knows of resource claims: from their watch, and from its own requests."""

from collections.abc import Callable

from scheduler.cluster.kubernetes.informer.object_store import Name, ObjectStore
from scheduler.core.api.objects.devices import ResourceClaim
from scheduler.core.api.objects.pod import Pod


class ClaimView:
    """The resourceVersions of one kind are compared as numbers, as kube-scheduler compares them."""

    def __init__(self, store: ObjectStore, current_pod: Callable[[Pod], Pod | None]) -> None:
        self.current_pod = current_pod
        self._store = store
        self._answers: dict[Name, ResourceClaim] = {}  # Those that may be ahead of the watch.

    @property
    def is_broken(self) -> bool:
        """While this holds, the core has been told to allocate nothing."""
        return not self._store.version

    def watched(self, name: Name) -> ResourceClaim | None:
        claim = self._store.get(name)
        return claim if isinstance(claim, ResourceClaim) else None

    def latest(self, name: Name) -> ResourceClaim | None:
        """Return None if the claim must be read, which includes while the watch is broken."""
        if self.is_broken:
            return None
        return self.watched(name) if self.is_shown(name) else self._answers[name]

    def record(self, answer: ResourceClaim) -> None:
        self._answers[answer.namespace, answer.name] = answer

    def is_shown(self, name: Name) -> bool:
        """Whether the core has been told of every version of the claim that we wrote or read."""
        answer = self._answers.get(name)
        if self.is_broken or (answer and int(answer.version) > int(self._store.version)):
            return False
        self._answers.pop(name, None)
        return True
