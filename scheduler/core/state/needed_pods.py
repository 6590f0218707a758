"""The running pods that a waiting pod is of no use without, so their room is never its room."""

from collections.abc import Iterable

from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def needed_by(state: State, waiting: Iterable[Task]) -> list[Task]:
    """The running members of the gangs that these tasks would make whole, and their drivers."""
    tasks = dict.fromkeys(waiting)
    needed = dict.fromkeys(filter(None, map(state.drivers.driver_of, tasks)))
    for gang in {task.gang: None for task in tasks if task.gang and task.is_member}:
        # An admitted replacement counts as started, so its gang is not `incomplete`.
        if gang.incomplete or any(task in tasks for task in gang.replacements()):
            needed |= gang.started
    return [task for task in needed if task.node and task not in tasks]
