"""The thread that the engine runs on, with the store that it writes to."""

import threading
from collections.abc import Callable

from scheduler.cluster.port import Cluster
from scheduler.core.options import Options
from scheduler.engine.engine import Engine
from scheduler.engine.ports import Clock
from scheduler.questions import PATIENCE
from scheduler.runtime.answerer import Answerer
from scheduler.store import DatabaseStore
from scheduler.store.shadow import ShadowStore

STALLED_AFTER = 60.0


class EngineThread(threading.Thread):
    def __init__(
        self,
        cluster: Cluster,
        clock: Clock,
        options: Options,
        announce: Callable[[frozenset[str]], None],
    ) -> None:
        super().__init__(name="scheduling loop", daemon=True)
        self._clock = clock
        self._store = (ShadowStore if options.shadow else DatabaseStore)(announce)
        self._engine = Engine(cluster, self._store, clock, options)
        self._stopping = threading.Event()

    def run(self) -> None:
        answerers = [Answerer(kind, self._engine, self._store.epoch) for kind in PATIENCE]
        self._store.start()
        for answerer in answerers:
            answerer.start()
        try:
            self._engine.run(self._stopping)
        finally:
            for answerer in answerers:
                answerer.stop()
            self._store.stop()

    def stop(self) -> None:
        """Return once the writes in flight are done and the lead is given up."""
        self._stopping.set()
        if self.is_alive():
            self.join()

    def faults(self) -> list[str]:
        silence = self._clock() - self._engine.last_step
        if silence > STALLED_AFTER:
            return [f"The scheduling loop has been stuck for {silence:.0f} s."]
        return []
