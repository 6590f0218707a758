"""Finds a shorter run-time limit that would help a pod to start.

A pod may need one to obey `runtime.max`, to end before a maintenance window, or to backfill a
reservation.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from scheduler.core.api.explanation import Action, Step
from scheduler.core.api.properties import MAX_RUNTIME_LIMIT, RUNTIME_MAX
from scheduler.core.api.quantity import show_seconds
from scheduler.core.explain.explained_pod import ExplainedPod
from scheduler.core.framework import maintenance
from scheduler.core.framework.simulation import Simulation
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# The time that is left falls with every second, so a limit must leave its reader time to set it.
_MINUTE = 60

# How much else must change for the pod to start. A smaller value is better.
Effort = tuple[int, ...]


class ShorterLimit(Struct, frozen=True):
    seconds: int
    ends_before: str = ""  # Empty if it only obeys `runtime.max`.

    def make(self, simulation: Simulation, explained: ExplainedPod) -> None:
        simulation.set_attribute(explained, "has_shorter_limit", True)
        for task in explained.members:
            if not 0 < task.runtime_limit <= self.seconds:
                simulation.set_attribute(task, "pod", replace(task.pod, runtime_limit=self.seconds))
                simulation.set_attribute(task, "queued_run", task.longest_run)

    def step(self, explained: ExplainedPod) -> Step:
        whose = "each member's" if explained.gang else "its"
        limit = f"{whose} activeDeadlineSeconds to {self.seconds} ({show_seconds(self.seconds)})"
        if self.ends_before:
            message = f"Within a minute, set {limit} or less, so that it ends before"
            return Step(Action.RUNTIME, f"{message} {self.ends_before}", count=self.seconds)
        path = explained.app.queue.path
        message = f"Lower {limit} or less, or raise {RUNTIME_MAX.key} of queue {path}"
        return Step(Action.RUNTIME, message, path, count=self.seconds)


def required_limit(explained: ExplainedPod) -> ShorterLimit | None:
    """Its queue's `runtime.max`, if the pod asks for more."""
    if any(wait.cause.subject == RUNTIME_MAX.key for wait in explained.obstacles):
        return ShorterLimit(explained.app.queue.policy.max_runtime)
    return None


def most_helpful_limit(
    state: State, explained: ExplainedPod, effort: Callable[[], Effort]
) -> ShorterLimit | None:
    """The longest limit that helps as much as any does, or None if none helps."""
    if not (limits := _candidates(state, explained)):
        return None

    @cache
    def effort_with(limit: ShorterLimit) -> Effort:
        with Simulation(state) as simulation:
            limit.make(simulation, explained)
            return effort()

    if (least := effort_with(limits[-1])) >= effort():
        return None
    return limits[bisect_left(limits, True, key=lambda limit: effort_with(limit) <= least)]


def _candidates(state: State, explained: ExplainedPod) -> list[ShorterLimit]:
    """The longest comes first."""
    members = explained.members
    if not members or any(
        each.charged or each.pod.daemon or each.pod.placeholder for each in members
    ):
        return []
    longest = max(members, key=lambda each: each.longest_run)
    grace_period = max(each.pod.grace_period for each in members)
    most = explained.app.queue.policy.max_runtime or MAX_RUNTIME_LIMIT
    limits = {}
    for moment, what in _deadlines(state, explained, longest):
        whole_minutes = int(moment - state.now - grace_period - _MINUTE) // _MINUTE
        if whole_minutes > 0:
            seconds = min(whole_minutes * _MINUTE, most)
            limits[seconds] = ShorterLimit(seconds, what)
    return [limits[seconds] for seconds in sorted(limits, reverse=True)]


def _deadlines(state: State, explained: ExplainedPod, task: Task) -> Iterator[tuple[float, str]]:
    """The times by which the task is not sure to have ended, and what happens then."""
    for holder, reservation in state.reservations.items():
        start = reservation.latest_start
        if holder is not explained.eq_class and start and start < state.now + task.longest_run:
            yield start, "the latest start of the reservation in its way"
    for window in maintenance.windows_in_the_way(state, task):
        yield window.since, "the maintenance window"
