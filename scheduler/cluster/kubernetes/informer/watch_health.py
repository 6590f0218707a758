"""Tracks whether the cached pods and nodes are current enough to schedule on."""

from collections.abc import Callable, Sequence

from scheduler.cluster.kubernetes.informer.watch_lag import WatchLag
from scheduler.cluster.port import Update, View
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Pod


class WatchHealth:
    """Tells the engine when the watch of pods or nodes fails, and when both have recovered.

    Other kinds are ignored. Stale objects of those kinds cannot overcommit a node, and it would be
    worse to stop all scheduling for them. A stale kind of device stops only the pods that need it.
    """

    def __init__(
        self, publish: Callable[[Sequence[Update]], None], watch_lag: WatchLag | None
    ) -> None:
        self._publish, self._watch_lag = publish, watch_lag
        self._stale_kinds: set[type] = set()

    def mark_stale(self, kind: type) -> bool:
        """Record that the watch of `kind` has failed. Returns whether that pauses scheduling."""
        if kind not in (Pod, Node):
            return False
        if not self._stale_kinds:
            self._publish([View.STALE])
        self._stale_kinds.add(kind)
        return True

    def mark_current(self, kind: type) -> None:
        if self._stale_kinds == {kind}:
            self._publish([View.CURRENT])
        self._stale_kinds.discard(kind)

    def is_lagging(self, kind: type, seconds: float) -> bool:
        """Whether this is the pod watch, and has not shown one of our bindings within `seconds`.

        A true result resets the measurement.
        """
        return (
            kind is Pod and self._watch_lag is not None and self._watch_lag.reset_if_over(seconds)
        )
