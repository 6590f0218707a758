"""The real clock."""

import time

from scheduler.engine.ports import Clock


def system_clock() -> Clock:
    """Wall time that follows the system's clock forwards, but runs on when that is set back."""
    offset = time.time() - time.monotonic()

    def now() -> float:
        nonlocal offset
        offset = max(offset, time.time() - time.monotonic())
        return offset + time.monotonic()

    return now
