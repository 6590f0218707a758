"""Keeps the newest readable revision at hand for the scheduling thread."""

import logging
from datetime import datetime

from scheduler import revisions
from scheduler.config import ConfigError
from scheduler.engine.ports import Revision
from scheduler.models import ConfigRevision

log = logging.getLogger(__name__)


class Follower:
    def __init__(self) -> None:
        self.revision: Revision | None = None
        self.problems: tuple[str, ...] = ()
        self._newest: tuple[int, datetime] | None = None

    def poll(self) -> None:
        newest = ConfigRevision.objects.values_list("number", "created").first()
        if newest is None:
            self.revision = self.revision or Revision(0, revisions.load(None).config)
        elif newest != self._newest:
            self._read()
            self._newest = newest

    def _read(self) -> None:
        problems: list[str] = []
        for number in ConfigRevision.objects.values_list("number", flat=True):
            try:
                config = revisions.load(ConfigRevision.objects.get(number=number)).config
            except ConfigError as error:
                # A later release may have stored what this one does not know.
                problems.append(f"Revision {number} cannot be read: {error.problems[0]}")
                log.error("%s", problems[-1])
            else:
                self.revision = Revision(number, config)
                break
        self.problems = tuple(problems[:1])
