"""The assumed pods whose Binding waits for a reserve plugin."""

from scheduler.core.state.task import Task


class PreBinds:
    def __init__(self) -> None:
        self._deadlines: dict[Task, float] = {}
        self._objects_changed = False
        self.slow: dict[Task, None] = {}  # Those that wait for a plugin that `is_slow`.

    def __contains__(self, task: Task) -> bool:
        return task in self._deadlines

    @property
    def may_have_changed(self) -> bool:
        return self._objects_changed and bool(self._deadlines)

    def deadline(self, task: Task) -> float:
        return self._deadlines[task]

    def add(self, task: Task, deadline: float, *, is_slow: bool) -> None:
        if is_slow:
            self.slow[task] = None
        self._deadlines[task] = deadline
        self._objects_changed = True

    def discard(self, task: Task) -> None:
        self._deadlines.pop(task, None)
        self.slow.pop(task, None)

    def note_change(self) -> None:
        """An object that a plugin may be waiting for has changed."""
        self._objects_changed = True

    def take_due(self, now: float) -> list[Task]:
        """The pods whose pre-bind status may have changed, or whose deadline has passed."""
        changed, self._objects_changed = self._objects_changed, False
        waiting = self._deadlines.items()
        return [task for task, due in waiting if changed or due <= now or task.leaving]
