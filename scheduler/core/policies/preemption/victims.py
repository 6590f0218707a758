"""Which running pods can be evicted at all, and what evicting each would cost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec import Struct

from scheduler.core.objects.cluster import DisruptionBudget
from scheduler.core.policies.effort import Effort
from scheduler.core.quota.queue import Queue
from scheduler.core.resources import total
from scheduler.core.rows import GangState, TaskState
from scheduler.core.state import State
from scheduler.core.task import Application, Task
from scheduler.core.trial import Trial

# A pod this far past its grace period is stuck, and its room is no longer counted on.
_OVERDUE_AFTER = 60.0


class Harm(Struct, frozen=True, order=True):
    """The cost of some evictions. Earlier fields count for more."""

    opted_out: int
    pods: int
    originators: int
    priority: int
    seniority: float


class Unit(Struct, frozen=True, eq=False):
    """Pods that go together: one alone, or all that keep a gang at its minimum."""

    tasks: tuple[Task, ...]
    harm: Harm

    def frees(self, node: str) -> dict[str, int]:
        return total(task.pod.requests for task in self.tasks if task.node == node)


def harm_of(units: Collection[Unit]) -> Harm:
    return Harm(
        sum(unit.harm.opted_out for unit in units),
        sum(unit.harm.pods for unit in units),
        sum(unit.harm.originators for unit in units),
        max((unit.harm.priority for unit in units), default=0),
        max((unit.harm.seniority for unit in units), default=0.0),
    )


def tasks_of(units: Iterable[Unit]) -> list[Task]:
    return [task for unit in units for task in unit.tasks]


def is_overdue(task: Task, effort: Effort) -> bool:
    return task.pod.terminating and effort.has_come(task.pod.gone_by + _OVERDUE_AFTER)


class Victims:
    """The candidates for eviction, and the disruption budgets that are left for them."""

    def __init__(self, state: State, effort: Effort) -> None:
        self._state = state
        self._effort = effort
        self._taken: set[Task] = set()
        self._spent: Counter[str] = Counter()
        self._budgets: defaultdict[str, list[DisruptionBudget]] = defaultdict(list)
        for budget in state.budgets.values():
            self._budgets[budget.namespace].append(budget)
        # A budget's status lags behind our own evictions.
        for task in filter(lambda task: task.dismissed, state.leaving):
            self._spent.update(
                each.key for each in self._charged_to(task) if task.pod.name not in each.disrupted
            )

    def units(self, is_open: Callable[[Queue], bool], admits: Callable[[Task], bool]) -> list[Unit]:
        """Every unit of admitted tasks in the open leaves, the least harmful first."""
        leaves = {queue for queue in self._state.queues.by_path.values() if queue.residents}
        leaves = set(filter(is_open, leaves))
        self._effort.steps += len(self._state.applications) // 10
        units = [
            Unit(tasks, self._harm(tasks))
            for app in self._state.applications.values()
            if app.queue in leaves and app.running
            for tasks in self._groupings(app)
            if all(self._is_evictable(task) and admits(task) for task in tasks)
        ]
        return sorted(units, key=lambda unit: (unit.harm, unit.tasks[0].pod.uid))

    def allow(self, tasks: Collection[Task]) -> bool:
        """Whether all of these can go without breaking a disruption budget."""
        if not self._taken.isdisjoint(tasks):
            return False
        wanted: Counter[str] = Counter()
        for task in tasks:
            for budget in (budgets := self._charged_to(task)):
                wanted[budget.key] += 1
                # The API server refuses a pod that two budgets select.
                if (
                    len(budgets) > 1
                    or self._spent[budget.key] + wanted[budget.key] > budget.allowed
                ):
                    return False
        return True

    def take(self, units: Iterable[Unit], trial: Trial) -> None:
        tasks = tasks_of(units)
        keys = [budget.key for task in tasks for budget in self._charged_to(task)]
        for task in tasks:
            trial.end(task)
        self._taken.update(tasks)
        self._spent.update(keys)
        trial.on_undo(lambda: self._taken.difference_update(tasks))
        trial.on_undo(lambda: self._spent.subtract(keys))
        self._effort.steps += 4 * len(tasks)

    def _charged_to(self, task: Task) -> list[DisruptionBudget]:
        pod = task.pod
        return [
            budget
            for budget in self._budgets.get(pod.namespace, ())
            if pod.running
            and (pod.ready or budget.spares_unready)
            and budget.selector
            and budget.selector.matches(pod.labels)
        ]

    def _groupings(self, app: Application) -> Iterator[tuple[Task, ...]]:
        self._effort.steps += 2 * len(app.tasks)
        core: list[Task] = []
        if app.gang and app.gang.state is GangState.STARTED:
            needed = Counter({group.name: group.members for group in app.gang.spec.groups})
            needed[""] = app.gang.spec.size
            for task in app.gang.started:
                role = "" if app.gang.spec.size else task.pod.task_group
                if needed[role] and not task.leaving:
                    needed[role] -= 1
                    core.append(task)
            if core:
                yield tuple(core)
        in_core = set(core)
        yield from ((task,) for task in app.tasks.values() if task.charged and task not in in_core)

    def _is_evictable(self, task: Task) -> bool:
        settled = task.state is not TaskState.ASSUMED and not task.gated
        if not settled or task.leaving or task.pod.daemon or task in self._taken:
            return False
        old_enough = task.since + task.app.queue.policy.min_runtime
        return self._effort.has_come(max(old_enough, task.spared_until))

    def _harm(self, tasks: tuple[Task, ...]) -> Harm:
        return Harm(
            sum(not self._allows_preemption(task) for task in tasks),
            len(tasks),
            sum(task.pod.uid == task.app.originator for task in tasks),
            max(task.pod.priority for task in tasks),
            -min(task.since for task in tasks),
        )

    def _allows_preemption(self, task: Task) -> bool:
        if task.pod.allows_preemption is not None:
            return task.pod.allows_preemption
        priority_class = self._state.priority_classes.get(task.pod.priority_class)
        return not priority_class or priority_class.allows_preemption
