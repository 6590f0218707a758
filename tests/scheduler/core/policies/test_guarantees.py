"""A queue under its guarantee gets it back, and is told what forbids that if it does not."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import (
    Evict,
)
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.cluster import DisruptionBudget
from scheduler.core.api.objects.constraints import Constraints, HostPort, PodTerm, Spread
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.explain import explain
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
    spark,
)

TWO_EACH = tree(queue("a", guaranteed=2), queue("b", guaranteed=2))
BOTH = tree(queue("a", guaranteed={"cpu": 4, "gpu": 2}), queue("b", guaranteed={"gpu": 2}))
NOISY = Selector.of({"noisy": "y"})
SHY = Constraints(anti_affinity=(PodTerm(NOISY, "zone", frozenset({"default"})),))


def gpus(count, **fields):
    return [borrowed(f"b{i}", gpu=1, **fields) for i in range(count)]


def zoned(name, zone, cpu=4):
    return node(name, cpu, labels={"zone": zone})


def test_borrowed_cpu_forfeits_no_gpu():
    objects = *gpus(4), borrowed("etl", 5, queue="a"), pod("train", gpu=1)
    assert evicted(BOTH, node("n1", 64, gpu=4), *objects) == ["b3"]
    assert evicted(BOTH, node("n1", 9, gpu=4), *objects) == []


def test_the_whole_request_must_fit_the_unused_guarantee():
    objects = node("n1", 64, gpu=5), *gpus(4), borrowed("own", gpu=1, queue="a")
    assert evicted(BOTH, *objects, pod("train", gpu=2)) == []


def test_a_guarantee_of_gpus_is_no_claim_on_cpu_but_brings_the_cpu_that_they_need():
    promised = tree(queue("a", guaranteed={"gpu": 2}), queue("b"))
    assert evicted(promised, node("n1", 1, gpu=1), borrowed("b"), pod("train", gpu=1)) == []
    objects = node("n1", 1, gpu=1), borrowed("cpu"), borrowed("gpu", 0, gpu=1)
    assert evicted(promised, *objects, pod("train", gpu=1)) == ["cpu", "gpu"]


def test_a_gang_is_judged_on_what_any_member_is_short_of():
    promised = tree(queue("a", guaranteed={"gpu": 1}), queue("b"))
    objects = node("n1", 1), node("n2", 1, gpu=1), borrowed("x"), borrowed("y", node="n2", gpu=1)
    members = pod("launcher", app="g", gang=gang(2)), pod("worker", gpu=1, app="g", gang=gang(2))
    assert evicted(promised, *objects, *members) == ["x", "y"]


def test_a_queue_that_is_within_its_cpu_guarantee_still_gives_back_borrowed_gpus():
    promised = tree(queue("a", guaranteed={"gpu": 1}), queue("b", guaranteed=8))
    assert evicted(promised, node("n1", gpu=1), *gpus(1), pod("train", gpu=1)) == ["b0"]


def test_borrowed_cpu_does_not_put_guaranteed_gpus_behind_a_reservation():
    soon = {"reservation.delay": "1s"}
    queues = queue("a", guaranteed={"cpu": 1, "gpu": 2}), queue("b", properties=soon)
    world = World(tree(*queues), node("n1", 64, gpu=4), *gpus(2), borrowed("etl", 5, queue="a"))
    world.add(pod("large", gpu=4, queue="b"))
    world.wait(2)
    world.add(pod("train", gpu=1), pod("greedy", gpu=1, queue="b"))
    assert (bool(world.placed("train")), bool(world.placed("greedy"))) == (True, False)


@pytest.mark.parametrize("own", [{"memory": "1Gi"}, {"cpu": 0.5}], ids=["another", "used-up"])
def test_an_ancestor_takes_its_own_guarantee_back(own):
    org = queue("org", queue("x", guaranteed=own), guaranteed=2)
    objects = node("n1", 1), borrowed("b0"), pod("x", queue="org.x")
    assert evicted(tree(org, queue("b")), *objects) == ["b0"]


def test_room_comes_from_outside_a_full_parent_if_its_own_pods_free_too_little():
    org = queue("org", queue("x", guaranteed=2), queue("y"), max=2)
    running = borrowed("outside", 2), borrowed("y", node="n2", queue="org.y")
    objects = node("n1", 2), node("n2", 1), *running, pod("x", 2, queue="org.x")
    assert evicted(tree(org, queue("b")), *objects) == ["outside", "y"]


def test_one_large_gang_defeats_no_guarantee_and_does_not_strike_back():
    world = World(TWO_EACH, node("n1", 6), *pods("b", 6, queue="b", gang=gang(6)))
    world.add(pod("a0"))
    world.wait(1)
    world.reap()
    world.add(*pods("again", 6, app="b", queue="b", gang=gang(6)))
    world.wait(10)
    assert (list(world.placed()), len(world.decided(Evict))) == (["a0"], 6)


def test_a_plan_that_keeps_every_guarantee_wins_whatever_it_costs():
    three = tree(queue("a", guaranteed=2), queue("b", guaranteed=1), queue("c"))
    running = borrowed("b0", 2), borrowed("old", 2, queue="c", bound_at=1.0)
    assert evicted(three, node("n1"), *running, pod("preemptor", 2)) == ["old"]


def test_only_the_last_victim_may_take_a_queue_below_its_guarantee():
    running = [borrowed(f"b{i}") for i in range(3)]
    assert evicted(TWO_EACH, node("n1", 3), *running, pod("preemptor", 2)) == []


def test_a_lower_priority_goes_before_less_work():
    running = borrowed("old", priority=-1, bound_at=1.0), borrowed("new")
    assert evicted(tree(), node("n1", 2), *running, pod("preemptor")) == ["old"]


def test_two_young_pods_go_before_an_old_one():
    running = borrowed("old", 2, bound_at=1.0), borrowed("s0"), borrowed("s1")
    assert evicted(tree(), node("n1"), *running, pod("preemptor", 2)) == ["s0", "s1"]


def test_a_priority_class_shields_nothing_that_is_borrowed():
    running = [borrowed(f"b{i}", priority=100) for i in range(6)]
    assert len(evicted(TWO_EACH, node("n1", 6), *running, *pods("a", 3))) == 2


def test_queues_with_different_guarantees_do_not_take_a_port_from_each_other():
    port = {"constraints": Constraints(host_ports=(HostPort(80),)), "memory": "1Gi"}
    promised = tree(queue("a", guaranteed=2), queue("b", guaranteed={"memory": "2Gi"}))
    assert evicted(promised, node("n1"), borrowed("web", **port), pod("rival", **port)) == []


@pytest.mark.parametrize(
    ("running", "preemptor"),
    [
        ({"labels": {"noisy": "y"}}, {"constraints": SHY}),
        ({"constraints": SHY}, {"labels": {"noisy": "y"}}),
    ],
    ids=["its-own-rule", "the-victims-rule"],
)
def test_a_conflict_across_a_zone_is_cleared_in_the_cheaper_zone(running, preemptor):
    nodes = (
        zoned("x1", "x"),
        zoned("x2", "x"),
        zoned("y1", "y"),
        zoned("y2", "y", 1),
        zoned("y3", "y"),
    )
    others = [borrowed(f"on-{name}", node=name, **running) for name in ("x1", "x2", "y2")]
    bystander = borrowed("bystander", node="y1")
    assert evicted(tree(), *nodes, *others, bystander, pod("p", 2, **preemptor)) == ["on-y2"]


def test_only_as_many_pods_go_as_a_spread_constraint_needs():
    spread = Constraints(spread=(Spread(NOISY, "zone", max_skew=2),))
    nodes = zoned("x1", "x", 8), zoned("x2", "x", 0.5), zoned("y1", "y", 0.5)
    others = [borrowed(f"b{i}", 0.1, "x2", labels={"noisy": "y"}) for i in range(4)]
    preemptor = pod("p", labels={"noisy": "y"}, constraints=spread)
    assert len(evicted(tree(), *nodes, *others, preemptor)) == 3


def lender(**properties):
    return tree(queue("a", guaranteed=2), queue("b", guaranteed=1, properties=properties))


KEEP = DisruptionBudget("default", "keep", Selector.of({"keep": "y"}), 0)
FENCED = queue("a", guaranteed=2, properties={"preemption.policy": "fence"})


@pytest.mark.parametrize(
    ("configuration", "victim", "preemptor", "words"),
    [
        (
            lender(**{"preemption.policy": "disabled"}),
            {},
            {},
            "root.b has preemption.policy: disabled",
        ),
        (lender(**{"priority.offset": "1"}), {}, {}, "priority.offset ranks root.b above root.a"),
        (lender(), {"priority": 2_000_000_000}, {}, "root.b have a system-critical priority"),
        (tree(), {"priority": 1}, {}, "root.b have a higher priority, which shields them"),
        (tree(FENCED, queue("b")), {}, {}, "root.a has preemption.policy: fence"),
        (lender(), {"labels": {"keep": "y"}}, {}, "budget(s) default/keep"),
        (TWO_EACH, {}, {}, "run within the guarantee of root.b"),
        (tree(queue("a"), queue("b")), {}, {}, "root.a has no guarantee"),
        (tree(queue("a", guaranteed=1), queue("b")), {}, {}, "0 cores of its guarantee of 1 core"),
        (
            tree(queue("a", guaranteed={"memory": "1Gi"}), queue("b")),
            {},
            {"memory": "1Gi"},
            "short of cpu, of which root.a has no guarantee",
        ),
        (tree(preemption=False), {}, {}, "switched off"),
        (tree(), {}, {"may_preempt": False}, "preemptionPolicy: Never"),
        (tree(), {}, {"constraints": on(disk="ssd")}, "would not let it start"),
        (
            tree(queue("a", guaranteed=2, limits=(limit(1, users=("ana",)),)), queue("b")),
            {},
            {},
            "user ana",
        ),
    ],
)
def test_an_explanation_names_what_forbids_eviction(configuration, victim, preemptor, words):
    objects = node("n1", 2), KEEP, borrowed("b", 2, **victim), pod("p", 2, **preemptor)
    world = World(configuration, *objects)
    world.wait(2)
    answer = explain(world.core, Why("p")).preemption
    assert (answer.possible, world.decided(Evict)) == (False, [])
    assert words in answer.message


@pytest.mark.parametrize(
    ("lending", "seconds", "setting"),
    [({}, 30, "preemption.delay"), ({"preemption.minruntime": "50s"}, 50, "preemption.minruntime")],
)
def test_an_explanation_says_when_eviction_begins(lending, seconds, setting):
    queues = config(queue("a", guaranteed=2), queue("b", properties=lending))
    world = World(queues, node("n1", 1), borrowed("b"), pod("p"))
    answer = explain(world.core, Why("p")).preemption
    assert answer.possible
    assert f"1 pod(s) in root.b begins in {seconds} s" in answer.message
    assert setting in answer.message
    world.wait(seconds - 1)
    assert not world.decided(Evict)
    world.wait(1)
    assert explain(world.core, Why("p")).preemption.message.startswith("Room is being made")


def test_an_explanation_names_a_limit_on_applications():
    leaf = queue("a", guaranteed=4, apps=1)
    world = World(tree(leaf, queue("b")), node("n1"), pod("first"), pod("p"))
    assert "a limit of queue root.a" in explain(world.core, Why("p")).preemption.message


def test_an_explanation_says_that_the_room_is_only_reserved():
    queues = config(queue("a", guaranteed=2), queue("b"), properties={"reservation.delay": "1s"})
    world = World(queues, node("n1"), borrowed("b", 2), pod("large", 3))
    world.wait(2)
    world.add(pod("p"))
    answer = explain(world.core, Why("p")).preemption
    assert not answer.possible
    assert "there is room for it, but that is reserved" in answer.message


def test_a_victim_that_is_stuck_stops_using_up_its_disruption_budget():
    allows_one = DisruptionBudget("default", "keep", Selector.of({"keep": "y"}), 1)
    kept = [borrowed(f"b{i}", labels={"keep": "y"}) for i in range(2)]
    world = World(tree(), node("n1", 2), allows_one, *kept, pod("p"))
    world.follow(seconds=60)
    assert len(world.decided(Evict)) == 1
    world.follow(seconds=40)
    assert len(world.decided(Evict)) == 2


def test_a_gang_takes_one_large_victim_if_small_ones_cannot_make_room_for_all_members():
    queues = tree(queue("a", guaranteed=2), queue("b", guaranteed=4))
    running = borrowed("large", 3, priority=1), borrowed("s0", 1, "n2"), borrowed("s1", 1, "n2")
    members = pods("g", 2, gang=gang(2))
    assert evicted(queues, node("n1", 3), node("n2", 2), *running, *members) == ["large"]


@pytest.mark.parametrize(("rivals", "victims"), [(0, ["low"]), (1, [])])
def test_priority_trades_no_guaranteed_room_for_room_that_a_waiting_queue_would_take_back(
    rivals, victims
):
    by_priority = {"preemption.withinqueue": "priority"}
    a = queue("a", guaranteed={"cpu": 2, "gpu": 1}, properties=by_priority)
    waiting = pod("high", 4, priority=1), *pods("rival", rivals, gpu=1, queue="b")
    objects = node("n1", 4, gpu=1), borrowed("low", 2, gpu=1, queue="a"), *waiting
    world = World(tree(a, queue("b", guaranteed=2)), *objects)
    world.wait(2)
    assert world.names(Evict) == victims
    message = explain(world.core, Why("high")).preemption.message
    assert ("another queue is waiting" in message) == bool(rivals)


def test_a_member_with_no_node_does_not_make_a_running_one_surplus():
    fields = {"app": "g", "gang": gang(2), "queue": "b"}
    running = [borrowed(f"g{i}", **fields) for i in range(2)]
    world = World(tree(), node("n1", 2), *running, pod("g2", **fields, **GATE_MODE))
    assert world.task("g2").state == "admitted"
    world.add(pod("p"))
    world.wait(2)
    assert sorted(world.names(Evict)) == ["g0", "g1", "g2"]


def test_a_guarantee_is_restored_although_the_only_free_room_is_reserved():
    queues = config(
        queue("a", guaranteed=2),
        queue("b"),
        queue("c", guaranteed=4),
        queue("prod", properties={"preemption.policy": "disabled"}),
    )
    running = borrowed("db", 2, queue="prod"), borrowed("b0", 2, node="n2")
    world = World(queues, node("n1", 4), node("n2", 2), *running, pod("large", 4, queue="c"))
    world.follow(seconds=40)
    assert world.rows["reservations"]
    world.add(pod("p", 2))
    world.follow(seconds=40)
    assert world.placed("p") or world.names(Evict), explain(world.core, Why("p")).preemption


def test_guaranteed_gpus_are_restored_although_a_borrower_reserves_the_cpu():
    queues = config(queue("a", guaranteed={"cpu": 4, "gpu": 2}), queue("b"))
    running = (
        borrowed("etl", 5, queue="a"),
        borrowed("b0", 1, node="n2", gpu=1),
    )
    nodes = node("n1", 16, gpu=1), node("n2", 4, gpu=1)
    world = World(queues, *nodes, *running, pod("large", 16, queue="b"))
    world.follow(seconds=40)
    assert world.rows["reservations"]
    world.add(pod("train", gpu=1))
    world.follow(seconds=40)
    assert world.placed("train") or world.names(Evict), explain(world.core, Why("train")).preemption


def test_a_cpu_only_driver_of_guaranteed_gpus_is_spared_if_a_borrower_will_do():
    queues = tree(queue("a", guaranteed=2), queue("b", guaranteed={"gpu": 2}), queue("c"))
    workers = [borrowed(f"w{i}", node="g", gpu=1, **spark("x", "executor")) for i in range(2)]
    running = (
        borrowed("head", 2, **spark("x", "driver")),
        borrowed("old", 2, queue="c", bound_at=1.0),
    )
    objects = node("n1", 4), node("g", 2, gpu=2), *workers, *running
    assert evicted(queues, *objects, pod("p", 2, constraints=on(host="n1"))) == ["old"]


def test_no_eviction_is_promised_to_the_pod_beyond_the_guarantee():
    queues = config(queue("a", guaranteed=2), queue("b"))
    world = World(queues, node("n1", 6), *(borrowed(f"b{i}") for i in range(6)), *pods("a", 3))
    answer = explain(world.core, Why("a2")).preemption
    assert not answer.possible, answer.message


def test_the_pod_beyond_the_guarantee_is_told_so_while_victims_leave():
    world = World(TWO_EACH, node("n1", 6), *(borrowed(f"b{i}") for i in range(6)), *pods("a", 3))
    world.wait(2)
    assert "guarantee" in explain(world.core, Why("a2")).preemption.message


def test_a_gang_preemptor_takes_one_cheap_gang_rather_than_dearer_single_pods():
    singles = [borrowed(f"s{i}", node=f"s{i}", bound_at=900.0) for i in range(4)]
    ring = [
        borrowed(f"g{i}", node=f"g{i}", app="g", gang=gang(4), bound_at=970.0) for i in range(4)
    ]
    nodes = [node(each.node, 1) for each in (*singles, *ring)]
    got = evicted(tree(), *nodes, *singles, *ring, *pods("p", 4, gang=gang(4)))
    assert got == ["g0", "g1", "g2", "g3"]


def test_no_single_pod_is_evicted_if_the_gang_must_go_anyway():
    queues = tree(queue("a", guaranteed=4), queue("b", guaranteed=4))
    running = [borrowed(f"s{i}") for i in range(2)] + [
        borrowed(f"g{i}", app="g", gang=gang(6)) for i in range(6)
    ]
    world = World(queues, node("n1", 8), *running, *pods("p", 4))
    world.wait(2)
    assert sorted(world.names(Evict)) == [f"g{i}" for i in range(6)]


def test_a_surplus_member_goes_with_its_gang_when_two_pods_preempt_at_once():
    ring = [borrowed(f"g{i}", node=f"n{i}", app="g", gang=gang(2)) for i in range(3)]
    nodes = [node(each.node, 1) for each in ring]
    assert evicted(tree(), *nodes, *ring, *pods("p", 2)) == ["g0", "g1", "g2"]


def test_a_guarantee_that_an_earlier_plan_opens_is_restored_only_together_with_that_plan():
    own = [borrowed(f"own{i}", queue="a") for i in range(2)]
    theirs = [borrowed(f"g{i}", node="n2", app="g", gang=gang(2)) for i in range(2)]
    pinned = {"daemon": True, "required_node": "n1", "constraints": on(host="n1")}
    daemon = pod("daemon", queue="b", priority=10, **pinned)
    world = World(tree(queue("a", guaranteed=2), queue("b")), node("n1", 2), node("n2", 2))
    world.add(*own, *theirs, pod("p"))
    world.wait(60)
    world.add(daemon)
    assert world.names(Evict) == ["own1", "g0", "g1"]


def test_freed_room_is_kept_while_the_preemptor_waits_for_quota_from_another_node():
    queues = tree(queue("a", guaranteed=2, max=2), queue("b"))
    leaving = borrowed("old", 2, "cordoned", queue="a", terminating=True)
    world = World(queues, node("n1", 2), node("cordoned", 2, cordoned=True), borrowed("victim", 2))
    world.add(replace(leaving, gone_by=world.now + 30), pod("p", 2))
    world.wait(2)
    world.remove("victim")
    world.add(pod("again", 2, queue="b"))
    world.wait(2)
    world.remove("old")
    assert (world.names(Evict), world.placed()) == (["victim"], {"p": "n1"})


def test_a_gated_pod_behind_reserved_quota_is_not_told_that_a_full_node_has_room():
    world = World(tree(queue("a", guaranteed=4, max=4, properties={"reservation.delay": "1s"})))
    world.add(node("n1", 4), pod("first", 3), pod("foreign", node="n1", scheduler_name="other"))
    world.add(pod("large", 2))
    world.wait(2)
    world.add(pod("gated", gates=GATE_MODE["gates"]))
    answer = explain(world.core, Why("gated"))
    assert "is reserved for default/large" in answer.blockers[0].message
    assert answer.preemption.message.endswith("would not let it start.")
