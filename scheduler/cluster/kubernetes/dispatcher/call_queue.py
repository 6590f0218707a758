"""Orders the API calls that wait to be sent."""

import time
from collections import deque

from scheduler.cluster.kubernetes.dispatcher.api_call import APICall, Priority
from scheduler.cluster.kubernetes.pacing import Pacing

OVERDUE_EVENT_EVERY = 10  # Every Nth API call sends an overdue event.


class CallQueue:
    """Sends actions first, then condition updates, then events.

    In a burst the API server is the bottleneck, and every other call slows the bindings. Conditions
    and events may also fill only a fraction of the slots, so that they never block an action.
    """

    def __init__(self, pacing: Pacing) -> None:
        self._pacing = pacing
        self._actions: deque[APICall] = deque()
        self._conditions: deque[APICall] = deque()
        self._events: deque[tuple[float, APICall]] = deque()
        self._turns_since_event = 0

    def __len__(self) -> int:
        return len(self._actions) + len(self._conditions) + len(self._events)

    @property
    def actions(self) -> int:
        return len(self._actions)

    def add(self, call: APICall) -> bool:
        """Queue a call. Returns whether the oldest event was dropped to make room."""
        if call.priority is not Priority.EVENT:
            queue = self._actions if call.priority is Priority.ACTION else self._conditions
            queue.insert(0 if call.goes_first else len(queue), call)
            return False
        self._events.append((time.monotonic(), call))
        if full := len(self._events) > self._pacing.max_queued_events:
            self._events.popleft()
        return full

    def take(self, in_flight: int) -> APICall | None:
        width = self._pacing.writes_in_flight
        if in_flight >= width:
            return None
        if self._turns_since_event < OVERDUE_EVENT_EVERY - 1 or not self._events_are_overdue():
            if self._actions:
                self._turns_since_event += 1
                return self._actions.popleft()
            if self._conditions and in_flight < width / 5:
                self._turns_since_event += 1
                return self._conditions.popleft()
            if self._conditions or not self._events or in_flight >= width / 10:
                return None
        self._turns_since_event = 0
        return self._events.popleft()[1]

    def _events_are_overdue(self) -> bool:
        events = self._events
        return (
            bool(events) and time.monotonic() - events[0][0] >= self._pacing.event_overdue_seconds
        )
