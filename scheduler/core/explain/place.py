"""Who would start before a pod in its own queue, if there were room for all."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from heapq import merge
from operator import attrgetter

from scheduler.core.resources import Resources, add
from scheduler.core.state import State
from scheduler.core.task import Application, Task
from scheduler.core.waiting.cohort import Cohort
from scheduler.core.waiting.order import application_rank, is_promised

_RANK = attrgetter("rank")


class Place:
    """A gang starts at its first member's turn, so its members share one place."""

    def __init__(self, state: State, own: Cohort, task: Task) -> None:
        cohorts = state.backlog.by_queue.get(task.app.queue, {})
        self.length = sum(len(cohort.tasks) for cohort in cohorts)
        self.ahead: dict[Cohort, int] = {}  # How many of each cohort's tasks.
        promised, peers = is_promised(state, own), []
        for cohort in cohorts:
            if is_promised(state, cohort) == promised:
                peers.append(cohort)
            elif not promised:
                self.ahead[cohort] = len(cohort.tasks)
        first = own.head if own.gang else task
        if task.app.queue.policy.fair:
            self._count_by_share(peers, first)
        else:
            self._count_by_rank(peers, first)

    @property
    def position(self) -> int:
        return 1 + sum(self.ahead.values())

    def _count_by_rank(self, cohorts: list[Cohort], task: Task) -> None:
        for cohort in cohorts:
            if count := cohort.tasks.bisect_key_left(task.rank):
                self.ahead[cohort] = len(cohort.tasks) if cohort.gang else count

    def _count_by_share(self, cohorts: list[Cohort], task: Task) -> None:
        """An application's rank only worsens as it starts pods, so each is followed by itself."""
        runs: defaultdict[Application, list[Iterator[Task]]] = defaultdict(list)
        newcomers: defaultdict[Application, list[Task]] = defaultdict(list)
        for cohort in cohorts:
            if cohort.gang or cohort.head.app.has_run:
                runs[cohort.head.app].append(cohort.tasks.islice(stop=1 if cohort.gang else None))
            else:
                for each in cohort.tasks:
                    newcomers[each.app].append(each)
        for app, tasks in newcomers.items():
            runs[app].append(iter(sorted(tasks, key=_RANK)))

        held = self._follow(task.app, runs.pop(task.app, []), lambda each, _: each.rank < task.rank)
        own = application_rank(task, held)
        for app, tasks_of_app in runs.items():
            self._follow(app, tasks_of_app, lambda each, held: application_rank(each, held) < own)

    def _follow(
        self,
        app: Application,
        runs: list[Iterator[Task]],
        is_ahead: Callable[[Task, Resources], bool],
    ) -> Resources:
        """Count an application's tasks while they are ahead. Returns what it then holds."""
        held = dict(app.used)
        for task in runs[0] if len(runs) == 1 else merge(*runs, key=_RANK):
            if not is_ahead(task, held):
                break
            assert task.cohort
            for each in task.cohort.tasks if task.cohort.gang else (task,):
                add(held, each.cost)
                self.ahead[task.cohort] = self.ahead.get(task.cohort, 0) + 1
        return held
