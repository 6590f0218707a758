"""Workloads and broken gangs in the stored rows and in the ledger."""

import pytest
from msgspec.structs import replace

from scheduler import models
from scheduler.accounting.report import usage_report
from scheduler.accounting.roll_up import roll_up
from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.rows import GangRow, GangState
from scheduler.models.units import to_milliseconds
from tests.support.store import rows
from tests.support.store.ledger import DAY, HOUR, Term, at, pod, used
from tests.support.store.rows import NOON

pytestmark = pytest.mark.usefixtures("database")

SWEEP, NIGHTLY = Workload("Job", "sweep"), Workload("CronJob", "nightly")


def test_each_kind_of_row_keeps_its_workload():
    eviction = rows.eviction("victim", "asker")
    Term().store(
        0,
        pod("bare"),
        pod("owned", workload=NIGHTLY, job="nightly-1"),
        reservations={"r": replace(rows.reservation("r")["r"], workload=SWEEP)},
        evictions=[replace(eviction, victim=replace(eviction.victim, workload=SWEEP))],
    )

    tasks = {task.name: (task.workload, task.job) for task in models.Task.objects.all()}
    assert tasks == {"bare": (None, None), "owned": (NIGHTLY, "nightly-1")}
    assert models.Reservation.objects.get().workload == SWEEP
    stored = models.Eviction.objects.get()
    assert (stored.victim_workload, stored.asker_workload) == ("ml/Job/sweep", "")
    assert stored.victim["workload"] == {"kind": "Job", "name": "sweep"}


def test_a_new_leader_gets_the_deadlines_of_broken_gangs():
    gang = GangRow(GangState.BROKEN, 4, 3, 0, 2, NOON + 900, succeeded=1)
    key, deadlines = ("ml", "train"), {"": NOON + 900, "workers": NOON + 950}
    broken = replace(rows.application("train", gang)[key], recovery_deadlines=deadlines)
    term = Term()
    term.store(10, applications={key: broken, **rows.application("other")})

    term.lead_again(20)

    timeouts = term.writer.gang_timeouts
    assert timeouts.recoveries == {(*key, ""): NOON + 900, (*key, "workers"): NOON + 950}
    assert timeouts.deadlines == {}
    assert models.Application.objects.get(name="train").gang_succeeded == 1


def test_use_by_workload_survives_a_roll_up_that_adds_no_total_for_each_job():
    owners = {"a": SWEEP, "b": SWEEP, "c": NIGHTLY, "d": None}
    term = Term()
    term.store(0, *(pod(uid, workload=owner) for uid, owner in owners.items()))
    term.store(60, *(pod(uid, "finished", 60, workload=owner) for uid, owner in owners.items()))
    expected = {"ml/Job/sweep": 120, "ml/CronJob/nightly": 60, "": 60}
    assert used(by="workload") == expected

    roll_up()

    assert used(by="workload") == expected
    assert models.UsageTotal.objects.count() == 1


def test_use_follows_a_pod_whose_workload_is_learnt_later():
    term = Term()
    term.store(0, pod("p", workload=SWEEP))
    term.store(10, pod("p", workload=NIGHTLY))
    term.store(60, pod("p", "finished", 60, workload=NIGHTLY))
    assert used(by="workload") == {"ml/Job/sweep": 10, "ml/CronJob/nightly": 50}


def test_use_from_before_the_kept_intervals_counts_under_no_workload_with_a_caveat():
    term = Term()
    term.store(0, pod("p", workload=SWEEP))
    term.store(13 * HOUR, pod("p", "finished", 13 * HOUR, workload=SWEEP))
    roll_up()
    models.LedgerHorizon.objects.update(intervals=to_milliseconds(at(12 * HOUR)))

    report = usage_report(at(-12 * HOUR), at(2 * DAY), ["queue", "workload"])

    seconds = {line.key: line.seconds["cpu"] for line in report.lines}
    assert seconds == {"root.a,": 12 * HOUR, "root.a,ml/Job/sweep": HOUR}
    assert report.caveats == [
        "Workloads are no longer kept for use before 2023-11-16, "
        "so that use is counted under no workload."
    ]
