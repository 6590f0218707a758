"""Budgets in the core: what is spent, who is held, and when they start again."""

import calendar

import pytest
from msgspec.structs import replace

from scheduler.cluster.placeholders import as_created
from scheduler.core.api.budget import Budget, Period
from scheduler.core.api.decisions import Admit, Evict
from scheduler.core.api.events import Configured, Gone, Seen
from scheduler.core.api.explanation import Action, Why
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.options import Options
from scheduler.core.api.past_use import PastUse, PastUseOverdue
from scheduler.core.dry_run.run import dry_run
from scheduler.core.explain import explain
from scheduler.core.playback.snapshot import Snapshot
from scheduler.core.shadow import Shadow
from tests.support.core.gpus import H100, MODELS, gpu_node, gpu_pod
from tests.support.core.preemption import QUICK
from tests.support.core.world import (
    GATE_MODE,
    START,
    World,
    budget,
    config,
    gang,
    node,
    on,
    pod,
    pods,
    queue,
    task_groups,
)

DAY = 86_400
ONE_HOUR = budget("day", cpu=1)


def budgeted(allowed=ONE_HOUR, **fields):
    return config(queue("a", budget=allowed, **fields), queue("b"))


def skip(world, seconds):
    world.now += seconds
    world.follow()


def spent_world(*objects, **fields):
    """Queue `a` has just spent its core-hour, on the pod `first`."""
    world = World(budgeted(**fields), node("n1", 8), pod("first", 4), *objects)
    skip(world, 900)
    return world


def hours(world, path="root.a", resource="cpu"):
    state = world.core.state
    spend = state.meters.spends.by_queue[state.queues.by_path[path]]
    return spend.as_of(world.now).hours_spent(resource)


def utc(*date):
    return 1000 * calendar.timegm((*date, 0, 0, 0))


@pytest.mark.parametrize(
    ("period", "day", "start", "end"),
    [
        ("day", (2026, 12, 31), (2026, 12, 31), (2027, 1, 1)),
        ("week", (2027, 1, 3), (2026, 12, 28), (2027, 1, 4)),
        ("week", (2027, 1, 4), (2027, 1, 4), (2027, 1, 11)),
        ("month", (2026, 12, 31), (2026, 12, 1), (2027, 1, 1)),
        ("month", (2028, 2, 29), (2028, 2, 1), (2028, 3, 1)),
        ("month", (1970, 1, 1), (1970, 1, 1), (1970, 2, 1)),
    ],
)
def test_periods_follow_the_calendar(period, day, start, end):
    for moment in (utc(*day), utc(*day) + 1000 * DAY - 1):
        assert Period(period).around(moment) == (utc(*start), utc(*end))


def test_a_spent_budget_holds_new_pods_and_evicts_none():
    world = World(budgeted(), node("n1", 8), pod("first", 4))
    skip(world, 899.999)
    world.add(pod("just in time", 0.001))
    skip(world, 0.001)
    world.add(pod("late"), pod("other", queue="b"), pod("no cpu", 0, memory="1Gi"))
    assert set(world.placed()) == {"first", "just in time", "other", "no cpu"}
    assert (world.task("late").state, world.task("late").message) == (
        "skipped",
        "queue root.a has spent its cpu budget of 1 core-hour a day, which is renewed at 00:00 UTC",
    )
    assert not world.decided(Evict)


def test_a_burst_between_two_cycles_is_counted_exactly():
    world = World(budgeted(), node("n1", 64))
    for number in range(10):
        world.add(pod(f"burst{number}", 36))
        world.now += 0.01
        world.remove(f"burst{number}")
        world.now += 7
    assert hours(world) == 0.001


def test_a_parents_budget_covers_its_subtree():
    org = queue("org", queue("x"), queue("y"), budget=ONE_HOUR)
    world = World(config(org), node("n1", 8), pod("x", 4, queue="org.x"))
    skip(world, 900)
    world.add(pod("y", queue="org.y"))
    assert world.task("y").cause.queue == "root.org"


def test_a_raise_applies_at_once_and_keeps_the_spend():
    world = spent_world()
    world.add(pod("late"))
    world.configure(budgeted(budget("day", cpu=2)))
    assert "late" in world.placed()
    assert hours(world) == 1


def test_the_next_period_starts_the_pod_on_a_timer():
    world = spent_world()
    world.add(pod("late"))
    skip(world, 3600)
    assert world.core.next_timer == DAY
    skip(world, DAY + 450 - world.now)
    assert "late" in world.placed()
    assert hours(world) == 0.5


def test_a_budget_of_zero_sets_no_timer():
    world = World(budgeted(budget("day", cpu=0)), node("n1"), pod("never"))
    skip(world, 3600)
    assert (world.states(), world.core.next_timer) == (["skipped"], float("inf"))


def test_a_held_pod_loses_its_reservation_and_does_not_preempt():
    slow = {"preemption.delay": "20m"}
    world = World(budgeted(guaranteed=8, properties=slow), node("n1", 8))
    world.add(pod("first", 4), pod("borrower", 3, queue="b"))
    world.add(pod("large", 4))
    skip(world, 40)
    assert list(world.rows["reservations"]) == ["large"]
    world.add(pod("small", queue="b"))
    skip(world, 860)
    assert not world.rows["reservations"]
    assert "small" in world.placed()
    skip(world, 3600)
    assert not world.decided(Evict)


def test_daemon_set_pods_are_exempt():
    world = spent_world()
    world.add(pod("agent", daemon=True, required_node="n1"))
    assert "agent" in world.placed()


def test_a_broken_gangs_replacement_is_exempt_but_a_new_gang_is_not():
    world = spent_world(*pods("g", 2, gang=gang(2)))
    world.remove("g1")
    world.add(pod("g2", app="g", gang=gang(2)), pod("g3", app="g", gang=gang(2)))
    world.add(*pods("h", 2, 0.5, gang=gang(2)))
    assert set(world.placed()) == {"first", "g0", "g2"}
    assert world.states("h") == ["skipped"] * 2


@pytest.mark.parametrize("ends", ["is gone", "is terminating"])
def test_a_held_spare_member_starts_when_its_gang_loses_one(ends):
    world = spent_world(*pods("g", 2, gang=gang(2)))
    world.add(pod("g2", app="g", gang=gang(2)))
    leaving = replace(world.pod("g1"), terminating=True)
    world.follow(Gone(Pod, "g1") if ends == "is gone" else Seen(leaving))
    assert "g2" in world.placed()


def test_a_held_gang_does_not_time_out():
    world = spent_world()
    world.add(*pods("g", 2, gang=task_groups(60, hard=True, w=(2, 1)), task_group="w"))
    skip(world, 3600)
    assert world.states("g") == ["skipped"] * 2


def test_in_gate_mode_a_pod_spends_only_once_it_is_bound():
    world = World(budgeted(), pod("gated", 4, **GATE_MODE))
    skip(world, 3600)
    assert (world.states(), hours(world)) == (["admitted"], 0)
    world.add(node("n1", 8))
    world.update("gated", node="n1")
    skip(world, 900)
    world.add(pod("late", **GATE_MODE))
    assert (world.names(Admit), hours(world)) == (["gated"], 1)


def flavored_world(**fields):
    a = queue("a", budget=Budget(Period.DAY, {H100: 1}), **fields)
    nodes = gpu_node("h", model="h100"), gpu_node("l", model="l4")
    world = World(config(a, queue("b"), flavors=MODELS, properties=QUICK), *nodes)
    world.add(gpu_pod("first", 4, constraints=on(model="h100")))
    skip(world, 900)
    return world


def test_a_flavors_budget_closes_only_its_nodes():
    world = flavored_world()
    world.add(gpu_pod("any"), gpu_pod("picky", constraints=on(model="h100")))
    assert world.placed() == {"first": "h", "any": "l"}
    assert world.task("picky").cause.resource == H100
    told = explain(world.core, Why("picky"))
    assert [(each.subject, each.resource) for each in told.blockers] == [("budget", H100)]
    assert ([step.kind for step in told.remedy.steps], told.remedy.checked) == (["budget"], True)


def test_nobody_is_evicted_from_a_flavor_whose_budget_is_spent():
    world = flavored_world(guaranteed={"nvidia.com/gpu": 16})
    world.add(gpu_pod("cheap", 4, queue="b", constraints=on(model="h100")))
    world.add(gpu_pod("dear", 8, queue="b"))
    world.add(gpu_pod("wanted", 4))
    world.wait(3)
    assert world.names(Evict) == ["dear"]


def test_a_gated_pod_is_kept_off_a_spent_flavor():
    world = flavored_world()
    world.add(gpu_pod("gated", **GATE_MODE))
    ((term,),) = (each.narrowing for each in world.decided(Admit))
    assert [(r.key, r.operator, r.values) for r in term.labels] == [("model", "NotIn", ("h100",))]


def test_the_explanation_names_the_budget_and_what_else_holds_the_pod():
    world = spent_world(max=4)
    world.add(pod("late"))
    told = explain(world.core, Why("late"))
    assert [(each.kind, each.subject) for each in told.blockers] == [
        ("other", "budget"),
        ("queue", ""),
    ]
    assert [step.kind for step in told.remedy.steps] == [Action.BUDGET, Action.QUEUE]
    assert told.remedy.checked
    assert "the budget of root.a is spent" in told.preemption.message
    world.settle()
    assert world.states("late") == ["skipped"]


def test_a_new_leader_adds_the_ledger_and_the_time_since_its_last_write():
    world = World(budgeted(budget("day", cpu=10)), node("n1", 8), pod("first", 4))
    world.now += 1800
    world.add(pod("unrecorded", 2))
    world.now += 900
    world.restart()
    query = world.core.past_use_query
    world.now += 900
    # The ledger has the first 900 s, and the answer is 900 s late.
    past = PastUse(query.until, START + 900, {Period.DAY: {"root.a": {"cpu": 4000 * 900_000}}})
    world.tell(past, past)
    assert (hours(world), world.core.past_use_query) == (4 + 1, None)


@pytest.mark.parametrize(("spent", "state"), [(0, "bound"), (10**10, "skipped")])
def test_no_pod_starts_on_a_budget_whose_spend_the_ledger_is_late_with(spent, state):
    world = World(budgeted(), node("n1", 8))
    query = world.core.past_use_query
    world.tell(PastUseOverdue())
    member = pod("g0", gang=task_groups(timeout=5, hard=True, w=(1, 1)), task_group="w")
    world.add(pod("held"), member, pod("daemon", daemon=True), pod("other", queue="b"))
    world.wait(40)
    assert (set(world.placed()), world.rows["reservations"]) == ({"daemon", "other"}, {})
    (blocker,) = explain(world.core, Why("held")).blockers
    assert "the database has not yet said" in blocker.message
    world.tell(PastUse(query.until, query.until, {Period.DAY: {"root.a": {"cpu": spent}}}))
    assert [world.task(name).state for name in ("held", "g0")] == [state] * 2


def test_a_preview_counts_what_was_spent_before_the_budget_was_added():
    world = World(config(queue("a")), node("n1", 8))

    def ledger(query):
        return PastUse(query.until, query.until, {Period.DAY: {"root.a": {"cpu": 10**10}}})

    preview = dry_run(Snapshot(world.core), budgeted(), as_created, [pod("sample")], ledger)
    assert "budget" in preview.landing.message


def test_a_preview_starts_from_the_live_spend_and_spends_nothing():
    world = spent_world()
    world.add(pod("late"))
    snapshot = Snapshot(world.core)
    assert dry_run(snapshot, world.config, as_created).would_start == 0
    barely_more = budgeted(replace(ONE_HOUR, hours={"cpu": 1.001}))
    assert dry_run(snapshot, barely_more, as_created).would_start == 1


def test_a_shadow_records_a_pod_that_the_budget_would_have_held():
    shadow, late = Shadow(Options(shadow=True)), pod("late")
    shadow.restore(Configured(budgeted()), [node("n1", 8), pod("first", 4, node="n1")], START)
    shadow.handle([Seen(late)], START + 900)
    shadow.cycle(START + 900)
    shadow.handle([Seen(replace(late, node="n1"))], START + 901)
    ((kind, cause),) = ((each.kind, each.cause) for each in shadow.report().disagreements)
    assert (kind, cause.subject, cause.queue) == ("would_hold", "budget", "root.a")
