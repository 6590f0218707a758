from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from scheduler import models
from scheduler.core.api.rows import AcceleratorUse, Cause, CauseKind, GangRow, GangState, Report
from scheduler.store.buffer import Batch
from scheduler.store.writer import Heartbeat, Writer
from tests.support.store import rows
from tests.support.store.rows import NOON, STATE, task, tasks
from tests.support.waiting import until
from tests.support.web.rows import window


@pytest.mark.django_db
def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_a_task_is_updated_in_place(lead):
    leading = lead()
    cause = Cause(CauseKind.USER, "root", "ana", "cpu")
    leading.write(tasks=tasks(task("p", "skipped", cause=cause, requests={"cpu": 1500})))
    skipped = models.Task.objects.get(since=datetime.fromtimestamp(NOON, UTC))
    assert (skipped.cause_kind, skipped.cause_subject, skipped.cause_amount) == (
        "user",
        "ana",
        1500,
    )
    assert skipped.requests == {"cpu": 1500}

    leading.write(tasks=tasks(task("p", node="n1", since=NOON + 0.25, gate_mode=True)))
    bound = models.Task.objects.get(since=datetime.fromtimestamp(NOON + 0.25, UTC))
    assert (bound.id, bound.state, bound.node, bound.cause_kind) == (skipped.id, "bound", "n1", "")
    assert bound.gate_mode is True


def test_a_node_is_stored_as_it_fills_changes_goes_and_returns(lead):
    leading = lead()

    def stored_as(row):
        leading.write(nodes={"n": row})
        return list(models.Node.objects.values_list("allocated", "cordoned"))

    assert stored_as(rows.node("n")) == [({}, False)]
    assert stored_as(rows.node("n", {"cpu": 1})) == [({"cpu": 1}, False)]
    assert stored_as(rows.node("n", {"cpu": 2}, cordoned=True)) == [({"cpu": 2}, True)]
    assert stored_as(rows.node("n")) == [({}, False)]
    assert stored_as(None) == []
    assert stored_as(rows.node("n", {"cpu": 3})) == [({"cpu": 3}, False)]


def test_a_nodes_flavor_domain_and_accelerators_change_while_its_object_does_not(lead):
    leading = lead()

    def stored_as(**fields):
        leading.write(nodes={"n": replace(rows.node("n"), **fields), "cpu": rows.node("cpu")})
        node = models.Node.objects.get(name="n")
        held = {resource: use["by_queue"] for resource, use in node.accelerators.items()}
        return node.flavor, node.domain, held

    idle, busy = {"gpu": AcceleratorUse(8)}, {"gpu": AcceleratorUse(8, {"root.a": 2})}
    assert stored_as() == ("", [], {})
    assert stored_as(accelerators=idle) == ("", [], {"gpu": {}})
    assert stored_as(accelerators=busy) == ("", [], {"gpu": {"root.a": 2}})
    assert stored_as() == ("", [], {})
    assert stored_as(flavor="h100") == ("h100", [], {})
    assert stored_as(flavor="h100", domain=("east", "")) == ("h100", ["east", ""], {})


def test_a_row_that_has_gone_is_deleted(lead):
    leading = lead()
    leading.write(**rows.everything("stays"))
    report = rows.everything("goes")
    leading.write(**report)
    kinds = ("queues", "nodes", "trackers", "applications", "reservations")
    leading.write(**{kind: dict.fromkeys(report[kind]) for kind in kinds})
    assert [[row.name for row in table.objects.all()] for table in STATE] == [["stays"]] * 5


def test_a_tracker_loses_the_levels_that_it_no_longer_has(lead):
    leading = lead()
    leading.write(trackers=rows.tracker("ana", {"root.a": {"cpu": 1}, "root.b": {"cpu": 2}}))
    leading.write(trackers=rows.tracker("ana", {"root.b": {"cpu": 3}}))
    assert list(models.Usage.objects.values_list("queue", "used")) == [("root.b", {"cpu": 3})]


def test_failures_follow_the_reasons_and_keep_their_first_time(lead):
    leading = lead()
    leading.write(tasks=tasks(task("p", "unschedulable", reasons={"taints": 5, "cpu": 2})))
    first = models.PredicateFailure.objects.get(reason="taints").since
    leading.write(tasks=tasks(task("p", "unschedulable", reasons={"taints": 6, "ports": 1})))
    failures = {
        f.reason: (f.nodes, f.since == first) for f in models.PredicateFailure.objects.all()
    }
    assert failures == {"taints": (6, True), "ports": (1, False)}
    leading.write(tasks=tasks(task("p")))
    assert not models.PredicateFailure.objects.exists()


def test_a_report_larger_than_a_batch_arrives_whole_and_in_order(lead):
    names = [f"p{index:02}" for index in range(50)]
    leading = lead(batch_rows=7)
    leading.send(tasks=tasks(*map(task, names)), log=[rows.entry(name) for name in names])
    leading.store.stop()
    assert list(models.Task.objects.order_by("id").values_list("uid", flat=True)) == names
    assert list(models.Event.objects.order_by("id").values_list("subject", flat=True)) == names


def test_a_batch_takes_the_same_few_statements_whatever_its_size(database):
    writer = Writer(NOON)

    def statements(count):
        waiting = [task(f"p{n}", "unschedulable", reasons={"cpu": 1}) for n in range(count)]
        writer.unwritten.append(Batch(Report(tasks(*waiting), log=[rows.entry("p")] * count)))
        with CaptureQueriesContext(connection) as captured:
            writer.write_next(Heartbeat(NOON, True, 1, 0, ()))
        return len(captured)

    assert statements(1) == statements(4000)
    assert models.PredicateFailure.objects.count() == 4000


def test_only_what_changed_is_announced(lead):
    now = [NOON]
    leading = lead(clock=lambda: now[0])

    def announced(**changes):
        leading.topics.clear()
        leading.write(**changes)
        return until(lambda: leading.topics)[0]

    assert {"config", "health", "queues", "tasks"} <= announced()
    assert announced(nodes={"n": rows.node("n")}) == {"nodes"}
    assert announced(trackers=rows.tracker("ana", {"root": {}})) == {"usage"}
    assert announced(revision=2) == {"config"}
    now[0] += 2
    assert announced(revision=2) == {"health"}
    window("rack=x")
    until(lambda: leading.store.revision().overlay.windows)
    now[0] += 2
    assert announced(revision=2) == {"health", "maintenance"}


def test_a_failing_broadcaster_stops_no_write(lead):
    leading = lead()
    leading.store._announce = lambda topics: 1 / 0
    leading.write(tasks=tasks(task("first")))
    leading.write(tasks=tasks(task("second")))
    assert models.Task.objects.count() == 2


@pytest.mark.parametrize(
    "text",
    ["a\0b", "a\ud800b", "".join(chr(0x1F300 + n * n % 701) for n in range(3000)), "'%s\\u0000\"?"],
    ids=["nul", "surrogate", "long", "quotes"],
)
def test_any_text_is_stored_and_stays_distinct(lead, text):
    report = {}
    for name in (f"{text}1", f"{text}2"):
        for kind, part in rows.everything(name).items():
            held = report.setdefault(kind, type(part)())
            (held.update if isinstance(held, dict) else held.extend)(part)
    report["tasks"] |= tasks(task("p", user=text, message=text, requests={text: 1}))
    lead().write(problems=(text,), **report)
    history = (models.PredicateFailure, models.Eviction, models.Event)
    assert [table.objects.count() for table in (*STATE, *history)] == [2] * 8
    assert models.Task.objects.count() == 3


def test_ordinary_text_is_stored_unchanged(lead):
    text = "Zoë 😀 <b>'%s' \\u0000 \"?\"\n"
    lead().write(tasks=tasks(task("p", user=text, message=text, reasons={text: 1})))
    stored = models.Task.objects.get(failures__reason=text)
    assert (stored.user, stored.message, stored.reasons) == (text, text, {text: 1})


def test_huge_numbers_are_stored(lead):
    cause = Cause(CauseKind.QUEUE, "root", resource="memory")
    vast = task("p", "skipped", cause=cause, requests={"memory": 2**70}, priority=-(2**70))
    gang = GangRow(GangState.GATHERING, 2**70, 1, 0, 0, float("inf"))
    lead().write(
        tasks=tasks(replace(vast, created=-1e30, since=float("nan"))),
        applications=rows.application("gang", gang),
    )
    stored = models.Task.objects.get()
    assert (stored.requests, stored.cause_amount) == ({"memory": 2**70}, 2**63 - 1)
    assert models.Application.objects.get().gang_deadline.year == 9999


def test_a_row_that_cannot_be_stored_costs_only_itself(lead):
    leading = lead()
    good = [task(f"p{index}") for index in range(6)]
    bad = task("bad", message=None)
    leading.send(tasks=tasks(*good[:4], bad, *good[4:]), log=[rows.entry("p0")])
    leading.store.stop()
    assert set(models.Task.objects.values_list("uid", flat=True)) == tasks(*good).keys()
    assert sorted(models.Event.objects.values_list("change", flat=True)) == ["bound", "gap"]
