"""The queue tree: it follows the configuration without ever dropping a queue in use."""

import math
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace
from sortedcontainers import SortedList

from scheduler.core.api.config import DEFAULT_CONFIG, ROOT, Config, QueueSpec, Quota
from scheduler.core.api.overlay import NO_OVERLAY, Overlay, Pause
from scheduler.core.api.properties import inherit
from scheduler.core.api.resources import add
from scheduler.core.state.journal import Journal
from scheduler.core.state.queue import Lifecycle, Queue

# An idle dynamic queue is kept for this many seconds, so that it survives a gap between two jobs.
IDLE_QUEUE_SECONDS = 60.0


class QueueTree:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.config = DEFAULT_CONFIG
        self.root = Queue(QueueSpec(ROOT, is_parent=True), None, Lifecycle.CONFIGURED)
        self.by_path = {ROOT: self.root}
        self._expiries: SortedList[tuple[float, str]] = SortedList()
        self.overlay = NO_OVERLAY
        self.next_expiry = math.inf  # When a grant or a maintenance window next ends.
        self._granted: dict[str, dict[str, int]] = {}
        self._pauses: dict[str, Pause] = {}

    def configure(self, config: Config) -> None:
        self.config = config
        self._configure(self.root, config.root)
        for queue in self.by_path.values():
            self._journal.queues.add(queue.path)
            self.note_if_idle(queue)

    def apply_overlay(self, overlay: Overlay) -> Collection[Queue]:
        """Apply the current grants and pauses. Returns the changed queues and their descendants."""
        old_granted, old_pauses = self._granted, self._pauses
        self.overlay = overlay = overlay.at(self._journal.now)
        self.next_expiry = min((each.until for each in overlay.grants), default=math.inf)
        self.next_expiry = min([self.next_expiry, *(each.until for each in overlay.windows)])
        self._granted, self._pauses = {}, {pause.queue: pause for pause in overlay.pauses}
        for grant in overlay.grants:
            add(self._granted.setdefault(grant.queue, {}), grant.resources)
        paths = {*_differing(old_granted, self._granted), *_differing(old_pauses, self._pauses)}
        changed: dict[Queue, None] = {}
        # An ancestor's path sorts first, so its descendants are updated with it and then skipped.
        for top in filter(None, map(self.by_path.get, sorted(paths))):
            for queue in () if top in changed else self.below(top):
                self._apply_overlay_to(queue)
                self._journal.queues.add(queue.path)
                changed[queue] = None
        return changed

    def find(self, path: str) -> Queue | None:
        """A queue as the placement rules see it."""
        queue = self.by_path.get(path)
        return queue if queue and queue.lifecycle is not Lifecycle.REMEMBERED else None

    def ensure(self, path: str, lifecycle: Lifecycle) -> Queue:
        """The queue at a path, with any missing level made as `lifecycle`."""
        queue = self.root
        names = path.split(".")[1:]
        for depth, name in enumerate(names, 1):
            if name not in queue.children:
                template = queue.template
                leaf = QueueSpec(name, quota=template.quota, properties=template.properties)
                spec = leaf if depth == len(names) else QueueSpec(name, is_parent=True)
                self._add(spec, queue, lifecycle)
            queue = queue.children[name]
            if queue.lifecycle is Lifecycle.REMEMBERED:
                queue.lifecycle = lifecycle
        return queue

    def set_namespace_quota(self, queue: Queue, source: tuple[str, Quota] | None) -> bool:
        """Returns whether the queue's quota has changed."""
        before, queue.namespace_quota = queue.quota, source
        _follow_source(queue)
        self._journal.queues.add(queue.path)
        return queue.quota != before

    def note_if_idle(self, queue: Queue) -> None:
        if _is_idle(queue):
            delay = 0.0 if queue.draining else IDLE_QUEUE_SECONDS
            queue.expires = self._journal.now + delay
            self._expiries.add((queue.expires, queue.path))

    def sweep(self) -> list[Queue]:
        """Remove the queues that have drained, or stood idle for long enough."""
        removed = []
        while self._expiries and self._expiries[0][0] <= self._journal.now:
            at, path = self._expiries.pop(0)
            queue = self.by_path.get(path)
            if queue and queue.parent and queue.expires == at and _is_idle(queue):
                del self.by_path[path], queue.parent.children[queue.spec.name]
                self._journal.queue_changed(path, "removed")
                self.note_if_idle(queue.parent)
                removed.append(queue)
        return removed

    def below(self, queue: Queue) -> Iterator[Queue]:
        """A queue and its descendants, parents first."""
        yield queue
        for child in queue.children.values():
            yield from self.below(child)

    def _configure(self, queue: Queue, spec: QueueSpec) -> None:
        queue.lifecycle, queue.namespace_quota = Lifecycle.CONFIGURED, None
        inherited = queue.parent.properties if queue.parent else {}
        queue.apply_spec(spec, inherit(inherited, spec.properties))
        for child in spec.children:
            known = queue.children.get(child.name)
            self._configure(known or self._add(child, queue, Lifecycle.CONFIGURED), child)
        listed = {child.name for child in spec.children}
        for unlisted in (child for name, child in queue.children.items() if name not in listed):
            for each in self.below(unlisted):
                if each.lifecycle is Lifecycle.CONFIGURED or not spec.is_parent:
                    each.lifecycle = Lifecycle.DRAINING
                if each.lifecycle is Lifecycle.DRAINING or each.is_parent:
                    each.apply_spec(each.spec, each.properties)
                else:
                    _follow_source(each)

    def _add(self, spec: QueueSpec, parent: Queue, lifecycle: Lifecycle) -> Queue:
        queue = Queue(spec, parent, lifecycle)
        parent.children[spec.name] = self.by_path[queue.path] = queue
        self._apply_overlay_to(queue)
        self._journal.queue_changed(queue.path, "added")
        return queue

    def _apply_overlay_to(self, queue: Queue) -> None:
        queue.apply_overlay(self._granted.get(queue.path, {}), self._pauses.get(queue.path))


def _follow_source(leaf: Queue) -> None:
    """Give a dynamic leaf the settings of its child template, under its namespace's quota."""
    assert leaf.parent
    template = leaf.parent.template
    given = leaf.namespace_quota[1] if leaf.namespace_quota else Quota()
    amounts = given if given.max or given.guaranteed else template.quota
    applications = given.max_applications or template.quota.max_applications
    quota = Quota(amounts.max, amounts.guaranteed, applications)
    spec = replace(leaf.spec, quota=quota, properties=template.properties)
    leaf.apply_spec(spec, spec.properties)


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [path for path in {*old, *new} if old.get(path) != new.get(path)]


def _is_idle(queue: Queue) -> bool:
    return (
        queue.lifecycle is not Lifecycle.CONFIGURED
        and not queue.application_count
        and not queue.children
    )
