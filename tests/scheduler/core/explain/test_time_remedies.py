"""Explanations of pods that a window, `runtime.max` or a reservation's latest start holds."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.explanation import Action, Why
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.overlay import MaintenanceWindow
from scheduler.core.explain import explain
from tests.support.core import world as w

HOUR = 3600
WAIT = "Wait {}, until maintenance ends on nodes that it could use"


def plan(world, *windows):
    """Each window is a node, and the hours from now at which it begins and ends."""
    world.apply_overlay(
        windows=tuple(
            MaintenanceWindow(
                Selector.of({"host": node}),
                world.now + since * HOUR,
                world.now + until * HOUR,
                "new switch",
                24 * HOUR,
            )
            for node, since, until in windows
        )
    )
    return world


def why(world, name):
    before = world.pod(name)
    answer = explain(world.core, Why(name))
    assert world.core.state.pods.tasks[name].pod.runtime_limit == before.runtime_limit
    assert world.core.state.queues.overlay == world.overlay
    return answer


def kinds(answer):
    return [step.kind for step in answer.remedy.steps]


def take_the_limit(world, answer, *names):
    """Set the proposed limit a minute later, and return it."""
    assert (kinds(answer), answer.remedy.checked) == ([Action.RUNTIME], True)
    seconds = answer.remedy.steps[0].count
    world.wait(60)
    world.add(*(replace(world.pod(name), runtime_limit=seconds) for name in names))
    assert world.placed().keys() >= set(names)
    return seconds


@pytest.mark.parametrize("fields", [{}, {"runtime_limit": 2 * HOUR}])
def test_a_pod_before_a_window_is_given_a_limit_that_ends_in_time(fields):
    world = plan(w.World(None, w.node("n1")), ("n1", 1, 3))
    world.add(w.pod("ahead", **fields), w.pod("p", **fields))
    answer = why(world, "p")
    assert [each.message for each in answer.blockers] == [world.task("p").message]
    assert answer.remedy.steps[0].message == (
        "Within a minute, set its activeDeadlineSeconds to 3480 (58 min) or less, so that it ends"
        " before the maintenance window"
    )
    assert answer.remedy.note.endswith(f"The alternative: {WAIT.format('3 h')}.")
    assert "maintenance closes every node" in answer.preemption.message
    take_the_limit(world, answer, "p")


def test_the_limit_is_the_longest_that_opens_enough_nodes_for_a_gang():
    nodes = (w.node(name, 1) for name in ("n1", "n2", "n3"))
    world = plan(w.World(None, *nodes), ("n1", 1, 9), ("n2", 2, 9), ("n3", 3, 9))
    world.add(*w.pods("g", 2, gang=w.gang(2)))
    assert take_the_limit(world, why(world, "g0"), "g0", "g1") == 2 * HOUR - 120


def test_a_gated_pod_is_given_a_limit_too():
    world = plan(w.World(None, w.node("n1")), ("n1", 1, 3))
    world.add(w.pod("p", **w.GATE_MODE))
    answer = why(world, "p")
    assert (kinds(answer), answer.remedy.checked) == ([Action.RUNTIME], True)


@pytest.mark.parametrize(
    ("windows", "wait"),
    [
        ([(0, 2)], "2 h"),
        ([(1 / 60, 2)], "2 h"),
        ([(0, 2), (3, 5)], "5 h"),
        ([(0, 2), (30, 31)], "2 h"),
    ],
)
def test_when_no_limit_would_do_it_waits_until_its_nodes_open(windows, wait):
    world = w.World(None, w.node("n1"), w.node("tiny", 0.5))
    plan(world, *(("n1", *each) for each in windows)).add(w.pod("p"))
    remedy = why(world, "p").remedy
    assert ([step.message for step in remedy.steps], remedy.checked) == ([WAIT.format(wait)], False)


@pytest.mark.parametrize(("begins", "step"), [(1, Action.RUNTIME), (0, Action.WAIT)])
def test_a_window_shows_behind_a_quota_and_a_full_node(begins, step):
    world = w.World(w.config(w.queue("a", max=1)), w.node("n1", 1), w.pod("running"))
    plan(world, ("n1", begins, 3)).add(w.pod("p"))
    answer = why(world, "p")
    assert [each.subject or each.kind for each in answer.blockers][::2] == ["queue", "maintenance"]
    assert kinds(answer) == [step, Action.QUEUE, Action.ROOM]


def test_room_is_not_proposed_on_a_closed_node_and_no_limit_that_spares_nothing():
    running = w.pod("r1", 3, node="n1"), w.pod("r2", 4, node="n2")
    world = plan(w.World(None, w.node("n1"), w.node("n2"), *running), ("n1", 1, 3))
    world.add(w.pod("p", 2))
    remedy = why(world, "p").remedy
    assert ([step.node for step in remedy.steps], remedy.checked) == (["n2"], True)


@pytest.mark.parametrize(("windows", "seconds"), [((), 2 * HOUR), ([("n1", 1, 3)], HOUR - 120)])
def test_a_pod_over_runtime_max_is_given_one_limit_that_is_enough(windows, seconds):
    tree = w.config(w.queue("a", properties={"runtime.max": "2h"}))
    world = plan(w.World(tree, w.node("n1")), *windows)
    world.add(w.pod("p", runtime_limit=9 * HOUR))
    answer = why(world, "p")
    assert answer.blockers[0].message == world.task("p").message
    assert answer.remedy.smallest == (not windows)
    assert take_the_limit(world, answer, "p") == seconds


@pytest.mark.parametrize("by_quota", [False, True], ids=["room", "quota"])
@pytest.mark.parametrize("blockers_limit", [HOUR, 0])
def test_a_pod_behind_a_reservation_is_given_a_limit_that_backfills(by_quota, blockers_limit):
    tree = w.config(w.queue("a", max=4 if by_quota else None))
    old = w.pod("old", runtime_limit=blockers_limit)
    world = w.World(tree, w.node("n1", 64 if by_quota else 4), old, reserved_share=1)
    world.add(w.pod("large", 4))
    world.wait(30)
    world.add(w.pod("ahead"), w.pod("p"))
    assert Action.RUNTIME not in kinds(why(world, "large"))
    answer = why(world, "p")
    if not blockers_limit:
        assert Action.RUNTIME not in kinds(answer)
        return
    assert answer.remedy.steps[0].message.endswith("the latest start of the reservation in its way")
    assert take_the_limit(world, answer, "p") == HOUR - 120
