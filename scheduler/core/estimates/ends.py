"""When a forward run expects each pod to end."""

import math

from scheduler.core.api.objects.pod import Pod
from scheduler.core.estimates.history import RunTimes, Work
from scheduler.core.state.state import State
from scheduler.core.state.task import OVERDUE_AFTER, Task


class Ends:
    """Each method returns infinity for a pod whose end is not known."""

    def __init__(self, state: State, run_times: RunTimes, quantile: float) -> None:
        self._state = state
        self._run_times = run_times
        self._quantile = quantile

    def of_started(self, task: Task) -> float:
        end = min(self._own_end(task), self.of_owner(task))
        return max(end, self._state.now)

    def of_owner(self, task: Task) -> float:
        """When the pod's Job or driver ends it, whether or not it has started."""
        driver = self._state.drivers.driver_of(task)
        with_driver = self._own_end(driver) if driver else math.inf
        return min(self._job_deadline(task.pod), with_driver)

    def by_limit(self, pod: Pod, since: float) -> float:
        """The end of its run-time limit, or of its grace period if it is terminating."""
        gone_by = self._unless_stuck(pod.gone_by) if pod.terminating else math.inf
        if not pod.runtime_limit:
            return gone_by
        return min(gone_by, self._stopped_at((pod.started_at or since) + pod.runtime_limit, pod))

    def predicts_any(self) -> bool:
        """Whether past run times decide the end of any pod."""
        placed = (task for task in self._state.pods.tasks.values() if task.placed_in)
        return any(self._predicted_end(task) < self._job_deadline(task.pod) for task in placed)

    def _own_end(self, task: Task) -> float:
        by_limit = self.by_limit(task.pod, task.since)
        return min(by_limit, self._predicted_end(task), self._job_deadline(task.pod))

    def _predicted_end(self, task: Task) -> float:
        pod, now = task.pod, self._state.now
        has_no_like = not self._run_times or pod.daemon or pod.placeholder
        if has_no_like or task.runtime_limit or pod.terminating:
            return math.inf
        since = task.since if task.node else now
        work = Work(task.app.queue.path, task.app.user, task.cost, pod.namespace, task.workload)
        seconds = self._run_times.predict(work, now - since, self._quantile)
        return math.inf if seconds is None else since + seconds

    def _job_deadline(self, pod: Pod) -> float:
        job = self._state.workloads.jobs.get(pod.controller.uid) if pod.controller else None
        return self._stopped_at(job.deadline, pod) if job and job.deadline else math.inf

    def _stopped_at(self, deadline: float, pod: Pod) -> float:
        """A pod that is still here after its deadline is using its grace period."""
        if self._state.now < deadline:
            return deadline
        return self._unless_stuck(deadline + pod.grace_period)

    def _unless_stuck(self, gone_by: float) -> float:
        now = self._state.now
        return max(gone_by, now) if now < gone_by + OVERDUE_AFTER else math.inf
