"""The scheduling order: queues by priority and share, then users, applications and pods."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from typing import Any, Generic, TypeVar

from scheduler.core.api.resources import CPU, MEMORY, PODS, Resources, flavor_in
from scheduler.core.framework.remembered_order import held_by_its_user, queue_share, user_rank
from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.queue import Queue
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Task

T = TypeVar("T")
_Key = tuple[Any, ...]


class _Branch:
    """A node of the ordering tree: a queue, a user, or a rank group (`Application.rank_group`)."""

    __slots__ = ("heap", "is_user", "parent", "queue")

    def __init__(self, parent: "_Branch | None", queue: Queue | None) -> None:
        self.parent = parent
        self.queue = queue
        self.is_user = False
        # Entries are (key, serial, first task, its priority at this level, branch or candidate).
        self.heap: list[tuple[_Key, int, Task, int, Any]] = []


class Order(Generic[T]):
    """Yields each candidate with its next task, in scheduling order, until none has a task left.

    Starting a pod changes the rank of only the branches above it. So each step costs a few heap
    operations, however many pods wait.
    """

    def __init__(
        self, state: State, candidates: Iterable[T], head: Callable[[T], Task | None]
    ) -> None:
        self._head = head
        self._state = state
        self._cluster = state.node_cache.nodes.capacity
        self._serial = count()
        self._root = _Branch(None, None)
        self._branches: dict[Hashable, _Branch] = {}
        self._unlinked: list[_Branch] = []
        self.add(candidates)

    def add(self, candidates: Iterable[T]) -> None:
        """Add candidates.

        During iteration, they must be in the current rank group or a new sibling.
        """
        for candidate in candidates:
            self._push(candidate)
        # A branch is ranked by its contents, so link children before their parents.
        while self._unlinked:
            self._link(self._unlinked.pop())

    def __iter__(self) -> Iterator[tuple[T, Task]]:
        while self._root.heap:
            group = self._root
            while isinstance(below := group.heap[0][-1], _Branch):
                heapq.heappop(group.heap)
                group = below
            if self._is_current(group):
                _, _, head, _, candidate = heapq.heappop(group.heap)
                yield candidate, head
                self._push(candidate, group)
            # A group is ranked by its first task, so refresh entries whose task has changed.
            while group.heap and not self._is_current(group):
                self._push(heapq.heappop(group.heap)[-1], group)
            while group.parent:
                self._link(group)
                group = group.parent

    def _is_current(self, group: _Branch) -> bool:
        """Whether the group's first candidate still has the task that it was ranked by."""
        _, _, task, _, candidate = group.heap[0]
        return self._head(candidate) is task

    def _group_branch(self, task: Task) -> _Branch:
        key = task.app.rank_group
        return self._branches.get(key) or self._add_branch(key, self._branch_above(task.app), None)

    def _branch_above(self, app: Application) -> _Branch:
        above = self._applications_branch(app.queue)
        if not app.queue.policy.half_life_of_users:
            return above
        if (key := (app.queue, "user", app.user)) not in self._branches:
            self._add_branch(key, above, None).is_user = True
        return self._branches[key]

    def _applications_branch(self, queue: Queue) -> _Branch:
        # After a reconfiguration, a queue may have both child queues and applications of its own.
        if not queue.children:
            return self._queue_branch(queue)
        key = (queue, "own applications")
        return self._branches.get(key) or self._add_branch(key, self._queue_branch(queue), queue)

    def _queue_branch(self, queue: Queue) -> _Branch:
        if queue.parent is None and queue.children:
            return self._root
        above = self._queue_branch(queue.parent) if queue.parent else self._root
        return self._branches.get(queue) or self._add_branch(queue, above, queue)

    def _add_branch(self, key: Hashable, parent: _Branch, queue: Queue | None) -> _Branch:
        branch = self._branches[key] = _Branch(parent, queue)
        self._unlinked.append(branch)
        return branch

    def _push(self, candidate: T, group: _Branch | None = None) -> None:
        if head := self._head(candidate):
            entry = head.rank, next(self._serial), head, head.pod.priority, candidate
            heapq.heappush((group or self._group_branch(head)).heap, entry)

    def _link(self, branch: _Branch) -> None:
        if not branch.heap or not branch.parent:
            return
        inner, _, task, priority, _ = branch.heap[0]
        if branch.queue:
            priority = branch.queue.priority_outside(priority)
            key = _queue_rank(branch.queue, priority, self._share(branch.queue, task))
        elif branch.is_user:
            key = *user_rank(self._state, task, held_by_its_user(self._state, task)), inner
        else:
            key = application_rank(task, task.app.used)
        heapq.heappush(branch.parent.heap, (key, next(self._serial), task, priority, branch))

    def _share(self, queue: Queue, task: Task) -> tuple[bool, float]:
        if queue.half_life_among_siblings:
            return queue_share(self._state, queue, task)
        return True, queue.share(self._cluster)


def goes_first(state: State, eq_class: EquivalenceClass) -> bool:
    """Whether the class goes first: it is nominated, or is the rest of a started gang.

    So does an admitted pod, because its own scheduler will not wait for its turn.
    """
    reservation, head = state.reservations.of(eq_class), eq_class.head
    is_nominated = reservation and reservation.nominated
    return bool(is_nominated or head.charged or (head.gang and head.gang.incomplete))


def _queue_rank(queue: Queue, priority: int, share: tuple[bool, float]) -> _Key:
    pending = queue.pending
    by_priority = (queue.parent or queue).policy.by_priority
    return (
        *((-priority, share) if by_priority else (share, -priority)),
        -pending.get(CPU, 0),
        -pending.get(MEMORY, 0),
        -pending.get(PODS, 0),
        queue.path,
    )


def application_rank(task: Task, held: Resources) -> _Key:
    """The sort key of an application that uses `held` and whose next pod is `task`."""
    app = task.app
    policy, guaranteed = app.queue.policy, app.queue.quota.guaranteed
    if not policy.fair:
        return task.rank
    counted = (each for each in held if each in guaranteed or not flavor_in(each))
    shares = (held[resource] / (guaranteed.get(resource) or 1) for resource in counted)
    usage, priority = sorted(shares, reverse=True), -task.pod.priority
    return (priority, usage, task.rank) if policy.by_priority else (usage, priority, task.rank)
