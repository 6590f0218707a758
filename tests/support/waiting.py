"""Waiting for a condition, in place of sleeping."""

import time


def until(condition, what="", *, timeout=30.0, ignoring=()):
    """Call `condition` until it returns something true, and return that.

    An exception of a type in `ignoring` counts as "not yet".
    """
    deadline = time.monotonic() + timeout
    pause = 0.01
    while True:
        try:
            if last := condition():
                return last
        except ignoring as error:
            last = error
        if time.monotonic() > deadline:
            code = getattr(condition, "__code__", None)
            what = what or (f"{code.co_filename}:{code.co_firstlineno}" if code else condition)
            raise AssertionError(f"Waited {timeout:g} s in vain for {what}; last saw {last!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
