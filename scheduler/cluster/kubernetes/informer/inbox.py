"""Starts a reflector for each kind, and passes their updates to the engine's thread."""

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence

from scheduler.cluster.decode import KINDS, OPTIONAL_KINDS, Kind
from scheduler.cluster.kubernetes.client.api import Api
from scheduler.cluster.kubernetes.informer.discovery import Discovery
from scheduler.cluster.kubernetes.informer.object_store import ObjectStore
from scheduler.cluster.kubernetes.informer.optional_watch import OptionalWatch
from scheduler.cluster.kubernetes.informer.reflector import Reflector
from scheduler.cluster.kubernetes.informer.unserved_kinds import report_unserved
from scheduler.cluster.kubernetes.informer.watch_health import WatchHealth
from scheduler.cluster.kubernetes.informer.watch_lag import WatchLag
from scheduler.cluster.kubernetes.pacing import Pacing
from scheduler.cluster.kubernetes.problems import Problems
from scheduler.cluster.port import Term, Update
from scheduler.core.api.events import ClusterObject
from scheduler.core.api.objects.pod import Pod


class Inbox:
    def __init__(self) -> None:
        # The lock is reentrant, so a caller can hold it to make another change atomically with
        # `publish` or `take`.
        self.lock = threading.Condition()
        self._updates: list[Update] = []

    def publish(self, updates: Sequence[Update]) -> None:
        if updates:
            with self.lock:
                self._updates += updates
                self.lock.notify()

    def take(self, timeout: float) -> list[Update]:
        with self.lock:
            if not self._updates:
                self.lock.wait(timeout)
            updates, self._updates = self._updates, []
        return updates


def watch_all(
    api: Api,
    stores: Mapping[type[ClusterObject], ObjectStore],
    publish: Callable[[Sequence[Update]], None],
    problems: Problems,
    pacing: Pacing,
    watch_lag: WatchLag | None = None,
    in_burst: Callable[[], bool] = lambda: False,
) -> list[asyncio.Task[None]]:
    """Start a reflector for each of `KINDS`, and a watch for each optional kind.

    `stores` has a store for each of `KINDS`, and for any optional kind that the caller reads.
    `Term.SYNCED` is published once those are listed and each optional kind has an outcome.
    Everything runs until the returned tasks are cancelled.
    """
    watch_health = WatchHealth(publish, watch_lag)

    def new_reflector(kind: Kind, on_health: Callable[[bool], None] = lambda _: None) -> Reflector:
        store = stores.get(kind.type) or ObjectStore(kind, problems)
        return Reflector(api, store, publish, problems, pacing, watch_health, in_burst, on_health)

    reflectors = [new_reflector(kind) for kind in KINDS]
    discovery = Discovery(api, cache_seconds=pacing.discovery_seconds / 2)
    optional = [
        OptionalWatch(kind, discovery, new_reflector, publish, problems, pacing)
        for kind in OPTIONAL_KINDS
    ]

    async def announce_sync() -> None:
        for reflector in reflectors:
            await reflector.listed.wait()
        try:
            async with asyncio.timeout(pacing.optional_list_seconds):
                for watch in optional:
                    await watch.has_outcome.wait()
        except TimeoutError:
            for watch in optional:
                watch.report_if_no_outcome("no answer in time")
        publish([Term.SYNCED])

    return [
        *(asyncio.create_task(reflector.run()) for reflector in reflectors),
        *(asyncio.create_task(watch.run()) for watch in optional),
        asyncio.create_task(report_unserved(optional, stores[Pod], problems, pacing)),
        asyncio.create_task(announce_sync()),
    ]
