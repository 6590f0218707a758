"""Workloads have no table. What is known of one is added up from the rows of its pods."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self

from django.db.models import Aggregate, Count, Exists, Min, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat
from msgspec import Struct

from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.rows import TaskState
from scheduler.models import Application, Task
from scheduler.models.workload import RUNNING, WAITING, TaskQuerySet

_KEY = ("namespace", "top_kind", "top_name")


class WorkloadSummary(Struct, frozen=True):
    namespace: str
    workload: Workload
    queue: str  # Of several queues or users, the first in alphabetical order.
    user: str
    created: datetime  # When its oldest pod was created.
    gated: int
    waiting: int
    running: int
    finished: int

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From a row of `grouped()`."""
        workload = Workload(row["top_kind"], row["top_name"])
        return cls(row["namespace"], workload, *(row[name] for name in _totals()))

    @property
    def state(self) -> str:
        return state_of(self.waiting + self.gated, self.running)


def state_of(without_node: int, running: int) -> str:
    """A workload's state, from its numbers of pods. It waits while any of them does."""
    if without_node:
        return "waiting"
    return "running" if running else "finished"


def grouped(members: QuerySet[Task]) -> QuerySet[Task, Mapping[str, Any]]:
    """One row for each workload of tasks from `in_a_workload()`. Its `key` is for paging."""
    parts = (part for column in _KEY for part in (Min(column), Value("\n")))
    groups: QuerySet[Task, Any] = members.order_by().values(*_KEY)
    return groups.annotate(**_totals(), key=Concat(*parts, output_field=TextField()))


def summary_of(tasks: TaskQuerySet, namespace: str, workload: Workload) -> WorkloadSummary | None:
    totals = tasks.of_workload(namespace, workload).aggregate(**_totals())
    if totals["oldest"] is None:
        return None
    return WorkloadSummary(namespace, workload, *(totals[name] for name in _totals()))


def applications_of(pods: TaskQuerySet) -> QuerySet[Application]:
    """The applications that these pods are in now."""
    live = pods.unfinished()
    own = live.filter(namespace=OuterRef("namespace"), application=OuterRef("name"))
    applications = Application.objects.filter(Exists(own), name__in=live.values("application"))
    return applications.order_by("submitted", "id")


def _totals() -> dict[str, Aggregate]:
    """In the order of the fields of `WorkloadSummary`."""

    def pods(*states: TaskState) -> Count:
        return Count("id", filter=Q(state__in=states, placeholder=False))

    return {
        "first_queue": Min("queue"),
        "first_user": Min("user"),
        "oldest": Min("created"),
        "gated": pods(TaskState.GATED),
        "waiting": pods(*WAITING),
        "running": pods(*RUNNING),
        "finished": pods(TaskState.FINISHED),
    }
