"""How far the watch is behind, told by how long our own bindings take to show in it."""

import time
from collections import deque
from collections.abc import Callable

from scheduler.core.objects.pod import Pod


class Echoes:
    """One thread calls `expect`, and one other `lag`."""

    def __init__(self, current: Callable[[Pod], Pod | None]) -> None:
        self._current = current
        self._awaited: deque[tuple[float, Pod]] = deque()

    def expect(self, bound: Pod) -> None:
        self._awaited.append((time.monotonic(), bound))

    def lag(self) -> float:
        while self._awaited:
            accepted, pod = self._awaited[0]
            if (seen := self._current(pod)) and not seen.node:
                return time.monotonic() - accepted
            self._awaited.popleft()
        return 0.0
