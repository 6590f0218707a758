"""How many more evictions each disruption budget allows."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import islice

from scheduler.core.api.objects.cluster import DisruptionBudget
from scheduler.core.policies.step_counter import StepCounter
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


class EvictionsLeft:
    def __init__(self, state: State, step_counter: StepCounter) -> None:
        self._state = state
        self.by_key: Counter[Hashable] = Counter({each.key: each.allowed for each in state.budgets})
        # A budget's status lags behind our own evictions, but has long counted a pod that is stuck.
        evicted = (task for task in state.pods.leaving if task.removal_requested)
        for task in (task for task in evicted if not step_counter.has_reached(task.overdue_at)):
            self.by_key.subtract(
                each.key for each in self.protecting(task) if task.pod.name not in each.disrupted
            )

    def protecting(self, task: Task) -> list[DisruptionBudget]:
        """The budgets from which the task's eviction would take one disruption."""
        pod = task.pod
        return [each for each in self._state.budgets.selecting(pod) if each.protects(pod)]

    def forbidding(self, task: Task) -> list[DisruptionBudget]:
        """The budgets that forbid the task's eviction, even if no other pod is evicted."""
        budgets = list(islice(self._state.budgets.selecting(task.pod), 2))
        if task.pod.running and len(budgets) > 1:
            return budgets  # The API server refuses to evict a pod that two budgets select.
        return [each for each in budgets if each.protects(task.pod) and not each.allowed]

    def exceeded_by(self, tasks: Iterable[Task]) -> list[str]:
        """The keys of the budgets that forbid evicting all of these."""
        used: Counter[str] = Counter()
        forbidding: set[str] = set()
        for task in tasks:
            used.update(each.key for each in self.protecting(task))
            forbidding.update(each.key for each in self.forbidding(task))
        return sorted(forbidding | {key for key in used if used[key] > self.by_key[key]})
