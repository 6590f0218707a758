"""Limits writes to the time for which we hold the Lease, which the API server does not check."""

import time

from msgspec import Struct

# The server gets this share of a write's time. The rest is for getting a connection.
SERVER_SHARE = 0.8


class LeaseGuard(Struct):
    """The deadlines of one term as leader. They are monotonic, and each renewal extends them."""

    ends: float  # Nothing is sent after this.
    expires: float  # No standby takes over before this.
    unconfirmed: set[object] = set()  # Bindings, gate removals and allocations that may yet apply.

    @property
    def left(self) -> float:
        return self.ends - time.monotonic()

    def permit(self, seconds: float) -> tuple[float, float]:
        """Return the time by which a write must be sent, and its server-side timeout.

        The timeout is at most `seconds`. A write that keeps to both is applied, if at all, before
        the next leader lists the cluster.
        """
        expires = self.expires
        seconds = min(seconds, max(SERVER_SHARE * (expires - time.monotonic()), 0.0))
        return min(self.ends, expires - seconds), seconds
