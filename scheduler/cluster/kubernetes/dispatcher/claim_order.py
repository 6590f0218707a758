"""Keeps the calls that write one resource claim in the order of their decisions."""

from collections import deque

from scheduler.cluster.kubernetes.dispatcher.claim_calls import ClaimCall
from scheduler.cluster.kubernetes.informer.object_store import Name


class ClaimOrder:
    """A call may be sent once it is the oldest unfinished call of each of its claims."""

    def __init__(self) -> None:
        self._unfinished: dict[Name, deque[ClaimCall]] = {}

    def add(self, call: ClaimCall) -> bool:
        """Returns whether the call may be sent at once."""
        for name in call.claims:
            self._unfinished.setdefault(name, deque()).append(call)
        return self._is_next(call)

    def remove(self, finished: ClaimCall) -> list[ClaimCall]:
        """Returns the calls that may now be sent."""
        successors: dict[ClaimCall, None] = {}
        for name in finished.claims:
            calls = self._unfinished[name]
            calls.popleft()
            if calls:
                successors[calls[0]] = None
            else:
                del self._unfinished[name]
        return list(filter(self._is_next, successors))

    def _is_next(self, call: ClaimCall) -> bool:
        return all(self._unfinished[name][0] is call for name in call.claims)
