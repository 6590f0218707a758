"""The database store. The engine only buffers rows, and two background threads do the I/O."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import Error as DatabaseError
from django.db import connection
from msgspec.structs import astuple, replace

from scheduler.core.api.events import GangTimeouts
from scheduler.core.api.overlay import MaintenanceWindow
from scheduler.core.api.past_use import PastUse, PastUseQuery
from scheduler.core.api.rows import Report
from scheduler.engine.ports import Clock, Revision, Status
from scheduler.services.health import STALE_AFTER
from scheduler.store.buffer import Batch, WriteBuffer
from scheduler.store.config_poller import ConfigPoller
from scheduler.store.epoch import take_epoch_if_leader
from scheduler.store.writer import Heartbeat, Writer

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
CONFIG_POLL_SECONDS = 0.5  # Polling for edits is the largest cost of an idle leader.
HEARTBEAT_SECONDS = 2.0
STOP_SECONDS = 5.0
MAX_WRITE_PAUSE = 0.5
# If a crash could lose more history than this, a gap is recorded.
MAX_LAG_SECONDS = STALE_AFTER.total_seconds()
# An epoch is taken only within this time of the engine's last report, so that a term that ended
# long ago cannot take one.
TAKE_EPOCH_SECONDS = 3.0

# Each topic is announced when this field of a report has rows.
_TOPICS = {
    "queues": "queues",
    "tasks": "tasks",
    "nodes": "nodes",
    "usage": "trackers",
    "applications": "applications",
    "reservations": "reservations",
    "evictions": "evictions",
    "disagreements": "disagreements",
}


class DatabaseStore:
    def __init__(
        self,
        announce: Callable[[frozenset[str]], None],
        leads: Callable[[], bool] = lambda: True,
        *,
        clock: Clock = time.time,
        batch_rows: int = 4000,
        history_rows: int = 200_000,
    ) -> None:
        self._announce, self._leads, self._clock = announce, leads, clock
        self._config_poller = ConfigPoller()
        self._stopping, self._wakeup = threading.Event(), threading.Event()
        self._poll_now = threading.Event()
        self.threads = [
            threading.Thread(target=self._repeat, args=job, name=f"store-{name}", daemon=True)
            for name, job in {
                "writer": ("write to", self._flush, self._wakeup, POLL_SECONDS),
                "config-poller": (
                    "read",
                    self._config_poller.poll,
                    self._poll_now,
                    CONFIG_POLL_SECONDS,
                ),
            }.items()
        ]
        # These are shared with the engine's thread. The lock is never held during I/O.
        self._lock = threading.Lock()
        self._buffer = WriteBuffer(batch_rows, history_rows)
        self._term = 0
        self._led_at = 0.0
        self._behind_since: float | None = None
        self._heartbeat: Heartbeat | None = None
        # Only the writer thread changes these.
        self._writer: Writer | None = None
        self._writer_term = 0
        # A term whose writer was deposed, although no other scheduler is writing.
        self._lost_term: int | None = None
        self._staged_heartbeat: Heartbeat | None = None
        self._written: Heartbeat | None = None
        self._announced_at = 0.0
        self._announced_windows: tuple[MaintenanceWindow, ...] = ()
        self._drained = True

    def start(self) -> None:
        for thread in self.threads:
            thread.start()

    def stop(self) -> None:
        """Write what is left, unless the database makes us wait too long."""
        self._stopping.set()
        self._wakeup.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self.threads:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))

    def revision(self) -> Revision | None:
        return self._config_poller.revision

    def epoch(self) -> int | None:
        """Return the last epoch that this process took."""
        return self._writer.epoch if self._writer else None

    def lag(self) -> float:
        """Return an upper bound: rows that need several batches all count from the oldest one."""
        since = self._behind_since
        return 0.0 if since is None else max(self._clock() - since, 0.0)

    def begin_term(self) -> None:
        with self._lock:
            self._buffer.begin_term()
            self._term, self._led_at, self._heartbeat = self._term + 1, self._clock(), None
        self._wakeup.set()

    def gang_timeouts(self) -> GangTimeouts | None:
        # The writer thread sets `_writer` before `_writer_term`, so we read them in reverse order.
        if self._writer_term != self._term or not (writer := self._writer):
            return None
        return writer.gang_timeouts

    def past_use(self, query: PastUseQuery) -> PastUse | None:
        poller = self._config_poller
        if poller.past_use_query != query:
            poller.past_use_query = query
            self._poll_now.set()
        answered, past = poller.past_use
        return past if answered == query else None

    def write(self, report: Report, status: Status) -> bool:
        now = self._clock()
        problems = status.problems + self._config_poller.problems
        with self._lock:
            self._buffer.add(report, now)
            self._led_at = now
            self._heartbeat = Heartbeat(
                now, True, status.revision, status.drift, problems, status.metrics
            )
            if self._behind_since is None and any(astuple(report)):
                self._behind_since = now
        self._wakeup.set()
        return self._lost_term == self._term

    def end_term(self) -> None:
        with self._lock:
            if self._heartbeat:
                self._heartbeat = replace(self._heartbeat, active=False)
        self._wakeup.set()

    def _repeat(
        self, verb: str, job: Callable[[], None], wakeup: threading.Event, every: float
    ) -> None:
        failing = False
        while True:
            last_round = self._stopping.is_set()
            wakeup.clear()
            try:
                job()
            except Exception as error:
                if not failing:
                    unexpected = not isinstance(error, DatabaseError)
                    log.error("Cannot %s the database: %s", verb, error, exc_info=unexpected)
                failing = True
                connection.close()
            else:
                if failing:
                    log.info("Can %s the database again.", verb)
                failing = False
            if last_round:
                connection.close()
                return
            if not self._stopping.is_set():
                (self._stopping if failing else wakeup).wait(every)

    def _flush(self) -> None:
        while (writer := self._current_writer()) and (heartbeat := self._stage_batch(writer)):
            began = time.monotonic()
            if (batch := writer.write_next(heartbeat)) is not None:
                self._note_progress(writer, heartbeat)
                self._announce_changes(batch, heartbeat)
            # The pause lets changes merge. It also lets an edit get SQLite's write lock, which has
            # no queue of waiters.
            self._stopping.wait(min(4 * (time.monotonic() - began), MAX_WRITE_PAUSE))

    def _current_writer(self) -> Writer | None:
        with self._lock:
            term, led_at = self._term, self._led_at
        if term != self._writer_term and not (self._writer and self._writer.unwritten):
            connection.ensure_connection()  # This may take long, so it comes before the check.
            if self._clock() - led_at > TAKE_EPOCH_SECONDS:
                return None
            lost = self._writer if self._lost_term == self._writer_term else None
            take_epoch = partial(Writer, led_at, resumes=lost)
            if not (writer := take_epoch_if_leader(take_epoch, self._leads)):
                return None
            self._writer, self._writer_term, self._written = writer, term, None
        elif self._writer and self._writer.deposed and self._clock() - led_at <= TAKE_EPOCH_SECONDS:
            self._lost_term = term if self._writer.has_no_successor(self._clock()) else None
        return self._writer

    def _stage_batch(self, writer: Writer) -> Heartbeat | None:
        """Give the writer its next batch, if one is due. Returns the heartbeat to go with it."""
        if writer.unwritten:
            return self._staged_heartbeat
        with self._lock:
            if self._heartbeat is None or self._term != self._writer_term:
                return None
            batch, self._staged_heartbeat = self._buffer.take(), self._heartbeat
            self._drained = not self._buffer
            if not self._drained and (
                not self._staged_heartbeat.active or self.lag() > MAX_LAG_SECONDS
            ):
                # Record a provisional gap. Otherwise this batch's heartbeat would imply that the
                # rows still in the buffer had been stored too.
                self._staged_heartbeat = replace(
                    self._staged_heartbeat, buffered_since=self._behind_since
                )
        if (
            batch
            or batch.completes
            or (self._needs_writing(self._staged_heartbeat) and not writer.deposed)
        ):
            writer.unwritten.append(batch)
            return self._staged_heartbeat
        self._note_progress(writer, self._staged_heartbeat)
        return None

    def _note_progress(self, writer: Writer, heartbeat: Heartbeat) -> None:
        """Update the lag. Once a batch has drained the buffer, all rows are newer than it."""
        with self._lock:
            if self._drained and not writer.unwritten and self._behind_since is not None:
                self._behind_since = heartbeat.at if self._buffer else None

    def _needs_writing(self, heartbeat: Heartbeat) -> bool:
        last = self._written
        return last is None or self._is_due(heartbeat) or replace(heartbeat, at=last.at) != last

    def _is_due(self, heartbeat: Heartbeat) -> bool:
        return abs(heartbeat.at - self._announced_at) >= HEARTBEAT_SECONDS

    def _announce_changes(self, batch: Batch, heartbeat: Heartbeat) -> None:
        last, self._written = self._written, heartbeat
        topics = {
            t for t, rows in _TOPICS.items() if batch.completes or getattr(batch.report, rows)
        }
        if batch.samples:
            topics.add("queues")
        if last is None or last.revision != heartbeat.revision:
            topics.add("config")
        if (revision := self.revision()) and revision.overlay.windows != self._announced_windows:
            self._announced_windows = revision.overlay.windows
            topics.add("maintenance")
        began_or_ended = last is None or last.active != heartbeat.active
        if began_or_ended or self._is_due(heartbeat):
            topics.add("health")
            self._announced_at = heartbeat.at
        if topics:
            try:
                self._announce(frozenset(topics))
            except Exception:
                log.exception("A change could not be announced.")
