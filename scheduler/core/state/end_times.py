"""When the pods that have run-time limits will have gone, at the latest."""

import math
from collections.abc import Iterator

from sortedcontainers import SortedList

from scheduler.core.api.objects.pod import Pod


class EndTimes:
    """A pod has gone once its run-time limit and then its grace period have passed."""

    def __init__(self) -> None:
        self._by_uid: dict[str, float] = {}
        self._in_order: SortedList[tuple[float, str]] = SortedList()

    def __bool__(self) -> bool:
        return bool(self._by_uid)

    def __iter__(self) -> Iterator[tuple[float, str]]:
        """Each end time with its pod's UID, the earliest first."""
        return iter(self._in_order)

    def of(self, pod: Pod) -> float:
        return self._by_uid.get(pod.uid, math.inf)

    def put(self, pod: Pod, moment: float) -> bool:
        """Set a pod's end time, or with infinity forget it. Returns whether that is a change."""
        if (old := self.of(pod)) == moment:
            return False
        if old < math.inf:
            self._in_order.remove((self._by_uid.pop(pod.uid), pod.uid))
        if moment < math.inf:
            self._by_uid[pod.uid] = moment
            self._in_order.add((moment, pod.uid))
        return True
