"""The store port: the real write buffer, over in-memory tables that can be down or slow."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from scheduler.core.api.events import GangTimeouts
from scheduler.core.api.past_use import PastUse
from scheduler.core.api.rows import GangState, TaskState
from scheduler.engine.ports import Revision
from scheduler.store.buffer import WriteBuffer

STATE = "tasks", "queues", "nodes", "trackers", "applications", "reservations"


class Database:
    """Outlives the scheduler's processes."""

    def __init__(self, stage, config):
        self._stage, self._clock = stage, stage.clock
        self.revision = Revision(1, config)
        self.away_until = self.slow_until = 0.0
        self.rows = {table: {} for table in STATE}
        self.log, self.evictions, self.intervals = [], [], {}
        self.is_complete = False  # Whether it has the whole of the term's first report.
        self.has_forgotten = False
        self.evictions_due = set()  # The victims whose eviction has been reported to it.
        self.last_led = 0.0  # When a leader last wrote.
        self._epoch = 0
        self._epoch_ends = {}
        self._unconfirmed = set()  # The rows of earlier terms that this one has yet to write.

    @property
    def is_away(self):
        return self._clock() < self.away_until

    @property
    def is_slow(self):
        return self._clock() < self.slow_until

    def configure(self, config):
        self.revision = replace(self.revision, number=self.revision.number + 1, config=config)

    def lay_over(self, **changes):
        self.revision = replace(self.revision, overlay=replace(self.revision.overlay, **changes))

    def roll_back(self, rows):
        self.rows, self.has_forgotten = rows, True

    def take_epoch(self):
        self.has_forgotten = False
        self._epoch_ends[self._epoch] = self.last_led
        self._epoch, self.is_complete = self._epoch + 1, False
        self._unconfirmed = {(table, key) for table in STATE for key in self.rows[table]}

    def gang_timeouts(self):
        deadlines, recoveries = {}, {}
        for key, row in self.rows["applications"].items():
            state = row.gang and row.gang.state
            if state is GangState.DISSOLVED:
                deadlines[key] = row.gang.deadline or self.last_led
            elif state in (GangState.GATHERING, GangState.WAITING) and row.gang.deadline:
                deadlines[key] = row.gang.deadline
            recoveries |= {(*key, gang): at for gang, at in row.recovery_deadlines.items()}
        return GangTimeouts(deadlines, self.last_led, recoveries)

    def past_use(self, query):
        """Every schedule lies within one day, and so within one period of any budget."""
        until, recorded = query.until, min(query.until, self.last_led)
        spent = defaultdict(Counter)
        averages = {half_life: defaultdict(Counter) for half_life in query.half_lives}
        for (epoch, _), each in self.intervals.items():
            end = min(each.ended or self._epoch_ends.get(epoch, recorded), recorded)
            for resource, amount in each.requests.items() if each.started < end else ():
                spent[each.queue][resource] += amount * round((end - each.started) * 1000)
                for half_life, by_owner in averages.items():
                    first, last = (2 ** ((at - until) / half_life) for at in (each.started, end))
                    by_owner[each.queue, each.user][resource] += amount * (last - first)
        return PastUse(until, recorded, dict.fromkeys(query.periods, spent), averages)

    def commit(self, batch):
        for table, rows in self.rows.items():
            for key, row in getattr(batch.report, table).items():
                self._unconfirmed.discard((table, key))
                if row is None or (table == "tasks" and row.state is TaskState.FINISHED):
                    rows.pop(key, None)
                else:
                    rows[key] = row
        if batch.gaps:
            self._stage.note("gap in the history")
        self.log += batch.report.log
        self.evictions += batch.report.evictions
        self.intervals |= {(self._epoch, each.serial): each for each in batch.intervals}
        if batch.completes:
            self.is_complete = True
            for table, key in self._unconfirmed:
                del self.rows[table][key]

    def open_intervals(self):
        """Taking a new epoch stops the writers of earlier epochs."""
        ours = (each for (epoch, _), each in self.intervals.items() if epoch == self._epoch)
        return [each for each in ours if each.ended is None]


class Store:
    """The store of one scheduler process."""

    def __init__(self, stage, database, referee):
        self._stage, self._database, self._referee = stage, database, referee
        self._buffer = WriteBuffer(stage.pick([8, 100]), stage.pick([40, 10_000, 10_000]))
        self._revision = None
        self._needs_epoch = self._needs_term = False
        self._evictions_due = set()
        self._gang_timeouts = None  # Those of earlier terms, once this term has read them.
        self.status = None  # Of this term's last report.

    def revision(self):
        if not self._database.is_away and self._revision is not self._database.revision:
            self._revision = self._database.revision
            self._referee.put_in_force(self._revision)
        return self._revision

    def begin_term(self):
        self._buffer.begin_term()
        self._needs_epoch, self._needs_term, self.status = True, False, None
        self._gang_timeouts = None

    def write(self, report, status):
        for _, row in sorted(report.reservations.items()):
            if row:
                self._stage.note("reservation", row.name, row.kind, *row.nodes)
        self._buffer.add(report, self._stage.clock())
        self.status = status
        self._evictions_due |= self._referee.seen_evicted
        self._referee.seen_evicted.clear()
        return self._needs_term

    def gang_timeouts(self):
        return self._gang_timeouts

    def past_use(self, query):
        if self._database.is_away:
            self._stage.note("past use is late")
            return None
        past = self._database.past_use(query)
        if any(past.spent.values()):
            self._stage.note("spend is read from the ledger")
        self._referee.spending.hear_of(past)
        return past

    def lag(self):
        return 0.0

    def end_term(self):
        self.status = None

    def flush(self):
        """Write as much as the database takes now. Returns whether that was everything."""
        database = self._database
        if database.is_away or not self.status:
            return False
        if self._needs_epoch:
            database.take_epoch()
            self._needs_epoch = False
            self._gang_timeouts = timeouts = database.gang_timeouts()
            if timeouts.deadlines:
                self._stage.note("gang timeout handed over")
            if timeouts.recoveries:
                self._stage.note("recovery deadline handed over")
        if database.has_forgotten:
            self._needs_term = True
            return False
        database.last_led = self._stage.clock()
        while self._buffer or not database.is_complete:
            database.commit(self._buffer.take())
            if database.is_slow:
                break
        if self._buffer or not database.is_complete:
            return False
        database.evictions_due |= self._evictions_due
        return True
