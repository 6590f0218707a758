import pytest
from msgspec.structs import replace

from scheduler.core.api.config import Rule
from scheduler.core.api.decisions import Admit, Bind, CreatePlaceholder, Evict, Fail
from scheduler.core.api.events import Gone, Refused, Seen, Write
from tests.support.core import world as w

PAUSED = "queue root.a was paused by ops: maintenance"


@pytest.fixture
def world():
    return w.World(None, w.node("n1", 4))


def test_running_pods_stay_and_the_others_say_who_paused_the_queue_and_why(world):
    world.add(w.pod("running", 3), w.pod("waiting", 2))
    world.pause("a")
    world.add(w.pod("new"), w.pod("other", 0.5, queue="b"))
    assert sorted(world.placed()) == ["other", "running"]
    for name in ("waiting", "new"):
        assert (world.task(name).state, world.task(name).message) == ("skipped", PAUSED)
        assert world.pod(name).condition == w.Condition("SchedulingSkipped", PAUSED)
        event = world.events(name)[-1]
        assert event.message == f"Task default/{name} is skipped from scheduling: {PAUSED}"
        assert (event.reason, event.warning) == ("PodUnschedulable", False)
    assert world.rows["queues"]["root.a"].pending["cpu"] == 3000

    world.remove("running")
    world.configure(w.config(w.queue("a", max=9), w.queue("b")))
    world.restart()
    assert (list(world.placed()), len(world.events("new"))) == (["other"], 1)
    world.resume("a")
    assert len(world.placed()) == 3


def test_the_nearest_pause_is_reported_and_a_new_reason_shows_at_once(world):
    world.pause("", "ana", "upgrade")
    world.add(w.pod("p"))
    assert world.task("p").message == "queue root was paused by ana: upgrade"
    world.pause("a")
    world.pause("a", "raj", "")
    assert world.pod("p").condition.message == "queue root.a was paused by raj"
    world.resume("a")
    assert (world.task("p").cause.queue, world.rows["queues"]["root.a"].paused) == ("root", True)


def test_a_pause_covers_dynamic_queues_that_come_later_or_come_back():
    config = w.config(w.queue("org", is_parent=True), rules=(Rule("provided", create=True),))
    world = w.World(config, w.node("n1"))
    world.pause("org")
    world.pause("own")
    for _ in range(2):
        world.add(w.pod("p", queue="org.new"), w.pod("q", queue="own"))
        assert [world.task(name).cause.queue for name in "pq"] == ["root.org", "root.own"]
        world.remove("p", "q")
        world.wait(61)
        assert "root.own" not in world.rows["queues"]


def test_a_pod_in_gate_mode_keeps_its_gate(world):
    world.pause("a")
    world.add(w.pod("p", **w.GATE_MODE))
    assert (world.decided(Admit), world.pod("p").condition) == ([], None)
    assert world.events("p")[0].message.endswith(PAUSED)
    world.resume("a")
    assert world.names(Admit) == ["p"]


def test_a_pause_gives_up_reservations_and_evicts_nobody():
    world = w.World(w.config(w.queue("a", guaranteed=4), w.queue("b")), w.node("n1", 4))
    world.add(*w.pods("lent", 4, queue="b"), w.pod("owed", 4))
    world.pause("a")
    world.wait(90)
    assert (world.decided(Evict), world.rows["reservations"]) == ([], {})

    world.resume("a")
    world.wait(1)
    assert list(world.rows["reservations"]) == ["owed"]
    world.pause("a")
    world.reap()
    world.add(w.pod("next", 4, queue="b"))
    assert (list(world.placed()), world.rows["reservations"]) == (["next"], {})


def test_a_paused_gang_gets_no_placeholders(world):
    world.pause("a")
    world.add(w.pod("driver", gang=w.task_groups(w=(3, 1)), task_group="w"))
    world.wait(40)
    assert (world.decided(CreatePlaceholder), world.task("driver").message) == ([], PAUSED)
    world.resume("a")
    world.wait(2)
    assert len(world.placed()) == 3


def test_a_gangs_timeout_starts_afresh_after_a_pause(world):
    world.add(*w.pods("m", 3, 2, gang=w.task_groups(20, hard=True, w=(3, 2)), task_group="w"))
    world.wait(15)
    world.pause("a")
    world.wait(30)
    gang = world.rows["applications"]["default", "m"].gang
    assert (gang.state, gang.fitting, gang.deadline) == ("waiting", 2, None)
    assert world.states() == ["skipped"] * 3
    world.resume("a")
    world.wait(19)
    assert not world.decided(Fail)
    world.wait(1)
    assert len(world.decided(Fail)) == 3


def test_a_running_gang_is_kept_whole_but_does_not_grow(world):
    world.withheld = (Bind,)
    world.add(*w.pods("m", 2, gang=w.gang(2)))
    world.withheld = ()
    world.carry_out(world.held_back[0])
    world.pause("a")
    world.tell(Refused(Write.START, "m1", "no"))
    world.wait(2)
    world.add(w.pod("m2", app="m", gang=w.gang(2)), w.pod("m3", app="m", gang=w.gang(2)))
    assert (sorted(world.placed()), world.task("m2").message) == (["m0", "m1"], PAUSED)

    world.follow(Gone(w.Pod, "m0"))
    assert sorted(world.placed()) == ["m1", "m2"]
    terminating = replace(world.pod("m1"), terminating=True, gone_by=world.now + 30)
    world.follow(Seen(terminating), Gone(w.Pod, "m2"))
    assert (world.placed(), world.task("m3").message) == ({}, PAUSED)


def test_a_missing_member_takes_only_room_that_is_free():
    world = w.World(w.config(w.queue("a", guaranteed=4), w.queue("b")), w.node("n1", 2))
    world.add(*w.pods("m", 2, gang=w.gang(2)))
    world.pause("a")
    world.remove("m1")
    world.add(w.pod("other", queue="b"))
    world.add(w.pod("m2", app="m", gang=w.gang(2)))
    world.wait(60)
    assert (world.task("m2").state, world.decided(Evict)) == ("skipped", [])
    assert not world.rows["reservations"]
    world.follow(Gone(w.Pod, "other"))
    assert sorted(world.placed()) == ["m0", "m2"]


def test_members_still_take_over_from_placeholders_that_run(world):
    member = {"app": "job", "gang": w.task_groups(w=(3, 1)), "task_group": "w"}
    world.add(w.pod("m0", **member))
    world.wait(3)
    world.pause("a")
    world.follow(*(Seen(w.pod(f"m{n}", **member)) for n in (1, 2, 3)))
    assert (sorted(world.placed()), world.task("m3").message) == (["m0", "m1", "m2"], PAUSED)
