"""Follows Jobs, PodGroups and succeeded gang members, and updates the tasks that depend on them."""

from collections.abc import Collection
from typing import TypeVar

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import (
    Job,
    PodGroup,
    SucceededMember,
    UnwatchedKind,
    Workload,
)
from scheduler.core.cache import applications, gang_membership, gang_sources, queueing
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

T = TypeVar("T")


def put_job(state: State, uid: str, job: Job | None) -> None:
    workloads = state.workloads
    old, tasks = _put(workloads.jobs, uid, job), workloads.dependents(uid)
    workloads.forget_told_if_gone(uid)
    if not old or not job or (old.size, old.controller) != (job.size, job.controller):
        _resolve_again(state, tasks)
        # A pod keeps its workload when its Job is deleted before it.
        for task in tasks if job else ():
            task.workload = workload_of(state, task.pod)
            state.journal.task_changed(task)
            state.gang_checks.note_change(task.gang)
    if job and job.ended != (old.ended if old else 0) and tasks:
        state.gang_checks.note_change(next(iter(tasks)).gang)


def put_pod_group(state: State, key: str, group: PodGroup | None) -> None:
    if _put(state.workloads.pod_groups, key, group) != group:
        _resolve_again(state, state.workloads.dependents(key))


def put_unwatched(state: State, key: str, kind: UnwatchedKind | None) -> None:
    if _put(state.workloads.unwatched, key, kind) != kind:
        _resolve_again(state, state.workloads.dependents(key))


def put_succeeded(state: State, uid: str, member: SucceededMember | None) -> None:
    for each in filter(None, [state.workloads.put_succeeded(uid, member), member]):
        if app := state.pods.applications.get((each.namespace, each.application)):
            state.gang_checks.note_change(app.gangs.get(each.gang_name))


def workload_of(state: State, pod: Pod) -> Workload | None:
    """The pod's top controller, which may lie above the Job or the pod that controls it."""
    if not (controller := pod.controller) or pod.workload != controller.as_workload:
        return pod.workload
    if (job := state.workloads.jobs.get(controller.uid)) and job.controller:
        return job.controller.as_workload
    owner = state.pods.tasks.get(controller.uid)
    return owner.workload if owner and owner.workload else pod.workload


def _resolve_again(state: State, tasks: Collection[Task]) -> None:
    resolved = {
        task: outcome
        for task in tasks
        if task.pod.gang_source
        and (outcome := gang_sources.resolve(state, state.workloads.declared(task)))
        != (task.pod, task.gang_wait)
    }
    # All leave before any joins again, because the first pod of an application fixes its queue.
    for task in resolved:
        if task.charged:
            gang_membership.leave(state, task)
        else:
            queueing.dequeue(state, task)
            applications.leave(state, task)
            task.placed_in = None
    for task in sorted(resolved, key=lambda task: (not task.charged, task.arrived)):
        task.pod, task.gang_wait = resolved[task]
        if task.charged:
            applications.change_gang(state, task)
        else:
            applications.accept(state, task)


def _put(objects: dict[str, T], key: str, new: T | None) -> T | None:
    old = objects.pop(key, None)
    if new is not None:
        objects[key] = new
    return old
