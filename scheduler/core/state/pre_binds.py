"""The assumed pods whose Binding waits for a reserve plugin."""

from collections.abc import Iterable

from scheduler.core.state.task import Task


class PreBinds:
    def __init__(self) -> None:
        self._deadlines: dict[Task, float] = {}
        self._all_changed = False
        self._changed: set[Task] = set()
        self.slow: dict[Task, None] = {}  # Those that wait for a plugin that `is_slow`.

    def __contains__(self, task: Task) -> bool:
        return task in self._deadlines

    @property
    def may_have_changed(self) -> bool:
        return bool(self._changed or (self._all_changed and self._deadlines))

    def deadline(self, task: Task) -> float:
        return self._deadlines[task]

    def add(self, task: Task, deadline: float, *, is_slow: bool) -> None:
        if is_slow:
            self.slow[task] = None
        self._deadlines[task] = deadline
        self._changed.add(task)

    def discard(self, task: Task) -> None:
        self._deadlines.pop(task, None)
        self._changed.discard(task)
        self.slow.pop(task, None)

    def note_change(self) -> None:
        """An object that a plugin may be waiting for has changed."""
        self._all_changed = True

    def note_change_for(self, tasks: Iterable[Task]) -> None:
        """An object has changed that concerns only these pods."""
        self._changed.update(task for task in tasks if task in self._deadlines)

    def take_due(self, now: float) -> list[Task]:
        """The pods whose pre-bind status may have changed, or whose deadline has passed."""
        changed = self._deadlines if self._all_changed else self._changed
        self._all_changed, self._changed = False, set()
        waiting = self._deadlines.items()
        return [task for task, due in waiting if task in changed or due <= now or task.leaving]
