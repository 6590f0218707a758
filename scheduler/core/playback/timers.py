"""How long pods, gangs and queues have waited, which the cluster's objects do not show."""

from copy import copy
from operator import attrgetter

from scheduler.core.cache import queueing
from scheduler.core.scheduler import Scheduler
from scheduler.core.state.state import State

_TASK_FIELDS = ("refusals", "not_before", "stalls", "reserve_after", "no_eviction_before")
_task_timers = attrgetter(*_TASK_FIELDS)


class Timers:
    def __init__(self, core: Scheduler) -> None:
        state = core.state
        self._tasks = {
            uid: timers
            for uid, task in state.pods.tasks.items()
            if any(timers := _task_timers(task))
        }
        self._classes = [
            (each.head.pod.uid, each.waiting_since, each.key is each.head)
            for each in state.scheduling_queue.eq_classes.values()
        ]
        self._gangs = [
            (key, name, gang.deadline, copy(gang.breakage))
            for key, app in state.pods.applications.items()
            for name, gang in app.gangs.items()
        ]
        self._drivers = {(each.app.key, each.key): each.waited_at for each in state.drivers}
        self._over_max_since = {queue.path: at for queue, at in state.over_max_since.items()}

    def resume(self, state: State) -> None:
        """Set the timers of a state that was restored from the same moment."""
        tasks = state.pods.tasks
        for uid, timers in self._tasks.items():
            for field, value in zip(_TASK_FIELDS, timers, strict=True):
                setattr(tasks[uid], field, value)
        self._resume_classes(state)
        for key, name, deadline, breakage in self._gangs:
            if (app := state.pods.applications.get(key)) and (gang := app.gangs.get(name)):
                gang.deadline, gang.breakage = deadline, copy(breakage)
        for group in list(state.drivers):
            if waited_at := self._drivers.get((group.app.key, group.key)):
                state.drivers.resume(group, waited_at)
        for path, since in self._over_max_since.items():
            if queue := state.queues.by_path.get(path):
                state.over_max_since[queue] = since

    def _resume_classes(self, state: State) -> None:
        tasks, class_of = state.pods.tasks, state.scheduling_queue.class_of
        # Isolating a task restarts the wait of the class that it leaves, so that comes first.
        for uid, _, is_isolated in self._classes:
            if is_isolated and class_of(tasks[uid]):
                queueing.isolate(state, tasks[uid])
        for uid, waiting_since, _ in self._classes:
            if eq_class := class_of(tasks[uid]):
                eq_class.waiting_since = waiting_since
