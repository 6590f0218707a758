"""A queue of timers, driven by a clock that the caller supplies."""

import heapq
import itertools
import math
from collections.abc import Callable
from datetime import UTC, datetime


class Timeline:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._due: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()

    def now(self) -> float:
        return self._clock()

    def timestamp(self, later: float = 0) -> str:
        """The time in whole seconds, as Kubernetes writes it."""
        return f"{datetime.fromtimestamp(self._clock() + later, UTC):%Y-%m-%dT%H:%M:%SZ}"

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        heapq.heappush(self._due, (self._clock() + seconds, next(self._order), action))

    def until_next(self) -> float:
        return max(self._due[0][0] - self._clock(), 0.0) if self._due else math.inf

    def catch_up(self) -> None:
        """Run the timers that are due, in order, including any that they add with no delay."""
        while not self.until_next():
            heapq.heappop(self._due)[-1]()
