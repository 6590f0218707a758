"""What a new leader reads from the ledger, and that it counts each moment once."""

import json
from datetime import UTC, datetime

import msgspec
import pytest

from scheduler import models
from scheduler.accounting.past_use import read_past_use
from scheduler.accounting.roll_up import roll_up
from scheduler.cluster.simulator import SimulatedCluster, manifests
from scheduler.core.api.budget import Period, Spend
from scheduler.core.api.fair_share import FairShareRow
from scheduler.core.api.options import Options
from scheduler.core.api.past_use import PastUseQuery
from scheduler.engine.engine import PAST_USE_TIMEOUT, Engine
from scheduler.services import revisions
from scheduler.store import DatabaseStore
from tests.support.engine import Rig
from tests.support.stepping import FakeClock
from tests.support.store.ledger import DAY, HOUR, Term, pod
from tests.support.store.rows import NOON
from tests.support.waiting import until


def read(seconds, *half_lives):
    return read_past_use(
        PastUseQuery(NOON + seconds, frozenset([Period.DAY]), frozenset(half_lives))
    )


def average(past, half_life):
    (amounts,) = past.averages[half_life].values()
    return amounts["cpu"]


def queue_file(**settings):
    root = {"name": "root", "submitacl": "*", "queues": [{"name": "default"}], **settings}
    return json.dumps({"partitions": [{"queues": [root]}]}).encode()


def test_an_empty_ledger_has_no_past(database):
    past = read(0, HOUR)
    assert (past.recorded_until, past.spent, past.averages) == (0, {"day": {}}, {HOUR: {}})


@pytest.mark.parametrize("rolled_up", [False, True])
def test_it_reads_up_to_the_last_heartbeat(database, rolled_up):
    term = Term()
    term.store(0, pod("ended", cpu=4), pod("running", cpu=8))
    term.store(HOUR, pod("ended", "finished", since=HOUR, cpu=4))
    term.store(2 * HOUR)
    if rolled_up:
        roll_up()
    past = read(3 * HOUR, HOUR, 1e-9, 9e9)
    assert past.recorded_until == NOON + 2 * HOUR
    assert list(past.spent["day"].values()) == [{"cpu": 20_000 * HOUR * 1000}]
    assert average(past, HOUR) == pytest.approx(4000 / 8 + 8000 * 3 / 8)
    assert average(past, 9e9) == pytest.approx(20_000 * HOUR * 0.693147 / 9e9, rel=1e-4)
    assert past.averages[1e-9] == {}


def test_old_use_comes_from_the_daily_totals_and_is_in_no_later_period(database):
    term = Term(12 * HOUR)
    term.store(12 * HOUR, pod("long", since=12 * HOUR))
    term.store(10.5 * DAY, pod("long", "finished", since=10.5 * DAY))
    roll_up()
    past = read(14.5 * DAY, 2 * DAY)
    assert average(past, 2 * DAY) == pytest.approx(1000 * (2**-2 - 2**-7))
    assert past.spent["day"] == {}


class Leaders:
    def __init__(self):
        self.clock, self.store = FakeClock(), None
        self.began = self.clock.now = datetime(2026, 1, 5, tzinfo=UTC).timestamp()
        self.cluster = SimulatedCluster(self.clock)

    def take_over(self):
        self.store = DatabaseStore(lambda topics: None, clock=self.clock)
        self.engine = Engine(self.cluster, self.store, self.clock, Options())
        self.store.start()

    def run_until(self, **task):
        def step():
            self.clock.now += 0.03125
            self.engine.step()
            return models.Task.objects.filter(**task).exists()

        until(step)


@pytest.mark.slow
@pytest.mark.parametrize("begins_with", ["a failover", "an edit"])
def test_use_from_before_the_meters_began_is_counted_once(database, begins_with):
    metered = queue_file(
        budget={"period": "week", "hours": {"vcore": 2.5}}, properties={"fairshare.halflife": "1h"}
    )
    revisions.submit(metered if begins_with == "a failover" else queue_file(), "ana")
    leaders = Leaders()
    leaders.cluster.create(manifests.node("n1"))
    leaders.cluster.create(manifests.pod("hog", "1", "3000Mi"))
    leaders.take_over()
    try:
        leaders.run_until(name="hog", state="bound")
        since = models.Task.objects.get().since.timestamp()
        leaders.clock.now += HOUR
        leaders.cluster.create(manifests.pod("marker", "0"))
        leaders.run_until(name="marker", state="bound")
        if begins_with == "a failover":
            leaders.store.stop()
            leaders.cluster.stop()
            leaders.take_over()
        else:
            number = revisions.submit(metered, "ana").number
            until(lambda: leaders.store.revision().number == number)
        leaders.clock.now += 2 * HOUR
        leaders.cluster.create(manifests.pod("late"))
        leaders.run_until(name="late", state="skipped")
    finally:
        leaders.store.stop()
    spend = msgspec.convert(models.Queue.objects.get(path="root").spend, Spend)
    assert spend.as_of(since + 4 * HOUR).hours_spent("cpu") == pytest.approx(4, abs=1e-3)
    row = msgspec.convert(models.Queue.objects.get(path="root.default").fair_share, FairShareRow)
    assert row.own.as_of(since + 4 * HOUR).average["cpu"] == pytest.approx(937.5, abs=0.1)


def test_only_pods_that_a_budget_could_hold_wait_for_a_ledger_that_is_late():
    rig = Rig()
    rig.store.configure(queue_file(budget={"period": "day", "hours": {"vcore": 1}}))
    answer, rig.store.past_use = rig.store.past_use, lambda query: None
    rig.cluster.create(manifests.node("n1"))
    rig.cluster.create(manifests.pod("p"))
    rig.cluster.create(manifests.pod("no-cores", "0"))
    rig.run(int(PAST_USE_TIMEOUT) - 1)
    assert rig.store.reports == []
    rig.run(4)
    assert (rig.task("p").state, rig.task("no-cores").state) == ("pending", "bound")
    rig.store.past_use = answer
    rig.run(2)
    assert rig.task("p").state == "bound"
