"""A clock and a store with which a test can step the whole engine on its own thread."""

from scheduler.config import read
from scheduler.core.api.past_use import PastUse
from scheduler.engine.ports import Revision


class FakeClock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


class MemoryStore:
    """Keeps every report. With no queue file it plays a database that has not answered yet."""

    def __init__(self, queue_file=None):
        self.reports, self.status, self.terms, self.leading = [], None, 0, False
        self._revision = None
        if queue_file:
            self.configure(queue_file)

    def configure(self, queue_file):
        number = self._revision.number + 1 if self._revision else 1
        self._revision = Revision(number, read(queue_file).config)

    def revision(self):
        return self._revision

    def begin_term(self):
        self.terms, self.leading = self.terms + 1, True

    def gang_timeouts(self):
        return None

    def past_use(self, query):
        return PastUse(query.until, recorded_until=0.0)

    def lag(self):
        return 0.0

    def end_term(self):
        self.leading = False

    def write(self, report, status):
        assert self.leading
        self.reports.append(report)
        self.status = status
