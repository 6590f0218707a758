import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import SetCondition
from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.objects.cluster import Node, Taint
from scheduler.core.api.objects.constraints import Constraints, PodTerm
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.selectors import Selector
from tests.support.core.world import World, config, node, on, pod, pods, queue

TWO_CORES = config(queue("a", max=2), queue("b"))
SELECTOR = "node(s) didn't match Pod's node affinity/selector"
TAINTS = "node(s) had taints that the pod didn't tolerate"


def reported(world, name):
    return [(event.reason, event.warning) for event in world.events(name)]


def reasons(world):
    return [each.condition and each.condition.reason for each in world.pods()]


def test_over_quota_is_skipped_with_one_normal_event():
    world = World(TWO_CORES, node("n1"), *pods("p", 3))
    world.wait(120)
    assert reasons(world) == [None, None, "SchedulingSkipped"]
    assert reported(world, "p2") == [("PodUnschedulable", False)]
    assert world.events("p2")[0].message.startswith(
        "Task default/p2 is skipped from scheduling because the queue quota has been exceeded"
    )


def test_each_node_counts_under_its_first_refusal_by_count_then_text():
    world = World(
        None,
        *(node(f"plain{i}") for i in range(2)),
        *(node(f"tainted{i}", taints=(Taint("db"),)) for i in range(3)),
        *(node(f"small{i}", 0.5, labels={"disk": "ssd"}) for i in range(2)),
        pod("p", constraints=on(disk="ssd")),
    )
    counts = f"{TAINTS} (3x); Insufficient cpu (2x); {SELECTOR} (2x)"
    message = f"All predicates failed for request 'p': {counts}"
    assert world.pod("p").condition.message == world.events("p")[0].message == message
    assert reported(world, "p") == [("FailedScheduling", True)]


def test_a_pod_that_finds_a_node_reports_no_refusals():
    world = World(None, node("n1", taints=(Taint("db"),)), node("n2"), pod("p"))
    assert (world.placed(), world.events("p"), world.decided(SetCondition)) == ({"p": "n2"}, [], [])


def test_drifting_counts_show_at_once_rewrite_the_condition_late_and_make_no_event():
    world = World(None, node("n0"), pod("p", constraints=on(disk="ssd")))
    for i in range(1, 4):
        world.wait(1)
        world.add(node(f"n{i}"))
    assert world.task("p").reasons == {SELECTOR: 4}
    world.wait(11)
    assert world.pod("p").condition.message.endswith("(1x)")
    world.wait(1)
    assert world.pod("p").condition.message.endswith("(4x)")
    assert (len(world.decided(SetCondition)), len(world.events("p"))) == (2, 1)


def test_a_new_cause_is_reported_at_once():
    world = World(None, node("n1"), pod("p", constraints=on(disk="ssd")))
    world.add(node("n1", taints=(Taint("db"),)))
    assert TAINTS in world.pod("p").condition.message
    assert len(world.events("p")) == 2


def test_only_as_many_ask_for_nodes_as_the_limits_would_admit_in_order():
    waiting = [pod(f"p{i}", cpu) for i, cpu in enumerate([1, 0.75, 1, 0.75, 0.25])]
    world = World(TWO_CORES, node("tiny", 0.1), *waiting)
    first_wait, skip = "Unschedulable", "SchedulingSkipped"
    assert reasons(world) == [first_wait, first_wait, skip, skip, first_wait]
    world.remove("p0")
    assert reasons(world) == [first_wait, first_wait, skip, first_wait]


def test_an_unschedulable_pod_does_not_block_a_later_pod_that_fits():
    world = World(TWO_CORES, node("n1"), *pods("picky", 2, constraints=on(disk="ssd")))
    world.add(pod("later"))
    assert world.states() == ["bound", "unschedulable", "skipped"]


def test_application_limits_also_bound_which_pods_are_unschedulable():
    world = World(config(queue("a", apps=1)), *pods("first", 2), pod("second"))
    assert world.states() == ["unschedulable", "unschedulable", "skipped"]


def test_a_full_cluster_is_not_a_quota():
    world = World(None, node("n1", 1), *pods("p", 4))
    assert world.states() == ["bound"] + ["unschedulable"] * 3


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"problem": "spec.affinity: unreadable"}, "spec.affinity"),
    ],
)
def test_what_we_cannot_honour_holds_that_pod_alone_with_a_warning(fields, words):
    world = World(None, node("n1"), pod("odd", app="job", **fields), pod("plain", app="job"))
    assert reasons(world) == ["SchedulingDeferred", None]
    assert words in world.pod("odd").condition.message
    assert reported(world, "odd") == [("SchedulingDeferred", True)]


def test_a_long_scheduling_queue_under_a_limit_does_not_delay_anothers_status():
    world = World(config(queue("a", max=2000), queue("b")), *pods("p", 2001))
    world.follow(Seen(pod("other", queue="b")))
    assert world.task("other").state == "unschedulable"


def test_a_reason_does_not_flicker_while_the_classes_ahead_are_active():
    world = World(TWO_CORES, node("n1", 1, pods=1000), pod("first", 2))
    world.add(pod("second", constraints=on(disk="ssd")))
    rush = [pod(f"rush{i}", "1m", queue="b", priority=9) for i in range(300)]
    state = world.core.state
    state.scheduling_queue.activate(state.scheduling_queue.class_of(state.pods.tasks["first"]))
    world.follow(*map(Seen, rush))
    assert reported(world, "second") == [("PodUnschedulable", False)]


def test_a_eq_class_is_not_rewritten_when_only_its_head_changes_cause():
    world = World(TWO_CORES, node("n1", 2), *pods("p", 50))
    world.add(pod("theirs", scheduler_name="other", node="n1"))
    world.core.handle([Gone(Pod, "p0")], world.now)
    world.core.cycle(world.now)
    changed = {uid: row.state for uid, row in world.core.report().tasks.items()}
    assert changed == {"p0": "finished", "p2": "unschedulable"}


def test_a_restart_makes_no_event_for_numbers_that_drifted_but_does_for_a_new_cause():
    world = World(TWO_CORES, node("n1"), *pods("run", 2), pod("skipped", 2))
    world.add(pod("picky", queue="b", constraints=on(disk="ssd")))
    del world.objects[Pod, "run0"]
    world.objects[Node, "n2"] = node("n2")
    world.restart()
    world.wait(15)
    assert "with 1 core in use" in world.pod("skipped").condition.message
    assert world.pod("picky").condition.message.endswith("(2x)")
    assert (len(world.events("skipped")), len(world.events("picky"))) == (1, 1)
    world.objects[Node, "n2"] = node("n2", cordoned=True)
    world.restart()
    assert len(world.events("picky")) == 2


@pytest.mark.parametrize("resource", ["cpu", "memory", "example.com/unknown"])
def test_a_request_beyond_any_column_holds_that_pod_alone(resource):
    vast = {resource: 10**30, "pods": 1}
    theirs = replace(pod("theirs", scheduler_name="other", node="n2"), requests=vast)
    world = World(None, node("n1", 1), node("n2", 0), theirs, pod("run"))
    world.add(replace(pod("vast"), requests=vast), pod("next"))
    world.wait(31)
    world.follow(Gone(Pod, "run"))
    assert (world.placed("next"), world.task("vast").state) == ({"next": "n1"}, "unschedulable")


def test_like_pods_share_one_eq_class_whatever_their_applications_and_unread_labels():
    world = World(None, *(pod(f"p{i}", labels={"number": str(i)}) for i in range(50)))
    assert len(world.core.state.scheduling_queue.eq_classes) == 1


def test_a_label_counts_from_the_moment_that_a_selector_reads_it():
    world = World(None, pod("db", labels={"role": "db"}), pod("web", labels={"role": "web"}))
    shy = Constraints(
        anti_affinity=(PodTerm(Selector.of({"role": "db"}), "host", frozenset({"default"})),)
    )
    world.add(pod("theirs", scheduler_name="other", node="n1", constraints=shy), node("n1"))
    assert set(world.placed()) == {"theirs", "web"}
