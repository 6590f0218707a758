import pytest

from scheduler.core.api.config import Acl, Config, Flavor, Quota, Rule, Template
from scheduler.core.api.objects.cluster import Namespace
from scheduler.core.api.rows import Cause, CauseKind, LogKind
from scheduler.core.state.usage import Tracker
from tests.support.core.world import World, amounts, config, limit, node, pod, pods, queue

ROOMY = node("n1", 64)
BY_NAMESPACE = (Rule("tag", "namespace", create=True),)


@pytest.mark.parametrize(("cpu", "state"), [("1", "bound"), ("1001m", "skipped")])
def test_running_pods_count_against_the_queue(cpu, state):
    world = World(config(queue("a", max=4)), ROOMY, pod("train", 3), pod("etl", cpu))
    assert world.task("etl").state == state


def test_a_parent_limits_its_children_together_and_is_named():
    tree = config(queue("org", queue("x", max=3), queue("y", max=3), max=4))
    world = World(tree, ROOMY, pod("x", 3, queue="org.x"))
    world.add(pod("y", 2, queue="org.y"))
    assert world.task("y").cause == Cause(CauseKind.QUEUE, "root.org", resource="cpu")
    assert world.task("y").message == (
        "queue root.org has a cpu limit of 4 cores, with 3 cores in use; this pod needs 2 cores"
    )
    assert world.rows["queues"]["root"].pending == {"cpu": 2000, "pods": 1}
    world.remove("x")
    assert world.cores("root.org.y") == 2


def test_a_max_of_zero_forbids_only_that_resource():
    tree = config(queue("a", max={"gpu": 0}))
    world = World(tree, node("n1", gpu=8), pod("cpu"), pod("gpu", gpu=1))
    assert world.states() == ["bound", "skipped"]


def test_a_best_effort_pod_costs_a_megabyte_of_quota_but_only_a_slot_on_its_node():
    world = World(config(queue("a", max={"memory": "2M"})), node("n1", memory=1), *pods("p", 3, 0))
    assert world.states() == ["bound", "bound", "skipped"]
    assert world.rows["nodes"]["n1"].allocated == {"pods": 2}


def test_a_named_user_limit_replaces_the_wildcard_and_a_group_shares_its_own():
    limits = (limit(3, users=("ana",)), limit(2, users=("*",)), limit(1, groups=("interns",)))
    world = World(config(queue("a", limits=limits)), ROOMY)
    for user, groups in (("ana", ()), ("raj", ()), ("in1", ("interns",)), ("in2", ("interns",))):
        world.add(*pods(f"{user}-", 4, user=user, groups=groups))
    assert [len(world.placed(who)) for who in ("ana", "raj", "in")] == [3, 2, 1]
    assert world.task("in2-0").cause == Cause(CauseKind.GROUP, "root.a", "interns", "cpu")
    assert world.task("raj-3").cause == Cause(CauseKind.USER, "root.a", "raj", "cpu")


@pytest.mark.parametrize(
    ("groups", "charged"),
    [(("ops", "dev"), "dev"), (("ops",), "ops"), (("guests",), "*"), ((), "*")],
)
def test_an_application_is_charged_to_the_first_limited_group_in_the_file(groups, charged):
    limits = (limit(9, groups=("dev", "ops")), limit(9, groups=("*",)))
    tree = config(queue("org", queue("x"), limits=limits))
    assert World(tree, ROOMY, pod("p", queue="org.x", groups=groups)).task("p").group == charged


def test_a_new_group_limit_reaches_applications_that_still_wait():
    world = World(config(queue("a")), pod("p", 2, groups=("staff", "interns")))
    world.configure(config(queue("a", limits=(limit(1, groups=("interns",)),))))
    world.add(ROOMY)
    assert world.task("p").cause.subject == "interns"


@pytest.mark.parametrize(
    "leaf", [queue("a", apps=1), queue("a", limits=(limit(apps=1, users=("*",)),))]
)
def test_applications_take_turns(leaf):
    world = World(config(leaf), ROOMY, pod("first0", app="first"))
    world.add(pod("second"), pod("first1", app="first"))
    assert world.states() == ["bound", "bound", "skipped"]
    assert world.task("second").cause.kind == "applications"
    world.remove("first0", "first1")
    assert world.states() == ["bound"]


def test_the_first_pod_fixes_an_applications_queue_and_user_within_its_namespace():
    world = World(None, ROOMY, pod("driver", app="etl", queue="b", user="raj"))
    world.add(pod("executor", app="etl", queue=""), pod("twin", app="etl", namespace="other"))
    assert (world.task("executor").queue, world.task("executor").user) == ("root.b", "raj")
    assert world.task("twin").queue == "root.a"


@pytest.mark.parametrize("driver", [{}, {"node": "n1"}], ids=["waiting", "running"])
def test_pods_that_no_queue_accepts_follow_their_application_once_it_has_one(driver):
    world = World(None, ROOMY, *pods("executor", 2, app="etl", queue=""))
    world.add(pod("driver", app="etl", queue="b", **driver))
    assert (world.cores("root.b"), world.core.state.pods.unaccepted) == (3, {})


def test_pods_with_no_id_are_grouped_by_queue_and_user():
    world = World(None, ROOMY, *pods("p", 2, app=""), pod("q", app="", queue="b"))
    world.add(pod("r", app="", user="raj"))
    assert len(world.rows["applications"]) == 3


def test_a_tracker_mirrors_the_tree_logs_each_change_and_then_goes():
    world = World(None, ROOMY, pod("one", 1), pod("two", 2, queue="b"))
    levels = world.rows["trackers"][CauseKind.USER, "ana"].levels
    assert {path: level.used["cpu"] for path, level in levels.items()} == {
        "root": 3000,
        "root.a": 1000,
        "root.b": 2000,
    }
    world.remove("one", "two")
    assert world.rows["trackers"] == {}
    changes = [entry.change for entry in world.log if entry.kind is LogKind.USER]
    assert changes == ["increase", "increase", "decrease", "decrease"]


def test_a_decrease_says_whether_the_tracker_can_go():
    tracker = Tracker()
    tracker.increase(["root"], {"cpu": 2}, 1)
    assert [tracker.decrease(["root"], {"cpu": 1}, ends) for ends in (0, 1)] == [False, True]


def test_an_acl_on_any_level_admits_and_a_refused_pod_waits_for_a_new_configuration():
    def tree(*users):
        org = queue("org", queue("x"), submit_acl=Acl(users=users))
        return Config(queue("root", org))

    world = World(tree("raj"), ROOMY, pod("p", queue="org.x"))
    assert world.pod("p").condition.reason == "SchedulingSkipped"
    assert "root.org.x" in world.task("p").message
    world.configure(tree("raj", "ana"))
    assert world.states() == ["bound"]


def test_a_dynamic_queue_takes_the_template_and_goes_when_long_idle():
    teams = queue("teams", is_parent=True, template=Template(Quota(max=amounts(cpu=1))))
    rules = (Rule("tag", "namespace", create=True, parent=Rule("fixed", "root.teams")),)
    world = World(config(teams, rules=rules), ROOMY, *pods("p", 2, namespace="ml"))
    assert world.states() == ["bound", "skipped"]
    assert world.rows["queues"]["root.teams.ml"].dynamic
    world.restart()
    assert world.rows["queues"]["root.teams.ml"].dynamic
    assert world.states() == ["bound", "skipped"]
    world.remove("p0", "p1")
    world.wait(61)
    assert set(world.rows["queues"]) == {"root", "root.teams"}


def test_namespace_annotations_set_a_dynamic_queues_quota_but_not_a_configured_ones():
    quota = Quota(max=amounts(cpu=1))
    world = World(config(queue("fixed"), rules=BY_NAMESPACE), ROOMY)
    for name in ("fixed", "loose"):
        world.add(Namespace(name, quota=quota), *pods(name, 2, namespace=name))
    assert (world.cores("root.fixed"), world.cores("root.loose")) == (2, 1)


def test_an_unreadable_namespace_quota_holds_new_pods_until_it_is_corrected():
    world = World(config(queue("fixed"), rules=BY_NAMESPACE), ROOMY)
    for name in ("fixed", "ml"):
        world.add(Namespace(name, problem="quota: not JSON"), *pods(name, 2, namespace=name))
    world.add(pod("running", namespace="ml", node=ROOMY.name))
    assert (world.states("fixed"), world.states("ml")) == (["bound"] * 2, ["skipped"] * 2)
    assert world.task("ml0").message.endswith("unreadable annotation: quota: not JSON")
    assert world.task("running").queue == "root.ml"

    world.add(Namespace("ml", quota=Quota(max=amounts(cpu=2))))
    assert world.states("ml") == ["bound", "skipped"]


def test_a_namespace_quota_with_an_undeclared_flavor_holds_new_pods_until_it_is_corrected():
    world = World(config(rules=BY_NAMESPACE, flavors=(Flavor("spot", {"spot": "yes"}),)), ROOMY)
    world.add(Namespace("ml", quota=Quota(max={"cpu@sport": 0})), pod("p", namespace="ml"))
    assert world.states() == ["skipped"]
    assert world.task("p").message.endswith("does not declare; the flavors are spot")

    world.add(Namespace("ml", quota=Quota(max={"cpu@spot": 0})))
    assert world.states() == ["bound"]


def test_a_namespace_seen_after_its_pods_still_limits_their_queue():
    world = World(config(rules=BY_NAMESPACE), *pods("p", 2, namespace="ml"))
    world.add(Namespace("ml", quota=Quota(max=amounts(cpu=1))), ROOMY)
    assert world.states() == ["bound", "skipped"]


def test_a_dynamic_queue_that_is_used_again_lingers_from_its_last_pod():
    world = World(config(rules=BY_NAMESPACE), ROOMY)
    for name in ("first", "second"):
        world.add(pod(name))
        world.remove(name)
        world.wait(40)
    assert "root.default" in world.rows["queues"]
    world.wait(20)
    assert "root.default" not in world.rows["queues"]


def test_a_removed_queue_drains_and_can_come_back():
    world = World(None, ROOMY, pod("old0", app="old"))
    world.configure(config(queue("b")))
    world.add(pod("old1", app="old"), pod("new"))
    assert world.rows["queues"]["root.a"].draining
    assert world.states() == ["skipped", "bound", "bound"]
    world.configure(config(queue("a")))
    assert world.states() == ["bound"] * 3
    world.configure(config(queue("b")))
    world.remove("old0", "old1", "new")
    assert "root.a" not in world.rows["queues"]


def test_queues_change_kind_without_losing_a_pod():
    world = World(config(queue("a"), queue("b", queue("x"))), pod("in-a"), pod("in-x", queue="b.x"))
    world.configure(config(queue("a", queue("y")), queue("b")))
    world.add(pod("in-y", queue="a.y"), pod("in-b", queue="b"), ROOMY)
    assert world.states() == ["bound"] * 4
    assert (world.cores("root.a"), world.cores("root.b")) == (2, 2)
