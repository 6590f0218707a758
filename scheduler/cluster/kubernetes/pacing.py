"""Limits on the load that we put on the API server, and timeouts for its answers."""

import random

from msgspec import Struct


class Pacing(Struct, frozen=True):
    page_size: int = 500
    # A watch lasts one to two times this long. It is short, because a dead connection looks like a
    # quiet one until the watch is due to end.
    watch_seconds: int = 5
    lag_seconds: float = 10.0  # We relist when the watch is this far behind our bindings.
    # We also relist when the resourceVersion has not changed for this long.
    relist_after_seconds: float = 300.0
    # How often we check for an optional kind that is not served or is forbidden.
    discovery_seconds: float = 2.0
    # How long scheduling waits for the optional kinds, once all others have been listed.
    optional_list_seconds: float = 5.0
    write_seconds: int = 30
    # Each write in flight needs a connection of its own, which is then kept alive. More would share
    # each commit in etcd, but a burst would begin with that many more TLS handshakes, and by
    # default the API server serves only about 50 of a user's requests at a time.
    writes_in_flight: int = 64
    max_queued_actions: int = 512  # With this many actions queued, the engine pauses its cycles.
    max_queued_events: int = 100_000
    # Events that have waited this long are sent even while actions are queued.
    event_overdue_seconds: float = 60.0


def back_off(failures: int) -> float:
    """Seconds to wait after this many failures in a row: doubling from 0.1 to 10, with jitter."""
    return min(0.1 * 2.0 ** min(failures - 1, 7), 10.0) * random.uniform(0.5, 1.0)
