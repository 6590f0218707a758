"""Counts the pods that would start before a pod in its queue, if there were room for all."""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable
from operator import attrgetter

from scheduler.core.api.resources import Resources, add
from scheduler.core.framework.order import application_rank, goes_first
from scheduler.core.framework.remembered_order import held_by_its_user, user_rank
from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.state import State
from scheduler.core.state.task import Application, Task


class Position:
    """A gang starts when its first member is reached, so its members share one position."""

    def __init__(self, state: State, task_class: EquivalenceClass, task: Task) -> None:
        eq_classes = state.scheduling_queue.by_queue.get(task.app.queue, ())
        self._class_of = state.scheduling_queue.class_of
        self.length = sum(len(eq_class.tasks) for eq_class in eq_classes)
        self.ahead: Counter[EquivalenceClass] = Counter()  # The number of tasks ahead, by class.
        is_first, peers = goes_first(state, task_class), []
        for eq_class in eq_classes:
            if goes_first(state, eq_class) == is_first:
                peers.append(eq_class)
            elif not is_first:
                self.ahead[eq_class] = len(eq_class.tasks)
        first = task_class.head if task_class.gang else task
        if task.app.queue.policy.half_life_of_users:
            self._count_by_user(state, peers, first)
        elif task.app.queue.policy.fair:
            self._count_by_share(peers, first)
        else:
            self._count_by_rank(peers, first)

    @property
    def position(self) -> int:
        return 1 + self.ahead.total()

    def _count_by_rank(self, eq_classes: list[EquivalenceClass], task: Task) -> None:
        for eq_class in eq_classes:
            if count := eq_class.tasks.bisect_key_left(task.rank):
                self.ahead[eq_class] = len(eq_class.tasks) if eq_class.gang else count

    def _count_by_user(self, state: State, eq_classes: list[EquivalenceClass], task: Task) -> None:
        """Count for a queue that orders its users, whose ranks also only worsen as pods start."""
        by_user: defaultdict[str, list[EquivalenceClass]] = defaultdict(list)
        for eq_class in eq_classes:
            by_user[eq_class.head.app.user].append(eq_class)
        own, held = by_user.pop(task.app.user), dict(held_by_its_user(state, task))
        self._count_by_share(own, task)
        for eq_class in own:
            add(held, eq_class.head.cost, self.ahead[eq_class])
        task_rank = user_rank(state, task, held), task.rank
        for theirs in by_user.values():
            held = dict(held_by_its_user(state, theirs[0].head))
            heads = ([each.head] if each.gang else each.tasks for each in theirs)
            for other in heapq.merge(*heads, key=attrgetter("rank")):
                if (user_rank(state, other, held), other.rank) > task_rank:
                    break
                self._count(other, held)

    def _count_by_share(self, eq_classes: list[EquivalenceClass], task: Task) -> None:
        """Count for a fair queue.

        An application's rank only worsens as it starts pods, so each application can be counted
        separately.
        """
        app, peers = task.app, set(eq_classes)
        siblings = [each for each in app.tasks.values() if self._class_of(each) in peers]
        task_rank = application_rank(
            task, self._count_ahead(siblings, lambda each, _: each.rank < task.rank)
        )

        other_applications: defaultdict[Application, list[Task]] = defaultdict(list)
        for eq_class in eq_classes:
            # Later tasks of the class would be behind even if their applications used nothing.
            stop = bisect_left(
                eq_class.tasks, task_rank, key=lambda each: application_rank(each, {})
            )
            for each in eq_class.tasks.islice(stop=stop):
                if (other := each.app) is app:
                    continue
                if len(other.tasks) == 1:
                    self.ahead[eq_class] += 1
                else:
                    other_applications[other].append(each)
        for tasks in other_applications.values():
            self._count_ahead(tasks, lambda each, held: application_rank(each, held) < task_rank)

    def _count_ahead(
        self, tasks: list[Task], is_ahead: Callable[[Task, Resources], bool]
    ) -> Resources:
        """Count an application's tasks while they are ahead. Returns what it then holds."""
        held = dict(tasks[0].app.used)
        for task in sorted(tasks, key=attrgetter("rank")):
            eq_class = self._class_of(task)
            assert eq_class
            if eq_class.gang and task is not eq_class.head:
                continue
            if not is_ahead(task, held):
                break
            self._count(task, held)
        return held

    def _count(self, task: Task, held: dict[str, int]) -> None:
        eq_class = self._class_of(task)
        assert eq_class
        count = len(eq_class.tasks) if eq_class.gang else 1
        add(held, task.cost, count)
        self.ahead[eq_class] += count
