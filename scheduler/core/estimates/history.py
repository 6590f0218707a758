"""Predicts run times from those of like work. Only estimates use these, and no decision does."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable

from msgspec import Struct

from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.resources import Resources, without_flavors

# The pods of these run until they are replaced, so their past says nothing of their end.
_SERVICES = frozenset({"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"})
RECENT_PODS = 20_000  # History reaches back over the pods that started last.
_FEWEST_RUNS, _MOST_RUNS = 3, 1000


class Work(Struct, frozen=True):
    """What pods are compared by."""

    queue: str
    user: str
    requests: Resources
    namespace: str = ""
    workload: Workload | None = None

    def likenesses(self) -> list[Hashable]:
        """The groups of like work that it belongs to, narrowest first."""
        if self.workload and self.workload.kind in _SERVICES:
            return []
        size = frozenset(without_flavors(self.requests).items())
        own = [(self.queue, self.namespace, self.workload, size)] if self.workload else []
        return [*own, (self.queue, self.user, size), (self.queue, self.user), self.queue]


class RunTimes:
    def __init__(self, newest_first: Iterable[tuple[Work, float]] = ()) -> None:
        """Takes finished pods, each with the seconds for which it ran."""
        self._seconds: dict[Hashable, list[float]] = {}
        for work, seconds in newest_first:
            for likeness in work.likenesses():
                if len(runs := self._seconds.setdefault(likeness, [])) < _MOST_RUNS:
                    runs.append(seconds)
        for runs in self._seconds.values():
            runs.sort()

    def __bool__(self) -> bool:
        return bool(self._seconds)

    def predict(self, work: Work, elapsed: float, quantile: float) -> float | None:
        """The whole run time of a pod that has run for `elapsed`, or None if nothing is like it.

        Only the runs that lasted longer count, so a pod that outlives a prediction gets a new one.
        """
        for likeness in work.likenesses():
            runs = self._seconds.get(likeness, [])
            first = bisect_right(runs, elapsed)
            if (longer := len(runs) - first) >= _FEWEST_RUNS:
                return runs[first + int(quantile * longer)]
        return None
