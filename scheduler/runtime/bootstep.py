"""Ties the engine's life to that of a Celery worker.

A task would not do: Redis redelivers one that runs for long, and nothing restarts one that dies.
A bootstep starts with every worker, even while the broker is away.
"""

from celery import bootsteps
from celery.worker import WorkController

from scheduler.runtime.thread import EngineThread


class EngineStep(bootsteps.StartStopStep):
    """Runs the `engine` that the worker was created with."""

    requires = ("celery.worker.components:Pool",)

    def __init__(self, parent: WorkController, engine: EngineThread, **options: object) -> None:
        self._engine = engine

    def start(self, parent: WorkController) -> None:
        self._engine.start()

    def stop(self, parent: WorkController) -> None:
        self._engine.stop()
