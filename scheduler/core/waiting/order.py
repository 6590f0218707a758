"""Whose turn it is: queues by priority and share, then applications, then pods."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from typing import Any

from scheduler.core.quota.queue import Queue
from scheduler.core.resources import CPU, MEMORY, PODS, Resources
from scheduler.core.task import Task
from scheduler.core.waiting.backlog import Cohort

Rank = tuple[Any, ...]


class _Branch:
    """A queue, or with no queue a lane: one application that has run, or all that have not."""

    __slots__ = ("heap", "parent", "queue")

    def __init__(self, parent: "_Branch | None", queue: Queue | None) -> None:
        self.parent = parent
        self.queue = queue
        # Entries are (rank, serial, first task, its priority at this level, child).
        self.heap: list[tuple[Rank, int, Task, int, _Branch | Cohort]] = []


class Order:
    """Yields the cohort whose turn it is, again and again, until none has a `head` left.

    A turn changes the rank of nothing but the branches above that cohort, so it costs a few heap
    operations however long the backlog is.
    """

    def __init__(
        self, cohorts: Iterable[Cohort], head: Callable[[Cohort], Task | None], cluster: Resources
    ) -> None:
        self._head = head
        self._cluster = cluster
        self._serial = count()
        self._root = _Branch(None, None)
        self._branches: dict[Hashable, _Branch] = {}
        self._unlinked: list[_Branch] = []
        self.add(cohorts)

    def add(self, cohorts: Iterable[Cohort]) -> None:
        """Add cohorts: at the start, or in an application's first turn that application's own."""
        for cohort in cohorts:
            if task := self._head(cohort):
                self._link(cohort, self._lane(task))
        # Branches were made parents first, and each is ranked by what it holds.
        while self._unlinked:
            branch = self._unlinked.pop()
            self._link(branch, branch.parent)

    def __iter__(self) -> Iterator[Cohort]:
        while self._root.heap:
            path: list[tuple[_Branch | Cohort, _Branch]] = []
            node: _Branch | Cohort = self._root
            while isinstance(node, _Branch):
                parent = node
                _, _, task, _, node = heapq.heappop(parent.heap)
                path.append((node, parent))
            # Tasks may have left since it was ranked. Then it is only ranked again.
            if self._head(node) is task:
                yield node
            for child, parent in reversed(path):
                self._link(child, parent)

    def _lane(self, task: Task) -> _Branch:
        app = task.app
        key = app if app.has_run else (app.queue, "new applications")
        return self._branches.get(key) or self._grow(key, self._leaf(app.queue), None)

    def _leaf(self, queue: Queue) -> _Branch:
        # A queue that gained or lost children may hold applications beside them.
        if not queue.children:
            return self._level(queue)
        key = (queue, "own applications")
        return self._branches.get(key) or self._grow(key, self._level(queue), queue)

    def _level(self, queue: Queue) -> _Branch:
        if queue.parent is None and queue.children:
            return self._root
        above = self._level(queue.parent) if queue.parent else self._root
        return self._branches.get(queue) or self._grow(queue, above, queue)

    def _grow(self, key: Hashable, parent: _Branch, queue: Queue | None) -> _Branch:
        branch = self._branches[key] = _Branch(parent, queue)
        self._unlinked.append(branch)
        return branch

    def _link(self, child: _Branch | Cohort, parent: _Branch | None) -> None:
        assert parent
        if isinstance(child, Cohort):
            if not (task := self._head(child)):
                return
            rank, priority = task.rank, task.pod.priority
        elif not child.heap:
            return
        else:
            _, _, task, priority, _ = child.heap[0]
            if child.queue:
                priority = child.queue.priority_outside(priority)
                rank = _queue_rank(child.queue, priority, self._cluster)
            else:
                rank = _application_rank(task)
        heapq.heappush(parent.heap, (rank, next(self._serial), task, priority, child))


def _queue_rank(queue: Queue, priority: int, cluster: Resources) -> Rank:
    share, pending = queue.share(cluster), queue.pending
    by_priority = (queue.parent or queue).policy.by_priority
    return (
        *((-priority, share) if by_priority else (share, -priority)),
        -pending.get(CPU, 0),
        -pending.get(MEMORY, 0),
        -pending.get(PODS, 0),
        queue.path,
    )


def _application_rank(task: Task) -> Rank:
    app = task.app
    policy, guaranteed = app.queue.policy, app.queue.quota.guaranteed
    if not policy.fair:
        return task.rank
    shares = (used / (guaranteed.get(resource) or 1) for resource, used in app.used.items())
    usage, priority = sorted(shares, reverse=True), -task.pod.priority
    return (priority, usage, task.rank) if policy.by_priority else (usage, priority, task.rank)
