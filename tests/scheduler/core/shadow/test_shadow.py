"""A shadow charges what the other scheduler binds, and notes where it would have differed."""

import random

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import Bind
from scheduler.core.api.events import Configured, Gone, Overlaid, Seen
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.cluster import Node, Taint
from scheduler.core.api.objects.constraints import ClaimUse, Constraints
from scheduler.core.api.objects.pod import QUOTA_GATE, Condition, Pod
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.objects.storage import Claim, Volume
from scheduler.core.api.overlay import MaintenanceWindow, Overlay, Pause
from scheduler.core.api.rows import Cause, CauseKind
from scheduler.core.cycle import Cycle
from scheduler.core.explain import explain
from scheduler.core.shadow import Shadow, forecast
from scheduler.core.shadow.findings import GRACE
from tests.support.core.world import (
    GATE_MODE,
    World,
    config,
    gang,
    limit,
    node,
    on,
    pod,
    pods,
    queue,
    task_groups,
)

TWO_CORES = config(queue("a", max=2), queue("b"))
TAINTED = {"taints": (Taint("repair", "", "NoSchedule"),)}


class Recording(Shadow):
    def __init__(self, options, found):
        super().__init__(options)
        self._found = found

    def report(self):
        report = super().report()
        self._found += report.disagreements
        return report


class Watched(World):
    """The test plays the other scheduler."""

    def __init__(self, configuration=TWO_CORES, *objects):
        self.found = []
        super().__init__(configuration, *objects, shadow=True)

    def restart(self):
        self.core, self.rows = Recording(self.options, self.found), {}
        self.core.restore(Configured(self.config), self.objects.values(), self.now)
        self.settle()

    def bind(self, *names, to="n1"):
        for name in names:
            self.update(name, node=to, running=True, ready=True)

    def _read_report(self):
        super()._read_report()
        assert (self.decisions, self.evictions, self.rows["reservations"]) == ([], [], {})
        charged = {uid for uid, task in self.core.state.pods.tasks.items() if task.charged}
        assert charged == {
            p.uid for p in self.pods() if p.node and self.core.state.options.is_ours(p)
        }
        assert not {"assumed", "admitted"} & {entry.change for entry in self.log}

    def latest(self, kind):
        return {row.name: row for row in self.found if row.kind == kind}

    def held(self):
        return self.latest("would_hold")

    def left_waiting(self):
        return {n: row.node for n, row in self.latest("would_start").items() if row.until is None}


def test_only_what_the_other_scheduler_binds_is_charged():
    world = Watched(TWO_CORES, node("n1"), *pods("p", 3))
    world.wait(GRACE)
    assert (world.cores("root.a"), world.rows["nodes"]["n1"].allocated) == (0, {})
    assert world.states() == ["pending", "pending", "skipped"]
    assert "would start it" in world.task("p0").message
    assert "with 2 cores in use or ahead in line" in world.task("p2").message

    world.bind("p1", "p2")

    assert (world.cores("root.a"), world.states()) == (2, ["skipped", "bound", "bound"])
    assert "with 2 cores in use;" in world.task("p0").message
    assert world.held() == {}


@pytest.mark.parametrize(
    ("asked", "cause", "words"),
    [
        ({"cpu": 3}, Cause(CauseKind.QUEUE, "root.a", "", "cpu"), "this pod needs 3 cores"),
        (
            {"queue": "b", "user": "bo", "cpu": 2},
            Cause(CauseKind.USER, "root.b", "bo", "cpu"),
            "bo",
        ),
        ({"queue": "none"}, Cause(CauseKind.PLACEMENT, "root.none"), "root.none"),
        ({"queue": "c"}, Cause(CauseKind.OTHER, "root.c", "paused"), "paused by lee: audit"),
        ({"queue": "b", "cpu": 5}, Cause(CauseKind.NODES, subject="Insufficient cpu"), "node n1"),
        (
            {"constraints": on(host="big")},
            Cause(CauseKind.NODES, subject="node(s) didn't match Pod's node affinity/selector"),
            "node n1 refuses it",
        ),
    ],
    ids=["queue", "user", "placement", "pause", "room", "selector"],
)
@pytest.mark.parametrize("between_cycles", [False, True])
def test_a_binding_that_we_would_not_have_made_names_the_rule(asked, cause, words, between_cycles):
    queues = queue("a", max=2), queue("b", limits=(limit(1, users=("bo",)),)), queue("c")
    world = Watched(config(*queues), node("n1"), node("big", 64))
    world.tell(Overlaid(Overlay(pauses=(Pause("root.c", "lee", "audit"),))))
    waiting = pod("p", **asked)

    if between_cycles:
        world.follow(Seen(waiting), Seen(replace(waiting, node="n1")))
    else:
        world.add(waiting)
        world.bind("p")
    world.wait(1)

    (row,) = world.found
    assert (row.kind, row.node, row.cause, row.outcome) == ("would_hold", "n1", cause, "bound")
    assert words in row.message


def test_a_binding_is_judged_against_the_state_just_before_it():
    world = Watched(TWO_CORES, node("n1", 2), *pods("p", 4))
    bound = {each.name: Seen(replace(each, node="n1")) for each in world.pods()}

    world.follow(bound["p0"], bound["p1"], Gone(Pod, "p0"), bound["p2"], bound["p3"], seconds=1)

    assert list(world.held()) == ["p3"]


def test_pods_that_were_never_seen_waiting_are_charged_but_not_judged():
    world = Watched(TWO_CORES, node("n1", 1), pod("assigned", 3, node="n1"))
    world.restart()
    world.wait(1)
    assert (world.cores("root.a"), world.found) == (3, [])


@pytest.mark.parametrize(
    ("before", "after", "held"),
    [
        ([node("n1", **TAINTED)], node("n1"), []),
        ([], node("n1"), []),
        ([node("n1", **TAINTED)], node("n1", labels={"new": "label"}, **TAINTED), ["p"]),
    ],
    ids=["taint-lifted", "node-added", "still-tainted"],
)
def test_a_node_update_may_arrive_just_after_a_binding_to_it(before, after, held):
    world = Watched(TWO_CORES, *before, pod("p"))
    world.bind("p")
    world.add(after)
    world.wait(1)
    assert list(world.held()) == held


@pytest.mark.parametrize(("heard", "held"), [(True, []), (False, ["p"])])
def test_a_claim_update_may_arrive_just_after_a_binding(heard, held):
    claim = Claim("default", "data")
    world = Watched(TWO_CORES, node("n1"), claim, Volume("disk"))
    world.add(pod("p", constraints=Constraints(claims=(ClaimUse("data"),))))
    world.bind("p")
    if heard:
        world.add(replace(claim, volume="disk", bind_completed=True))
    world.wait(1)
    assert list(world.held()) == held


def test_an_explanation_says_that_a_pod_waits_for_its_own_scheduler_or_behind_others():
    world = Watched(TWO_CORES, node("n1", 1), pod("first"), pod("second"))
    world.wait(1)
    for name in ("first", "second"):
        blockers = explain(world.core, Why(name)).blockers
        assert [each.message for each in blockers] == [world.task(name).message]


def test_ordinary_latency_is_no_disagreement():
    world = Watched(TWO_CORES, node("n1"), pod("p"))
    world.wait(GRACE - 1)
    world.bind("p")
    world.wait(GRACE)
    assert world.found == []


def test_the_grace_runs_from_when_a_pod_could_start():
    world = Watched(TWO_CORES, node("n1"), pod("running", 2, node="n1"), pod("p"))
    world.follow(seconds=60)
    world.follow(Gone(Pod, "running"), seconds=int(GRACE) - 1)
    assert world.found == []
    world.follow(seconds=1)
    assert world.left_waiting() == {"p": "n1"}


@pytest.mark.parametrize("app", ["one", None], ids=["one-application", "ten"])
@pytest.mark.parametrize(
    ("where", "size", "rest"), [("a", 64, "skipped"), ("b", 2, "pending")], ids=["quota", "room"]
)
def test_ten_pods_with_enough_for_one_are_one_disagreement(where, size, rest, app):
    world = Watched(TWO_CORES, node("n1", size), *pods("p", 10, 2, queue=where, app=app))
    world.wait(3 * GRACE)
    assert [(row.name, row.node) for row in world.found] == [("p0", "n1")]
    assert world.states() == ["pending", *[rest] * 9]

    world.remove("p0")
    world.wait(GRACE)
    assert world.left_waiting() == {"p1": "n1"}


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (lambda world: world.bind("p"), "bound"),
        (lambda world: world.remove("p"), "gone"),
        (lambda world: world.update("p", terminating=True), "gone"),
        (lambda world: world.remove("n1", kind=Node), "withdrawn"),
        (lambda world: world.add(pod("other", 2, node="n1")), "withdrawn"),
        (lambda world: world.add(pod("urgent", 2, priority=9)), "withdrawn"),
        (lambda world: world.configure(config(queue("a", max=0.5))), "withdrawn"),
    ],
    ids=["bound", "deleted", "terminating", "node-gone", "quota-taken", "passed", "quota-cut"],
)
def test_a_pod_left_waiting_is_one_row_until_that_ends(change, outcome):
    world = Watched(TWO_CORES, node("n1"), pod("p"))
    began = world.now
    world.wait(GRACE)

    change(world)

    assert [(row.since, row.until, row.outcome) for row in world.found] == [
        (began, None, None),
        (began, began + GRACE, outcome),
    ]


def test_a_row_follows_the_other_schedulers_reason_and_keeps_its_node_while_that_will_do():
    world = Watched(TWO_CORES, node("n1"), pod("p"))
    world.wait(GRACE)
    world.add(pod("neighbour", 2, queue="b", node="n1"), node("n2"))
    assert [(row.node, row.cause.subject) for row in world.found] == [("n1", "")]

    world.update("p", condition=Condition("SchedulingSkipped", "over quota"))
    world.add(node("n1", **TAINTED))

    row = world.found[-1]
    assert (row.node, row.cause.subject, row.until) == ("n2", "SchedulingSkipped", None)
    assert row.message == "berthline says: over quota"


def test_nothing_is_evicted_or_reserved():
    queues = config(queue("a", guaranteed=4), queue("b"))
    borrowers = pods("b", 4, queue="b", node="n1", running=True, ready=True)
    world = Watched(queues, node("n1"), *borrowers, pod("owed", 2))
    real = World(queues, node("n1"), *borrowers, pod("owed", 2))
    for each in (world, real):
        each.wait(90)
    assert real.evictions
    assert (world.states(), world.found) == ([*["bound"] * 4, "unschedulable"], [])


def test_our_gate_is_not_lifted_and_meters_nobody_else():
    world = Watched(TWO_CORES, node("n1"), pod("p", gates=(QUOTA_GATE,)), pod("q", **GATE_MODE))
    world.wait(GRACE)
    assert (list(world.rows["tasks"]), world.found) == (["p"], [])
    assert "does not lift the gate" in world.task("p").message


def test_a_gang_is_left_waiting_whole_or_not_at_all():
    world = Watched(TWO_CORES, node("n1", 2), *pods("g", 3, queue="b", gang=gang(3)))
    world.wait(GRACE)
    assert (world.states(), world.found) == (["unschedulable"] * 3, [])

    world.add(node("n2", 1))
    world.wait(GRACE)

    assert sorted(world.left_waiting().values()) == ["n1", "n1", "n2"]
    row = world.rows["applications"]["default", "g"].gang
    assert (row.state, row.fitting) == ("waiting", 3)


def test_the_start_of_a_gang_that_does_not_fit_whole_is_one_disagreement():
    world = Watched(TWO_CORES, node("n1", 2), *pods("g", 3, queue="b", gang=gang(3)))
    world.bind("g0", "g1")
    world.wait(1)
    (row,) = world.found
    assert (row.name, row.cause.kind) == ("g0", "gang")
    assert "2 of 3 members" in row.message


def test_a_gang_never_times_out():
    spec = task_groups(timeout=5, hard=True, workers=(2, 1))
    world = Watched(TWO_CORES, node("n1", 1), *pods("w", 2, gang=spec, task_group="workers"))
    world.wait(60)
    row = world.rows["applications"]["default", "w"].gang
    assert (world.states(), row.state, row.deadline) == (["unschedulable"] * 2, "waiting", None)


@pytest.mark.parametrize("cut", [False, True], ids=["within-quota", "quota-cut-meanwhile"])
def test_the_other_schedulers_placeholders_hold_room_until_it_swaps_them(cut):
    member = {"app": "job", "gang": task_groups(timeout=5, workers=(2, 1)), "task_group": "workers"}
    world = Watched(TWO_CORES, node("n1", 2), pod("w0", **member))
    world.wait(5)
    assert "1 of 2 members" in world.task("w0").message

    world.add(*pods("tg", 2, placeholder=True, **member))
    world.bind("tg0", "tg1")
    world.add(pod("w1", **member))
    world.wait(2 * GRACE)
    assert (world.cores("root.a"), world.states()) == (2, ["bound", "bound", "pending", "pending"])
    assert "place of a placeholder" in world.task("w1").message

    if cut:
        world.configure(config(queue("a", max=1)))
    for number in range(2):
        world.remove(f"tg{number}")
        world.bind(f"w{number}")
    world.wait(GRACE)

    assert (world.cores("root.a"), world.found) == (2, [])
    assert world.rows["applications"]["default", "job"].gang.state == "started"


def test_a_member_whose_placeholder_has_gone_can_be_left_waiting():
    member = {"app": "job", "gang": task_groups(workers=(2, 1)), "task_group": "workers"}
    world = Watched(TWO_CORES, node("n1"), pod("w0", node="n1", **member))
    world.add(pod("tg", placeholder=True, node="n1", **member), pod("w1", **member))
    world.follow(Gone(Pod, "tg"), seconds=int(GRACE))
    assert world.left_waiting() == {"w1": "n1"}


def test_an_idle_cluster_costs_no_pass_and_a_pass_is_bounded(monkeypatch):
    monkeypatch.setattr(forecast, "MAX_ATTEMPTS", 3)
    world = Watched(TWO_CORES, node("n1", 64), *pods("p", 5, queue="b"))
    monkeypatch.setattr(forecast.Forecast, "_pass", lambda *_: pytest.fail("nothing has changed"))
    world.follow(seconds=int(GRACE))
    assert list(world.left_waiting()) == ["p0", "p1", "p2"]
    assert "other pods first" in world.task("p4").message


@pytest.mark.parametrize("seed", range(75, 100))
def test_after_any_history_those_left_waiting_are_those_that_a_real_cycle_starts(seed):
    draw = random.Random(seed)
    queues = config(
        queue("a", max=4), queue("b", apps=2), queue("c", limits=(limit(3, users=("*",)),))
    )
    world = Watched(queues, node("n1", 12))
    for number in range(40):
        waiting = [each for each in world.pods() if not each.node]
        step = draw.choice(["add", "add", "add", "bind", "remove"])
        if step == "add" or not waiting:
            where, app = draw.choice("abc"), draw.randrange(3)
            event = Seen(pod(f"p{number:02}", draw.randint(1, 3), queue=where, app=f"{where}{app}"))
        elif step == "bind":
            event = Seen(replace(draw.choice(waiting), node="n1"))
        else:
            event = Gone(Pod, draw.choice(world.pods()).uid)
        world.follow(event, seconds=draw.choice([0, 0, 1, 20]))
    world.follow(seconds=int(GRACE))
    assert world.core.recount() == []

    state = world.core.state
    state.scheduling_queue.activate_all()
    Cycle(state).decide()
    started = {each.pod.name for each in state.decisions.take() if isinstance(each, Bind)}

    assert set(world.left_waiting()) == started


def test_a_binding_into_a_maintenance_window_is_a_disagreement():
    world = Watched(TWO_CORES, node("n1"), node("n2"))
    window = MaintenanceWindow(Selector.of({"host": "n1"}), world.now, world.now + 60, "fans", 0)
    world.apply_overlay(windows=(window,))
    world.add(pod("p"))
    world.bind("p", to="n1")
    world.wait(1)
    (row,) = world.found
    assert (row.kind, row.cause.subject) == ("would_hold", "maintenance")
