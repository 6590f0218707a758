"""What a new leader takes over from the rows of the last one: how long pods and gangs have waited.

The cluster does not record when a pod entered its present state, and a pod behind our gate has no
condition of ours at all. So the core starts each wait afresh, and the stored times are kept here.
"""

from collections.abc import Mapping

from django.db.models import Q
from msgspec import Struct
from msgspec.structs import replace

from scheduler import models
from scheduler.core.api.events import GangTimeouts
from scheduler.core.api.rows import Cause, GangState, TaskRow, TaskState

_WITH_A_NODE = (TaskState.ASSUMED, TaskState.BOUND)


class _StoredWait(Struct, gc=False):
    state: TaskState
    since: float
    message: str
    cause: Cause | None
    reasons: Mapping[str, int]
    confirmed_at: float | None = None  # When this leader's core found the pod in the same state.


class StoredWaits:
    """Read when a leader takes its epoch, before it overwrites any row."""

    def __init__(self) -> None:
        stored = models.Task.objects.unfinished().exclude(state__in=_WITH_A_NODE)
        self._waits = {
            row.uid: _StoredWait(
                TaskState(row.state), row.since.timestamp(), row.message, row.cause, row.reasons
            )
            for row in stored.defer("requests").iterator()
            if row.cause_kind or row.state != TaskState.PENDING
        }

    def reasons(self) -> dict[str, Mapping[str, int]]:
        """By UID, the predicate failures that are stored."""
        return {uid: wait.reasons for uid, wait in self._waits.items() if wait.reasons}

    def carry_over(self, tasks: dict[str, TaskRow]) -> dict[str, TaskRow]:
        """The rows to store. A pod that is still in its stored state keeps its `since`."""
        if not self._waits:
            return tasks
        return {uid: self._carry_over(row) for uid, row in tasks.items()}

    def _carry_over(self, row: TaskRow) -> TaskRow:
        if not (stored := self._waits.get(row.uid)):
            return row
        if stored.confirmed_at is None and _is_untried(row) and stored.cause:
            return replace(
                row,
                state=stored.state,
                since=stored.since,
                message=stored.message,
                cause=stored.cause,
                reasons=stored.reasons,
            )
        if row.state is stored.state and stored.confirmed_at in (None, row.since):
            stored.confirmed_at = row.since
            return replace(row, since=stored.since)
        del self._waits[row.uid]
        return row


def stored_gang_timeouts(last_heartbeat: float) -> GangTimeouts:
    """The deadline of each gang that waited or was broken. A dissolved one has passed its own."""
    waiting = (GangState.GATHERING, GangState.WAITING)
    gangs = models.Application.objects.filter(
        Q(gang_state__in=waiting, gang_deadline__isnull=False) | Q(gang_state=GangState.DISSOLVED)
    )
    deadlines = {
        (namespace, name): deadline.timestamp() if deadline else last_heartbeat
        for namespace, name, deadline in gangs.values_list("namespace", "name", "gang_deadline")
    }
    broken = models.Application.objects.exclude(recovery_deadlines={})
    recoveries = {
        (namespace, name, gang): deadline
        for namespace, name, own in broken.values_list("namespace", "name", "recovery_deadlines")
        for gang, deadline in own.items()
    }
    return GangTimeouts(deadlines, last_heartbeat, recoveries)


def _is_untried(row: TaskRow) -> bool:
    return row.state is TaskState.PENDING and not row.cause
