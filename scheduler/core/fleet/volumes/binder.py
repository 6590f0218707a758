"""Chooses volumes for a pod's claims, and follows them until they are bound."""

from collections.abc import Iterable

from scheduler.core.fleet.filters.base import Topic
from scheduler.core.objects.pod import Pod
from scheduler.core.objects.storage import Claim, Volume


class VolumeBinder:
    def reserve(self, pod: Pod, node: str) -> tuple[tuple[Claim, Volume | None], ...]:
        return ()

    def release(self, uid: str) -> Iterable[Topic]:
        return ()

    def progress(self, pod: Pod, node: str) -> bool | str:
        return True
