"""The queues to show: those of a configuration, and those that only the scheduler still has."""

from dataclasses import dataclass

from scheduler.core.api.config import Config, QueueSpec, Quota
from scheduler.core.api.resources import Resources, without_flavors
from scheduler.models import Queue
from scheduler.services.rights import Rights


@dataclass(frozen=True)
class Entry:
    path: str
    spec: QueueSpec | None
    live: Queue | None

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def parent(self) -> str:
        return self.path.rpartition(".")[0]

    @property
    def levels(self) -> range:
        return range(self.path.count("."))

    @property
    def dynamic(self) -> bool:
        return self.spec is None and self.live is not None and self.live.dynamic

    @property
    def draining(self) -> bool:
        """Removed from the configuration, whether or not the scheduler has seen that yet."""
        return self.spec is None and not self.dynamic

    @property
    def in_use(self) -> Resources:
        """Use of a flavor is listed only where the queue's own quota names it."""
        quota = self.quota
        allocated = self.live.allocated if self.live else {}
        return without_flavors(allocated, but={*quota.max, *quota.guaranteed})

    @property
    def quota(self) -> Quota:
        if self.spec:
            return self.spec.quota
        live = self.live or Queue()
        return Quota(live.max, live.guaranteed, live.max_applications)


def entries(config: Config, rights: Rights) -> list[Entry]:
    """Return the queues that the person may edit, in depth-first order."""
    specs, live = dict(config.root.walk()), Queue.objects.in_bulk()
    paths = sorted(specs.keys() | live.keys(), key=lambda path: path.split("."))
    return [Entry(path, specs.get(path), live.get(path)) for path in paths if rights.leads(path)]
