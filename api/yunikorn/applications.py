"""Applications: the active from their own rows, and the completed from their finished pods."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any

from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet

from api.auth.access import Scope
from api.yunikorn.pods import STARTED, Pod
from api.yunikorn.wire import NO_PRIORITY, Json, amounts, nanos, nonempty
from scheduler.core.api.config import ANYONE, PARTITION
from scheduler.core.api.resources import total
from scheduler.core.api.rows import GangState, TaskState
from scheduler.models import Application, Reservation, Task
from scheduler.models.workload import CHARGED, UNCHARGED

_Key = tuple[str, str]  # A namespace and an id.

_OWN = Application.objects.filter(namespace=OuterRef("namespace"), name=OuterRef("application"))


def active(scope: Scope, **matching: str) -> list[Json]:
    """Oldest first. `matching` names columns of `Application`."""
    rows = scope.filter_visible(Application.objects.filter(**matching))
    tasks = scope.tasks().unfinished()
    if matching:
        tasks = tasks.filter(application__in=rows.values("name"))
    pods: defaultdict[_Key, list[Pod]] = defaultdict(list)
    for pod in Pod.each(tasks):
        pods[pod.namespace, pod.application].append(pod)
    reserved: defaultdict[_Key, list[str]] = defaultdict(list)
    for each in scope.filter_visible(Reservation.objects.all()):
        reserved[each.namespace, each.application].append(each.uid)
    starts = _starts(scope, rows)
    keyed = (((row.namespace, row.name), row) for row in rows.order_by("submitted", "id"))
    return [_active(scope, row, starts.get(key), pods[key], reserved[key]) for key, row in keyed]


def completed(scope: Scope) -> list[Json]:
    """One for each id that has only finished pods, for as long as those are kept."""
    groups = _completed(scope).annotate(
        submitted=Min("created"), began=Min(STARTED), ended=Max("since"), charged=Max("group")
    )
    rows = groups.order_by("ended").values_list(
        "application", "queue", "user", "charged", "submitted", "began", "ended"
    )
    return [
        _common(name, queue, user, group, submitted, began, ended)
        | {"applicationState": "Completed", "maxRequestPriority": NO_PRIORITY}
        for name, queue, user, group, submitted, began, ended in rows
    ]


def counts(scope: Scope) -> dict[str, int]:
    """How many are in each state."""
    rows = scope.filter_visible(Application.objects.all())
    starts = _starts(scope, rows.filter(running=False))
    counted = Counter(
        _state(gang, running or (namespace, name) in starts)
        for namespace, name, running, gang in rows.values_list(
            "namespace", "name", "running", "gang_state"
        )
    )
    counted["Completed"] = _completed(scope).distinct().count()
    return {**+counted, "total": counted.total()}


def _completed(scope: Scope) -> QuerySet[Task, Any]:
    finished = scope.filter_visible(Task.objects.filter(~Exists(_OWN), state=TaskState.FINISHED))
    return finished.exclude(application="").values("namespace", "application", "queue", "user")


def _starts(scope: Scope, rows: QuerySet[Application]) -> dict[_Key, int]:
    """When each application first ran, ignoring pods of an earlier one with the same id."""
    finished = Q(Exists(_OWN.filter(submitted__lte=OuterRef("since"))), state=TaskState.FINISHED)
    tasks = Task.objects.filter(
        Q(state__in=CHARGED) | finished, application__in=rows.values("name")
    )
    by_application = scope.filter_visible(tasks).values_list("namespace", "application")
    firsts = by_application.annotate(at=Min(STARTED))
    return {(namespace, name): at for namespace, name, at in firsts if at}


def _state(gang_state: str, has_run: bool) -> str:
    if gang_state == GangState.FAILED:
        return "Failing"
    return "Running" if has_run else "Accepted"


def _active(
    scope: Scope, row: Application, began: int | None, pods: list[Pod], reserved: list[str]
) -> Json:
    waiting = [pod for pod in pods if pod.state in UNCHARGED]
    running = [pod for pod in pods if pod.state in CHARGED]
    return {
        **_common(row.name, row.queue, row.user, row.group, row.submitted, began),
        **nonempty(
            applicationState=_state(row.gang_state, row.running or bool(began)),
            usedResource=amounts(total(pod.requests for pod in running if not pod.placeholder)),
            pendingResource=amounts(row.pending),
            requests=[pod.ask(scope) for pod in waiting],
            allocations=[pod.allocation() for pod in running],
            hasReserved=bool(reserved),
            reservations=reserved,
            maxRequestPriority=max((pod.priority for pod in waiting), default=NO_PRIORITY),
        ),
    }


def _common(
    name: str,
    queue: str,
    user: str,
    group: str,
    submitted: datetime,
    began: int | None,
    ended: datetime | None = None,
) -> Json:
    times = nonempty(
        Accepted=nanos(submitted), Running=began and began * 10**6, Completed=ended and nanos(ended)
    )
    return {
        "applicationID": name,
        "partition": PARTITION,
        "queueName": queue,
        "resourceHistory": {},
        **nonempty(
            user=user,
            groups=group not in ("", ANYONE) and [group],
            submissionTime=times.get("Accepted"),
            startTime=began,
            finishedTime=times.get("Completed"),
            stateLog=[{"time": at, "applicationState": state} for state, at in times.items()],
        ),
    }
