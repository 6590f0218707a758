"""What the engine needs of a store and a clock. No call here may block."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from scheduler.core.api.config import Config
from scheduler.core.api.events import GangTimeouts
from scheduler.core.api.overlay import NO_OVERLAY, Overlay
from scheduler.core.api.past_use import PastUse, PastUseQuery
from scheduler.core.api.rows import Report

Clock = Callable[[], float]  # A clock returns Unix time in seconds, and never runs backwards.


class Revision(Struct, frozen=True):
    number: int  # Zero for the built-in configuration.
    config: Config
    overlay: Overlay = NO_OVERLAY  # Grants and pauses may change without a new revision number.


class Status(Struct, frozen=True):
    at: float
    revision: int
    drift: int
    problems: tuple[str, ...]
    metrics: str = ""  # Prometheus text.


class Store(Protocol):
    def revision(self) -> Revision | None:
        """The newest readable configuration, or None until the database has answered."""

    def begin_term(self) -> None:
        """Take a new epoch.

        The next report is complete, so any stored row that it lacks is gone.
        """

    def gang_timeouts(self) -> GangTimeouts | None:
        """Return the gang timeouts that earlier terms left running, or None until they are read."""

    def past_use(self, query: PastUseQuery) -> PastUse | None:
        """Begin to read the usage ledger. Returns None until it has been read for this query."""

    def write(self, report: Report, status: Status) -> bool:
        """Queue a report. The leader calls this a few times a second, so it is also the heartbeat.

        Returns True if the database has lost what this term wrote. The engine must then begin a new
        term in the store, and report everything again.
        """

    def lag(self) -> float:
        """Return the seconds for which the oldest unstored change has waited."""

    def end_term(self) -> None:
        """Record that this process has stopped scheduling."""
