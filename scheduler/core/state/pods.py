"""The pods that the core knows: the tasks that it charges to queues, and all foreign pods."""

from collections.abc import Collection, Mapping

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.rows import TaskState
from scheduler.core.nodes.indexes import remove_from
from scheduler.core.state.journal import Journal
from scheduler.core.state.queue import Queue
from scheduler.core.state.task import Application, Task

ApplicationKey = tuple[str, str]  # A namespace and an application id.


class Pods:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._tasks: dict[str, Task] = {}
        self._applications: dict[ApplicationKey, Application] = {}
        self._unaccepted: dict[ApplicationKey, dict[Task, None]] = {}
        self._leaving: dict[Task, None] = {}
        self._foreign_pods: dict[str, Pod] = {}

        self._started: dict[tuple[Queue, int], dict[Task, None]] = {}
        self._gate_mode_changes: dict[str, None] = {}

        self.tasks: Mapping[str, Task] = self._tasks  # By UID.
        self.applications: Mapping[ApplicationKey, Application] = self._applications
        # The tasks that no queue accepts, by the application that they name.
        self.unaccepted: Mapping[ApplicationKey, Collection[Task]] = self._unaccepted
        # The tasks that are still charged, but are terminating or have been asked to.
        self.leaving: Collection[Task] = self._leaving
        # The tasks that are charged, by leaf queue and priority.
        self.started: Mapping[tuple[Queue, int], Collection[Task]] = self._started
        # The pods that occupy a node but are charged to no queue, by UID.
        self.foreign_pods: Mapping[str, Pod] = self._foreign_pods

    def is_charged(self, uid: str) -> bool:
        return uid in self._tasks and self._tasks[uid].charged

    def add_task(self, task: Task) -> None:
        self._tasks[task.pod.uid] = task

    def remove_task(self, task: Task) -> None:
        del self._tasks[task.pod.uid]

    def set_state(self, task: Task, state: TaskState, message: str = "") -> None:
        if state is not task.state:
            task.state, task.since = state, self._journal.now
        self._journal.state_changed(task, message)
        if task.gate_mode:
            self._gate_mode_changes[task.pod.uid] = None

    def take_gate_mode_changes(self) -> Collection[str]:
        """The UIDs of the pods in gate mode whose state has been set since the last call."""
        changed, self._gate_mode_changes = self._gate_mode_changes, {}
        return changed

    def add_started(self, task: Task) -> None:
        self._started.setdefault((task.app.queue, task.pod.priority), {})[task] = None

    def remove_started(self, task: Task) -> None:
        remove_from(self._started, (task.app.queue, task.pod.priority), task)

    def add_application(self, application: Application) -> None:
        self._applications[application.key] = application
        application.queue.application_count += 1

    def remove_application(self, application: Application) -> None:
        del self._applications[application.key]
        application.queue.application_count -= 1

    def add_unaccepted(self, task: Task) -> None:
        self._unaccepted.setdefault(task.named_application, {})[task] = None

    def discard_unaccepted(self, task: Task) -> None:
        if others := self._unaccepted.get(task.named_application):
            others.pop(task, None)
            if not others:
                del self._unaccepted[task.named_application]

    def take_unaccepted(self, key: ApplicationKey) -> Collection[Task]:
        return self._unaccepted.pop(key, ())

    def add_leaving(self, task: Task) -> None:
        self._leaving[task] = None

    def discard_leaving(self, task: Task) -> None:
        self._leaving.pop(task, None)

    def add_foreign_pod(self, pod: Pod) -> None:
        self._foreign_pods[pod.uid] = pod

    def remove_foreign_pod(self, pod: Pod) -> None:
        del self._foreign_pods[pod.uid]
