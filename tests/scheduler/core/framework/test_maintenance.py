"""No pod starts on a node if it could still be there during a maintenance window."""

import pytest

from scheduler.core.api.decisions import Admit, Evict, ReserveClaims
from scheduler.core.api.objects.constraints import Constraints, PodTerm
from scheduler.core.api.objects.selectors import EVERYTHING, Requirement, Selector
from scheduler.core.api.overlay import MaintenanceWindow
from tests.support.core.devices import GPU_CLASS, DeviceWorld, claiming, exactly, machine
from tests.support.core.preemption import borrowed, tree
from tests.support.core.world import (
    GATE_MODE,
    START,
    World,
    config,
    gang,
    node,
    pod,
    pods,
    queue,
    task_groups,
)

HOUR = 3600
N1 = Selector.of({"host": "n1"})


def due(world, starts_in=HOUR, lasts=HOUR, lead=24 * HOUR, selector=N1):
    since = world.now + starts_in
    window = MaintenanceWindow(selector, since, since + lasts, "new switch", lead)
    world.apply_overlay(windows=(window,))
    return world


@pytest.mark.parametrize(
    ("fields", "window", "starts"),
    [
        ({"runtime_limit": HOUR - 30}, {}, True),
        ({"runtime_limit": HOUR - 29}, {}, False),
        ({}, {}, False),
        ({}, {"lead": HOUR - 1}, True),
        ({"runtime_limit": 2 * HOUR}, {"lead": 0}, False),
        ({"runtime_limit": 1}, {"starts_in": 0}, False),
        ({}, {"starts_in": 0, "lead": 0}, False),
        ({"daemon": True}, {"starts_in": -1}, True),
        ({}, {"selector": Selector.of({"host": "n2"})}, True),
    ],
)
def test_which_pods_start(fields, window, starts):
    world = due(World(None, node("n1")), **window)
    world.add(pod("ahead", runtime_limit=99 * HOUR), pod("p", **fields))
    assert ("p" in world.placed()) == starts
    if not starts:
        assert world.pod("p").condition.reason == "SchedulingDeferred"
        assert world.task("p").message.endswith(": new switch")


def test_a_held_pod_starts_when_the_window_ends_or_is_removed():
    for end in (lambda w: w.follow(seconds=20), lambda w: w.apply_overlay(windows=())):
        world = due(World(None, node("n1")), starts_in=10, lasts=10)
        world.add(pod("p"))
        world.restart()
        assert not world.placed()
        end(world)
        assert world.placed() == {"p": "n1"}


def test_running_pods_stay_and_a_waiting_short_pod_is_told_apart_from_a_long_one():
    world = World(None, node("n1", 1), pod("running"))
    world.add(pod("long", runtime_limit=2 * HOUR), pod("short", runtime_limit=60))
    due(world)
    assert list(world.placed()) == ["running"]
    world.remove("running")
    assert list(world.placed()) == ["short"]


def test_a_pod_takes_another_node_and_a_gang_waits_whole():
    world = due(World(None, node("n1", 8), node("n2", 2)))
    world.add(pod("p"), *pods("g", 2, gang=gang(2)))
    assert world.placed() == {"p": "n2"}
    assert "new switch" in world.task("g0").message


@pytest.mark.parametrize(("limit", "victims"), [(60, ["b1"]), (0, ["b2"])])
def test_nobody_is_evicted_from_a_node_that_the_preemptor_may_not_take(limit, victims):
    running = borrowed("b1", node="n1", priority=-1), borrowed("b2", node="n2")
    world = due(World(tree(), node("n1", 1), node("n2", 1), *running))
    world.add(pod("p", runtime_limit=limit))
    world.wait(2)
    assert world.names(Evict) == victims


@pytest.mark.parametrize(
    ("n1_is_free_in", "reserved"), [(600, "n1"), (HOUR - 600, "n2"), (2 * HOUR, "n1")]
)
def test_a_node_is_reserved_only_if_it_will_be_open_by_then(n1_is_free_in, reserved):
    running = [
        pod("r1", node="n1", runtime_limit=n1_is_free_in, bound_at=START),
        pod("r2", node="n2", runtime_limit=9 * HOUR),
    ]
    world = due(World(None, node("n1"), node("n2"), *running))
    world.add(pod("large", 4, runtime_limit=1200))
    world.wait(30)
    assert world.rows["reservations"]["large"].nodes == (reserved,)


def test_a_broken_gangs_timer_stands_still_while_a_window_holds_its_replacement():
    patient = config(queue("a"), properties={"gang.recovery.timeout": "20s"})
    world = due(World(patient, node("n1"), *pods("g", 2, gang=gang(2))), starts_in=0, lasts=60)
    world.remove("g1")
    world.add(pod("g2", app="g", gang=gang(2)))
    world.wait(61)
    assert (list(world.placed()), world.names(Evict)) == (["g0", "g2"], [])


def test_a_gated_pod_is_narrowed_only_if_it_could_run_into_the_window():
    world = due(World(None, node("n1"), node("n2")))
    world.add(pod("endless", **GATE_MODE), pod("short", runtime_limit=60, **GATE_MODE))
    narrowings = {each.pod.name: each.narrowing for each in world.decided(Admit)}
    assert narrowings["short"] == ()
    assert [term.labels for term in narrowings["endless"]] == [
        (Requirement("host", "NotIn", ("n1",)),)
    ]


@pytest.mark.parametrize("selector", [N1, EVERYTHING])
@pytest.mark.parametrize("others", [0, 1], ids=["free", "full"])
def test_a_gated_pod_keeps_its_gate_if_every_node_that_it_could_use_is_closed(selector, others):
    world = due(World(None, node("n1", 1), *pods("running", others)), selector=selector)
    world.add(pod("p", **GATE_MODE))
    assert world.names(Admit) == []


@pytest.mark.parametrize("operator", ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
@pytest.mark.parametrize("value", [None, "4", "5", "6"])
def test_a_label_fails_a_requirement_exactly_if_it_meets_an_opposite(operator, value):
    requirement = Requirement("rack", operator, () if "Exist" in operator else ("5",))
    assert any(each.accepts(value) for each in requirement.opposites()) != requirement.accepts(
        value
    )


@pytest.mark.parametrize(("waited", "starts"), [(10, True), (11, False)])
def test_a_pod_whose_claim_was_slow_is_bound_only_if_it_still_ends_in_time(waited, starts):
    world = due(DeviceWorld(None, GPU_CLASS, *machine("n1", 1)), starts_in=100)
    world.withheld = (ReserveClaims,)
    world.add(*claiming("p", 1, exactly(), runtime_limit=60))
    world.wait(waited)
    world.carry_out(world.held_back.pop())
    world.settle()

    assert bool(world.placed()) == starts


@pytest.mark.parametrize("topology", [(), ("host",)])
@pytest.mark.parametrize("limits", [(60, 0), (0, 60)])
@pytest.mark.parametrize("closing", ["n1", "n2"])
def test_each_member_of_a_gang_gets_a_node_that_suits_its_own_limit(topology, limits, closing):
    world = World(config(queue("a"), topology=topology), node("n1"), node("n2"))
    due(world, selector=Selector.of({"host": closing}))
    world.add(*(pod(f"g{n}", 4, app="g", gang=gang(2), runtime_limit=limits[n]) for n in (0, 1)))
    assert world.placed().get(f"g{limits.index(60)}") == closing


def test_a_gang_with_spare_pods_starts_those_that_end_in_time():
    world = due(World(None, node("n1")))
    limits = enumerate([0, 60, 60])
    world.add(*(pod(f"g{n}", app="g", gang=gang(2), runtime_limit=each) for n, each in limits))
    assert set(world.placed()) == {"g1", "g2"}


def test_a_gang_does_not_time_out_while_a_window_holds_it():
    world = due(World(None, node("n1"), node("n2")), starts_in=0, lasts=20)
    declared = task_groups(timeout=5, hard=True, w=(2, 4))
    world.add(*pods("g", 2, 4, gang=declared, task_group="w"))
    world.wait(20)
    assert set(world.placed()) == {"g0", "g1"}


@pytest.mark.parametrize(("lead", "admitted"), [(24 * HOUR, []), (60, ["p"])])
def test_a_gated_pod_with_no_node_keeps_its_gate_once_the_lead_has_begun(lead, admitted):
    world = due(World(None, node("n1"), pod("full", 4)), lead=lead)
    world.add(pod("p", runtime_limit=60, **GATE_MODE))
    assert world.names(Admit) == admitted
    world.remove("full")
    assert world.names(Admit) == ["p"]


def test_a_held_pod_is_tried_again_when_another_node_comes_to_suit_it():
    db = {"labels": {"role": "db"}}
    beside_db = PodTerm(Selector.of(db["labels"]), "host", frozenset({"default"}))
    world = due(World(None, node("n1"), node("n2"), pod("db1", node="n1", **db)))
    world.add(pod("p", constraints=Constraints(affinity=(beside_db,))))
    assert "new switch" in world.task("p").message
    world.add(pod("db2", node="n2", **db))
    assert world.placed("p") == {"p": "n2"}
