"""The cluster adapter for shadow mode. It only watches, with no Lease and no dispatcher."""

import asyncio
from collections.abc import Sequence

from scheduler.cluster.decode import KINDS
from scheduler.cluster.kubernetes.client.api import Api
from scheduler.cluster.kubernetes.client.connection import Connection
from scheduler.cluster.kubernetes.event_loop_thread import EventLoopThread
from scheduler.cluster.kubernetes.informer.inbox import Inbox, watch_all
from scheduler.cluster.kubernetes.informer.object_store import ObjectStore
from scheduler.cluster.kubernetes.pacing import Pacing
from scheduler.cluster.kubernetes.problems import Problems
from scheduler.cluster.port import Cluster, MonitoredThread, Term, Update
from scheduler.core.api.decisions import Decision

STOP_SECONDS = 3.0


class WatchedCluster(Cluster):
    """It has one term, from `start` to `stop`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._inbox, self._problems = Inbox(), Problems()
        self._api_thread = EventLoopThread("kubernetes-traffic", self._watch)

    def start(self) -> None:
        self._api_thread.start()

    def receive(self, timeout: float) -> Sequence[Update]:
        return self._inbox.take(timeout)

    def carry_out(self, decisions: Sequence[Decision]) -> None:
        """Discard the decisions, because shadow mode never writes to the cluster."""

    def problems(self) -> Sequence[str]:
        return self._problems.messages()

    def threads(self) -> Sequence[MonitoredThread]:
        return [self._api_thread]

    def stop(self) -> None:
        self._api_thread.stop(STOP_SECONDS)

    async def _watch(self, stopping: asyncio.Event) -> None:
        stores = {kind.type: ObjectStore(kind, self._problems) for kind in KINDS}
        async with Api(self._connection) as api:
            self._inbox.publish([Term.ELECTED])
            tasks = watch_all(api, stores, self._inbox.publish, self._problems, Pacing())
            self._api_thread.depend_on(*tasks)
            await stopping.wait()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
