"""Polls for the newest readable revision, the overlay and past use, so that the engine need not."""

import logging
from datetime import datetime

from msgspec.structs import replace

from scheduler import models
from scheduler.accounting.past_use import read_past_use
from scheduler.config import ConfigError
from scheduler.core.api.overlay import Grant, MaintenanceWindow, Overlay, Pause
from scheduler.core.api.past_use import PastUse, PastUseQuery
from scheduler.engine.ports import Revision
from scheduler.models import ConfigRevision
from scheduler.services import revisions

log = logging.getLogger(__name__)


class ConfigPoller:
    def __init__(self) -> None:
        self.revision: Revision | None = None
        self.problems: tuple[str, ...] = ()
        self.past_use_query: PastUseQuery | None = None  # The engine's thread sets this.
        self.past_use: tuple[PastUseQuery | None, PastUse | None] = None, None
        self._newest: tuple[int, datetime] | None = None

    def poll(self) -> None:
        # This is read first, so that the engine never sees a revision without its overlay.
        overlay = _overlay()
        newest = ConfigRevision.objects.values_list("number", "created").first()
        if newest is None:
            self.revision = self.revision or Revision(0, revisions.load(None).config, overlay)
        elif newest != self._newest:
            self._read(overlay)
            self._newest = newest
        if self.revision and self.revision.overlay != overlay:
            self.revision = replace(self.revision, overlay=overlay)
        if (query := self.past_use_query) and query != self.past_use[0]:
            self.past_use = query, read_past_use(query)

    def _read(self, overlay: Overlay) -> None:
        problems: list[str] = []
        for number in ConfigRevision.objects.values_list("number", flat=True):
            try:
                config = revisions.load(ConfigRevision.objects.get(number=number)).config
            except ConfigError as error:
                # A newer release may have stored a setting that this one does not know.
                problems.append(f"Revision {number} cannot be read: {error.problems[0]}")
                log.error("%s", problems[-1])
            else:
                self.revision = Revision(number, config, overlay)
                break
        self.problems = tuple(problems[:1])


def _overlay() -> Overlay:
    grants = models.Grant.objects.in_force().order_by("id")
    pauses = models.Pause.objects.in_force().order_by("id")
    windows = models.MaintenanceWindow.objects.in_force().soonest_first()
    return Overlay(
        tuple(Grant(row.queue, row.resources, row.until.timestamp()) for row in grants),
        tuple(Pause(row.queue, row.author, row.reason) for row in pauses),
        tuple(map(_window, windows)),
    )


def _window(row: models.MaintenanceWindow) -> MaintenanceWindow:
    since, until = row.since.timestamp(), row.until.timestamp()
    return MaintenanceWindow(row.node_selector, since, until, row.reason, row.lead_seconds)
