import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import Evict
from scheduler.core.api.events import Refused, Write
from scheduler.core.api.objects.cluster import DisruptionBudget, PriorityClass, Taint
from scheduler.core.api.objects.constraints import Constraints, HostPort, PodTerm
from scheduler.core.api.objects.selectors import Selector
from tests.support.core.preemption import borrowed, evicted, tree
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
    requests,
    spark,
    task_groups,
)


def test_a_guarantee_is_taken_back_after_the_delay_and_no_more():
    world = World(
        config(queue("a", guaranteed=2), queue("b")), node("n1", 6), *pods("b", 6, queue="b")
    )
    world.add(*pods("a", 4))
    world.wait(29)
    assert not world.decided(Evict)
    world.wait(5)
    assert world.names(Evict) == ["b0", "b1"]
    world.reap()
    world.wait(60)
    assert (len(world.placed("a")), len(world.placed("b"))) == (2, 4)


def test_the_room_is_kept_for_the_preemptor_and_the_eviction_is_recorded():
    world = World(tree(), node("n1", 2), borrowed("b0"), borrowed("b1"), pod("preemptor", 2))
    world.wait(1)
    assert world.pod("preemptor").condition.reason == "SchedulingDeferred"
    world.remove("b0")
    world.add(pod("again", queue="b", priority=1000))
    world.wait(5)
    world.reap()
    assert (list(world.placed()), len(world.decided(Evict))) == (["preemptor"], 2)
    first = world.evictions[0]
    assert (first.rule, first.asker.name, first.victim.queue) == (
        "guarantee",
        "preemptor",
        "root.b",
    )
    assert (first.victim.queue_allocated["cpu"], first.asker.queue_allocated) == (2000, {})


@pytest.mark.parametrize(
    ("running", "victims"),
    [
        ([borrowed("big", 2), borrowed("s0"), borrowed("s1")], ["big"]),
        (
            [borrowed("big", 2, allows_preemption=False), borrowed("s0"), borrowed("s1")],
            ["s0", "s1"],
        ),
        (
            [borrowed("x", 2, priority_class="vip"), borrowed("y", 2), PriorityClass("vip", False)],
            ["y"],
        ),
        ([borrowed("x", 4, allows_preemption=False)], ["x"]),
        ([borrowed("low", 2, priority=-5), borrowed("new", 2)], ["low"]),
        ([borrowed("old", 2, bound_at=1.0), borrowed("new", 2, bound_at=2.0)], ["new"]),
        (
            [
                borrowed("driver", 2, **spark("x", "driver")),
                borrowed("executor", 2, bound_at=1.0, **spark("x", "executor")),
            ],
            ["executor"],
        ),
        ([borrowed("high", 3, priority=1), borrowed("small")], []),
        ([borrowed("daemon", 3, daemon=True), borrowed("small")], []),
        ([borrowed("theirs", 3, scheduler_name="other"), borrowed("small")], []),
        ([borrowed("going", 2, terminating=True, gone_by=1030.0), borrowed("staying", 2)], []),
        ([borrowed("stuck", 2, terminating=True, gone_by=1.0), borrowed("other", 2)], ["other"]),
    ],
    ids=[
        "fewest",
        "opted-out-last",
        "opted-out-by-class",
        "opting-out-is-a-preference",
        "lower-priority",
        "newest",
        "driver-last",
        "never-a-higher-priority",
        "never-a-daemon",
        "never-a-stranger",
        "room-is-already-coming",
        "a-stuck-pod-is-not-counted-on",
    ],
)
def test_who_goes(running, victims):
    assert evicted(tree(), node("n1"), *running, pod("preemptor", 2)) == victims


@pytest.mark.parametrize(("cores", "victims"), [(3, ["s1", "s2", "s3"]), (4, ["big"])])
def test_the_node_that_loses_least_work_is_chosen_and_then_the_fewest_pods(cores, victims):
    small = [borrowed(f"s{i}") for i in range(4)]
    objects = node("n1"), node("n2"), *small, borrowed("big", 4, "n2"), pod("preemptor", cores)
    assert evicted(tree(), *objects) == victims


def test_fewest_holds_where_the_greedy_choice_would_take_more():
    mixed = [
        borrowed("both", 5, memory=6),
        borrowed("cpu", 9, memory=1),
        borrowed("memory", 1, memory=9),
    ]
    promised = tree(queue("a", guaranteed=10), queue("b"))
    objects = node("n1", 15, memory=16), *mixed, pod("preemptor", 10, memory=10)
    assert evicted(promised, *objects) == ["cpu", "memory"]


@pytest.mark.parametrize(
    ("configuration", "preemptor"),
    [
        (tree(queue("a"), queue("b")), {}),
        (tree(queue("a", guaranteed=1), queue("b")), {}),
        (tree(queue("a", guaranteed={"gpu": 1}), queue("b")), {}),
        (tree(queue("a", guaranteed=2), queue("b", guaranteed=4)), {}),
        (
            tree(
                queue("a", guaranteed=2), queue("b", properties={"preemption.policy": "disabled"})
            ),
            {},
        ),
        (tree(queue("a", guaranteed=2, properties={"preemption.policy": "fence"}), queue("b")), {}),
        (
            tree(queue("a", guaranteed=2), queue("b", properties={"preemption.minruntime": "1m"})),
            {},
        ),
        (tree(queue("a", guaranteed=2), queue("b", properties={"priority.offset": "1"})), {}),
        (tree(preemption=False), {}),
        (tree(), {"may_preempt": False}),
        (tree(), {"constraints": on(disk="ssd")}),
    ],
    ids=[
        "no-guarantee",
        "beyond-its-guarantee",
        "guarantee-of-another-resource",
        "within-the-victims-guarantee",
        "disabled",
        "fenced-in",
        "too-young",
        "offset-outranks",
        "switched-off",
        "policy-never",
        "would-not-fit-anyway",
    ],
)
def test_when_nobody_goes(configuration, preemptor):
    objects = node("n1"), borrowed("b0", 2), borrowed("b1", 2)
    assert evicted(tree(), *objects, pod("preemptor", 2)) == ["b1"]
    assert evicted(configuration, *objects, pod("preemptor", 2, **preemptor)) == []


def test_a_young_pod_goes_once_it_is_old_enough():
    spared = tree(queue("a", guaranteed=4), queue("b", properties={"preemption.minruntime": "10s"}))
    world = World(spared, node("n1", 1), borrowed("b"), pod("preemptor"))
    world.wait(10)
    assert world.names(Evict) == ["b"]


def test_a_guarantee_of_only_zeros_does_not_hide_the_parents():
    team = queue("team", queue("a", guaranteed={"cpu": 0}), guaranteed=2)
    objects = node("n1", 1), borrowed("b0"), pod("preemptor", queue="team.a")
    assert evicted(tree(team, queue("b")), *objects) == ["b0"]


def test_siblings_under_one_guarantee_do_not_evict_each_other():
    shared = tree(queue("org", queue("x"), queue("y"), guaranteed=8))
    assert (
        evicted(shared, node("n1", 1), borrowed("y", queue="org.y"), pod("x", queue="org.x")) == []
    )


@pytest.mark.parametrize("mode", [{}, GATE_MODE], ids=["placed", "gate-mode"])
def test_a_parents_max_is_freed_from_within_it(mode):
    org = queue("org", queue("x", guaranteed=1), queue("y"), max=2)
    running = borrowed("outside"), borrowed("y0", queue="org.y"), borrowed("y1", queue="org.y")
    world = World(tree(org, queue("b")), node("n1", 16), *running, pod("x", queue="org.x", **mode))
    world.wait(1)
    world.reap()
    assert (world.names(Evict), world.cores("root.org.x")) == (["y1"], 1)


def test_filters_decide_the_node_and_the_victim():
    port = Constraints(host_ports=(HostPort(80),))
    objects = (
        *(node("n1"), borrowed("web", constraints=port), borrowed("newer")),
        *(node("n2", taints=(Taint("db"),)), borrowed("elsewhere", 4, "n2", priority=-1)),
    )
    assert evicted(tree(), *objects, pod("preemptor", constraints=port)) == ["web"]


def test_the_askers_anti_affinity_is_kept_for_it_too():
    shy = Constraints(
        anti_affinity=(PodTerm(Selector.of({"noisy": "y"}), "zone", frozenset({"default"})),)
    )
    nodes = [node(name, labels={"zone": "x"}) for name in ("n1", "n2")]
    world = World(
        tree(), *nodes, borrowed("b0", labels={"noisy": "y"}), pod("preemptor", constraints=shy)
    )
    world.wait(1)
    world.add(pod("again", queue="b", labels={"noisy": "y"}))
    world.reap()
    assert (list(world.placed()), world.names(Evict)) == (["preemptor"], ["b0"])


def test_a_disruption_budget_is_never_overdrawn_and_is_watched():
    def budget(allowed):
        return DisruptionBudget("default", "keep", Selector.of({"keep": "y"}), allowed)

    kept = [borrowed(f"b{i}", labels={"keep": "y"}) for i in range(4)]
    world = World(tree(), node("n1"), budget(1), *kept, *pods("a", 3))
    world.wait(5)
    assert len(world.decided(Evict)) == 1
    world.add(budget(0))
    world.reap()
    world.wait(5)
    assert len(world.decided(Evict)) == 1
    world.add(budget(1))
    assert len(world.decided(Evict)) == 2


def test_after_a_refused_eviction_another_victim_is_tried_and_nothing_is_recorded():
    world = World(tree(), node("n1", 2), borrowed("b0"), borrowed("b1"), pod("preemptor"))
    world.withheld = Evict
    world.wait(1)
    world.withheld = ()
    world.tell(Refused(Write.EVICTION, "b1", "budget"))
    world.reap()
    assert set(world.placed()) == {"preemptor", "b1"}
    assert [row.victim.name for row in world.evictions] == ["b0"]


def test_a_restart_amid_a_preemption_evicts_nobody_else():
    world = World(tree(), node("n1", 2), borrowed("b0"), borrowed("b1"), pod("preemptor"))
    world.wait(1)
    world.restart()
    world.wait(5)
    world.reap()
    assert (world.names(Evict), set(world.placed())) == (["b1"], {"preemptor", "b0"})


def test_evicting_a_gang_below_its_minimum_costs_the_whole_gang():
    members = [borrowed(f"g{i}", app="g", gang=gang(3)) for i in range(3)]
    singles = borrowed("s0", 0.5), borrowed("s1", 0.5)
    assert evicted(tree(), node("n1"), *members, *singles, pod("preemptor")) == ["s0", "s1"]
    assert evicted(tree(), node("n1", 3), *members, pod("preemptor")) == ["g0", "g1", "g2"]
    spare = borrowed("g3", app="g", gang=gang(3))
    assert evicted(tree(), node("n1"), *members, spare, pod("preemptor")) == ["g3"]


def test_a_gang_preempts_whole_or_not_at_all_and_spares_whom_it_can():
    preemptor = pods("a", 2, gang=gang(2))
    assert (
        evicted(tree(), node("n1", 2), borrowed("b"), borrowed("high", priority=1), *preemptor)
        == []
    )
    nodes = node("n1", 1), node("n2", 2)
    world = World(tree(), *nodes, borrowed("big", 2, "n2"), borrowed("newer"), *preemptor)
    world.wait(1)
    world.reap()
    assert (world.names(Evict), len(world.placed("a"))) == (["big"], 2)


@pytest.mark.parametrize(
    ("setting", "victims"), [({}, []), ({"preemption.withinqueue": "priority"}, ["low"])]
)
@pytest.mark.parametrize("limits", [{"max": 2}, {}], ids=["for-quota", "for-room"])
def test_priority_preempts_within_a_queue_only_where_enabled(setting, victims, limits):
    running = borrowed("low", queue="a"), borrowed("equal", queue="a", priority=5)
    leaf = queue("a", properties=setting, **limits)
    objects = node("n1", 16 if limits else 2), *running, *pods("high", 2, priority=5)
    assert evicted(tree(leaf), *objects) == victims


def test_a_daemonset_pod_clears_its_node_at_once_whatever_the_guarantees():
    daemon = pod("daemon", daemon=True, required_node="n1", constraints=on(host="n1"))
    configuration = config(queue("a"), queue("b", guaranteed=9), preemption=False)
    world = World(
        configuration, node("n1", 1), node("n2", 1), borrowed("x"), borrowed("y", node="n2"), daemon
    )
    world.reap()
    assert world.placed() == {"daemon": "n1", "y": "n2"}
    assert world.evictions[0].rule == "daemonset"


def test_a_cut_evicts_nobody_for_a_pod_that_has_not_started():
    def limited(cores):
        leaf = queue("a", guaranteed=2, max=cores, properties={"quota.preemption.delay": "1s"})
        return tree(leaf, queue("b"), quota_preemption=True)

    world = World(limited(4), node("n1", 3), borrowed("b", 2), pod("low0", priority=-1))
    world.add(pod("preemptor"))
    world.wait(1)
    world.update("low0", requests=requests(cpu=2))
    world.add(borrowed("extra", queue="a", priority=-2))
    world.configure(limited(2))
    world.wait(2)
    assert world.names(Evict) == ["b", "extra"]


def test_victims_are_found_where_the_greedy_choice_would_overdraw_a_guarantee():
    running = borrowed("three", 3), borrowed("two0", 2), borrowed("two1", 2)
    promised = tree(queue("a", guaranteed=4), queue("b", guaranteed=3))
    assert evicted(promised, node("n1", 7), *running, pod("preemptor", 4)) == ["two0", "two1"]


def test_a_lower_priority_goes_first_even_if_it_began_its_application():
    leaf = queue("a", properties={"preemption.withinqueue": "priority"})
    running = [borrowed(f"p{i}", queue="a", app="shared", priority=i) for i in range(2)]
    objects = node("n1", 2), *running, pod("preemptor", app="shared", priority=9)
    assert evicted(tree(leaf), *objects) == ["p0"]
    assert evicted(tree(leaf, preemption=False), *objects) == []


def test_nobody_goes_for_a_pod_that_is_over_its_users_limit():
    org = queue("org", queue("x", guaranteed=2), queue("y"), limits=(limit(1, users=("ana",)),))
    objects = node("n1"), borrowed("y", queue="org.y"), pod("x", queue="org.x")
    assert evicted(tree(org), *objects) == []


def test_a_victim_that_keeps_refusing_does_not_cost_the_others_again_and_again():
    world = World(tree(), node("n1", 2), borrowed("b0"), borrowed("stubborn"), pod("preemptor", 2))
    world.withheld = Evict
    for second in range(60):
        world.wait(1)
        while world.held_back:
            name = world.held_back.pop().pod.name
            if name == "stubborn":
                world.tell(Refused(Write.EVICTION, name, "denied"))
            else:
                world.remove(name)
                world.add(pod(f"again{second}", queue="b"))
    assert [row.victim.name for row in world.evictions] == ["b0"]


def test_the_room_made_so_far_is_kept_when_a_plan_has_to_change():
    running = borrowed("b0"), borrowed("b1"), borrowed("b2")
    world = World(tree(), node("n1", 3), *running, pod("preemptor", 2))
    world.withheld = Evict
    world.wait(1)
    world.withheld = ()
    world.remove("b1")
    world.add(pod("again", queue="b"))
    world.tell(Refused(Write.EVICTION, "b2", "denied"))
    world.reap()
    assert set(world.placed()) == {"preemptor", "b2"}


def test_any_spare_member_may_go_but_none_outlives_its_gang():
    members = [borrowed(f"g{i}", node=f"n{i}", app="g", gang=gang(3)) for i in range(4)]
    objects = *(node(f"n{i}", 1) for i in range(4)), *members
    assert evicted(tree(), *objects, pod("preemptor", constraints=on(host="n1"))) == ["g1"]
    assert len(evicted(tree(), *objects, *pods("a", 2, gang=gang(2)))) == 4
    together = [replace(member, node="n1") for member in members]
    assert len(evicted(tree(), node("n1"), *together, pod("preemptor", 2))) == 4


def test_an_evicted_gang_comes_back_whole():
    members = pods("g", 4, queue="b", gang=gang(3))
    world = World(tree(), node("n1", 3), *members)
    world.add(pod("preemptor"))
    world.wait(1)
    world.add(*pods("again", 3, app="g", queue="b", gang=gang(3)))
    world.reap()
    assert list(world.placed()) == ["preemptor"]


def test_a_gang_with_members_to_come_takes_its_guarantee_back_from_a_full_parent():
    org = queue("org", queue("x", guaranteed=2), queue("y"), max=2)
    world = World(tree(org), node("n1", 16), *pods("y", 2, queue="org.y"))
    world.add(pod("driver", queue="org.x", gang=task_groups(w=(2, 1)), task_group="w"))
    world.wait(3)
    world.reap()
    assert (world.cores("root.org.x"), world.task("driver").state) == (2, "bound")


def test_a_gang_does_not_time_out_while_its_victims_leave():
    members = pods("a", 2, gang=task_groups(3, hard=True, w=(2, 1)), task_group="w")
    world = World(tree(), node("n1", 2), borrowed("b"), *members)
    world.wait(10)
    world.reap()
    assert set(world.placed()) == {"a0", "a1"}


def test_a_gang_evicts_nobody_who_outranks_one_of_its_members():
    members = [pod(f"a{i}", app="a", gang=gang(2), priority=5 * i) for i in range(2)]
    assert evicted(tree(), node("n1", 2), borrowed("b", 2, priority=3), *members) == []
