from types import SimpleNamespace

import pytest

from scheduler.cluster.kubernetes.dispatcher.api_call import Priority
from scheduler.cluster.kubernetes.dispatcher.call_queue import CallQueue
from scheduler.cluster.kubernetes.pacing import Pacing


def filled(*priorities, **pacing):
    queue = CallQueue(Pacing(**pacing))
    for priority in priorities * 50:
        queue.add(SimpleNamespace(priority=priority, goes_first=False))
    return queue


@pytest.mark.parametrize(
    ("priority", "width"), [(Priority.ACTION, 20), (Priority.CONDITION, 4), (Priority.EVENT, 2)]
)
def test_lower_priorities_leave_slots_free(priority, width):
    call_queue = filled(priority, writes_in_flight=20)

    assert call_queue.take(in_flight=width - 1).priority is priority
    assert call_queue.take(in_flight=width) is None


@pytest.mark.parametrize(
    ("overdue_seconds", "events"), [(1000, 0), (0, 3)], ids=["fresh", "overdue"]
)
def test_only_overdue_events_take_turns_from_binds(overdue_seconds, events):
    call_queue = filled(Priority.EVENT, Priority.ACTION, event_overdue_seconds=overdue_seconds)

    assert [call_queue.take(in_flight=0).priority for _ in range(30)].count(
        Priority.EVENT
    ) == events
