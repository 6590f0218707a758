"""Gangs that stay within a rack or a zone."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import (
    Admit,
    Evict,
)
from scheduler.core.api.events import Gone
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.cluster import Node, Taint
from scheduler.core.api.objects.constraints import Constraints, PodTerm
from scheduler.core.api.objects.pod import Pod, Topology
from scheduler.core.api.objects.selectors import NodeTerm, Requirement, Selector
from scheduler.core.explain import explain
from scheduler.core.framework.fit_checker import FitChecker
from tests.support.core.gpus import (
    GPU,
    H100,
    MODELS,
    gpu_node,
    gpu_pod,
    gpu_pods,
    racks,
    racks_of,
    ring,
)
from tests.support.core.preemption import borrowed, evicted, tree
from tests.support.core.world import (
    GATE_MODE,
    World,
    config,
    gang,
    node,
    pod,
    pods,
    queue,
    task_groups,
)

RACK, NEAR = Topology(required="rack"), Topology(preferred="rack")
TREE = config(queue("a"), queue("b"), topology=("zone", "rack"))


def blocker(where, gpus=8, **fields):
    return gpu_pod(f"b-{where}", gpus, node=where, running=True, **{"queue": "b", **fields})


@pytest.mark.parametrize(
    ("size", "taken"),
    [
        (1, {"w": 1}),
        (3, {"z": 3}),
        (4, {"y": 4}),
        (6, {"y": 5, "w": 1}),
        (10, {"y": 5, "z": 3, "x": 2}),
    ],
)
def test_a_gang_takes_the_smallest_rack_that_is_enough_or_fills_the_roomiest(size, taken):
    assert racks_of(World(TREE, *racks(w=1, x=2, y=5, z=3), *ring(size)).placed()) == taken


def test_a_gang_that_spans_racks_takes_the_zone_with_the_fewest():
    nodes = *racks("a", p=2, q=2, r=2), *racks("b", x=4, y=4)
    assert racks_of(World(TREE, *nodes, *ring(6)).placed()) == {"x": 4, "y": 2}


def test_racks_of_one_name_in_two_zones_are_two_racks():
    nodes = [gpu_node(f"{zone}{i}", rack="1", zone=zone) for zone in "ab" for i in range(2)]
    world = World(TREE, *nodes, *ring(3, topology=RACK))
    assert world.task("g0").message.endswith(
        "2 of 3 members of its gang fit in the best domain of rack"
    )


def test_a_preference_never_waits_and_needs_no_configuration():
    world = World(None, *racks(x=1, y=2), gpu_node("bare"), *ring(2, "h", topology=NEAR))
    assert racks_of(world.placed()) == {"y": 2}
    world.add(*ring(2, topology=NEAR))
    assert racks_of(world.placed("g")) == {"x": 1, "bare": 1}


def test_neighbours_in_rank_are_neighbours_in_the_tree():
    members = [replace(each, gang_rank=(5 * i % 8,)) for i, each in enumerate(ring(8, gpus=4))]
    world = World(TREE, *racks(x=2, y=2), *members)
    by_rank = [world.pod(each.name).node for each in sorted(members, key=lambda p: p.gang_rank)]
    assert by_rank == ["x0", "x0", "x1", "x1", "y0", "y0", "y1", "y1"]


def test_a_launcher_is_confined_only_if_it_asks_to_be():
    workers = gpu_pods("g", 2, 8, 64, gang=gang(3), topology=RACK)
    launcher = pod("launcher", app="g", gang=gang(3))
    assert len(World(None, *racks(x=2), node("cpu"), *workers, launcher).placed()) == 3
    assert not World(
        None, *racks(x=2), node("cpu"), *workers, replace(launcher, topology=RACK)
    ).placed()


def test_a_rack_that_the_filters_refuse_is_passed_over():
    apart = Constraints(
        anti_affinity=(PodTerm(Selector.of({"g": "y"}), "shelf", frozenset({"default"})),)
    )
    nodes = [gpu_node(f"x{i}", rack="x", shelf="x") for i in range(2)]
    nodes += [gpu_node(f"y{i}", rack="y", shelf=f"y{i}") for i in range(3)]
    world = World(None, *nodes, *ring(2, topology=RACK, constraints=apart, labels={"g": "y"}))
    assert racks_of(world.placed()) == {"y": 2}


@pytest.mark.parametrize(("topology", "waits"), [(RACK, True), (NEAR, False)])
def test_a_replacement_stays_in_its_gangs_rack(topology, waits):
    world = World(None, *racks(x=1, y=2), *ring(2, topology=topology))
    world.remove(world.placed()["g0"], kind=Node)
    world.remove("g0")
    world.restart()
    world.add(gpu_pod("g2", 8, app="g", gang=gang(2), topology=topology))
    assert bool(world.placed("g2")) is not waits
    world.add(gpu_node("y9", rack="y"))
    assert racks_of(world.placed()) == ({"y": 2} if waits else {"x": 1, "y": 1})


def test_a_reservation_is_of_the_one_rack_that_is_closest_to_free():
    queues = config(queue("a", properties={"reservation.delay": "1s"}), queue("b"))
    busy = map(blocker, ["x0", "x1", "y0", "z0"])
    world = World(queues, *racks(x=3, y=3, z=2), *busy, *ring(3, topology=RACK))
    world.wait(2)
    assert world.rows["reservations"]["g0"].nodes == ("y0", "y1", "y2")
    world.remove("b-x0", "b-x1")
    assert racks_of(world.placed("g")) == {"x": 3}


def lending(gpus=64, **fields):
    return tree(
        queue("a", guaranteed={GPU: gpus, "cpu": 500}),
        queue("b"),
        queue("c", properties={"preemption.policy": "disabled"}),
        **fields,
    )


@pytest.mark.parametrize(
    ("running", "victims"),
    [
        ([blocker("x0"), blocker("x1"), blocker("y0")], ["b-y0"]),
        ([blocker("x0"), blocker("x1"), blocker("y0", queue="c")], ["b-x0", "b-x1"]),
        ([blocker("x0", priority=-1), blocker("x1", priority=-1), blocker("y0")], ["b-x0", "b-x1"]),
        ([blocker("x0", queue="c"), blocker("x1"), blocker("y0", queue="c"), blocker("y1")], []),
        ([blocker("x0", queue="c"), borrowed("cpu-only", 64, "y0")], ["cpu-only"]),
    ],
    ids=["fewest", "protected", "lowest-priority", "no-rack-would-do", "blocked-by-cpu"],
)
@pytest.mark.parametrize("mode", [{}, GATE_MODE], ids=["placed", "gate-mode"])
def test_preemption_clears_the_cheapest_rack_or_none(running, victims, mode):
    world = World(lending(), *racks(x=3, y=3), *running, *ring(3, topology=RACK, **mode))
    world.wait(2)
    world.reap()
    assert sorted(world.names(Evict)) == victims
    nodes = {name: world.core.state.pods.tasks[name].node for name in ("g0", "g1", "g2")}
    assert (len(racks_of(nodes)), all(nodes.values())) == (1, bool(victims))


def test_preemption_finds_the_cheapest_of_many_racks():
    nodes = racks(**{f"r{letter}{other}": 2 for letter in "abcdefghij" for other in "abcdefghij"})
    running = [
        blocker(each.name, bound_at=900.0 if each.labels["rack"] == "rhh" else 1.0)
        for each in nodes
    ]
    assert evicted(lending(), *nodes, *running, *ring(2, topology=RACK)) == ["b-rhh0", "b-rhh1"]


def test_a_replacement_preempts_only_within_its_rack():
    survivor = gpu_pod("g0", 8, node="y0", app="g", gang=gang(2), topology=RACK)
    running = blocker("x0"), blocker("y1", bound_at=1.0)
    replacement = gpu_pod("g1", 8, app="g", gang=gang(2), topology=RACK)
    assert evicted(lending(), *racks(x=1, y=2), survivor, *running, replacement) == ["b-y1"]


def test_a_preference_clears_one_rack_but_evicts_no_more_for_it():
    nodes = racks(x=2, y=2)
    ages = {"x0": 990.0, "y0": 980.0, "x1": 970.0, "y1": 1.0}
    full = [blocker(name, bound_at=age) for name, age in ages.items()]
    assert evicted(lending(), *nodes, *full, *ring(2, topology=NEAR)) == ["b-x0", "b-x1"]
    pinned = blocker("x1", queue="c"), blocker("y0"), blocker("y1")
    assert len(evicted(lending(), *nodes, *pinned, *ring(2, topology=NEAR))) == 1


@pytest.mark.parametrize(("topology", "keys"), [(RACK, ["rack", "zone"]), (NEAR, [])])
def test_a_gated_gang_is_narrowed_only_to_a_required_domain(topology, keys):
    world = World(TREE, *racks(x=1, y=2), *ring(2, topology=topology, **GATE_MODE))
    values = {"rack": ("y",), "zone": ("a",)}
    terms = (NodeTerm(tuple(Requirement(key, "In", values[key]) for key in keys)),) if keys else ()
    assert [each.narrowing for each in world.decided(Admit)] == [terms, terms]


def test_the_remedy_for_a_required_rack_stays_in_one_rack():
    world = World(None, *racks(x=2, y=2), blocker("x0"), blocker("y0", 2), *ring(2, topology=RACK))
    remedy = explain(world.core, Why("g0")).remedy
    assert (len(remedy.steps), remedy.checked) == (1, True)


def test_a_gated_replacement_keeps_to_the_rack_of_a_member_that_is_admitted_but_not_bound():
    world = World(TREE, *racks(x=2, y=3), *ring(2, topology=RACK, **GATE_MODE))
    world.add(blocker("x0"), blocker("x1"))
    world.remove("g1")
    world.add(gpu_pod("g2", 8, app="g", gang=gang(2), topology=RACK, **GATE_MODE))
    assert world.names(Admit) == ["g0", "g1"]

    world.remove("b-x0", "b-x1")
    assert world.pod("g2").constraints == world.pod("g0").constraints


def test_members_that_require_one_rack_share_it_whatever_else_they_prefer():
    workers = gpu_pods("g", 2, 8, gang=gang(3), topology=Topology("rack", "host"))
    leader = gpu_pod("leader", 8, app="g", gang=gang(3), topology=RACK)
    world = World(None, *racks(w=1, x=2, y=3), *workers, leader)
    assert racks_of(world.placed()) == {"y": 3}


def test_a_leader_that_requires_the_zone_is_in_its_workers_zone():
    workers = gpu_pods("g", 2, 8, gang=gang(3), topology=RACK)
    leader = gpu_pod("leader", 8, app="g", gang=gang(3), topology=Topology(required="zone"))
    queues = config(queue("a"), topology=("zone", "rack"))
    world = World(queues, *racks("a", x=2, y=3), *racks("b", z=1), *workers, leader)
    assert "z" not in racks_of(world.placed())


def test_a_preferred_rack_is_taken_when_no_flavors_are_declared():
    product = "nvidia.com/gpu.product"
    nodes = [gpu_node(f"{rack}0", rack=rack, **{product: "A100"}) for rack in "pqr"]
    nodes += [gpu_node(f"y{i}", rack="y", **{product: "H100"}) for i in range(3)]
    assert racks_of(World(None, *nodes, *ring(3, topology=NEAR)).placed()) == {"y": 3}


def test_the_tightest_rack_is_taken_when_no_flavors_are_declared():
    product = "nvidia.com/gpu.product"
    nodes = [gpu_node(f"x{i}", rack="x", **{product: "A100"}) for i in range(3)]
    nodes += [gpu_node(f"y{i}", rack="y", **{product: "H100"}) for i in range(2)]
    assert racks_of(World(None, *nodes, *ring(2, topology=RACK)).placed()) == {"y": 2}


def test_a_gang_with_more_pods_than_its_size_takes_a_rack_that_holds_them_all():
    world = World(None, *racks(x=2, y=4), *gpu_pods("g", 4, 8, gang=gang(2), topology=RACK))
    assert racks_of(world.placed()) == {"y": 4}


def test_a_default_topology_avoids_prefer_no_schedule_taints():
    tainted = [replace(n, taints=(Taint("draining", "", "PreferNoSchedule"),)) for n in racks(x=2)]
    world = World(config(queue("a"), topology=("rack",)), *tainted, *racks(y=3), *ring(2))
    assert racks_of(world.placed()) == {"y": 2}


@pytest.mark.parametrize("resource", [GPU, H100], ids=["plain", "flavor"])
def test_a_gang_over_its_limit_is_not_packed_into_every_rack(resource, monkeypatch):
    nodes = [gpu_node(f"n{i}", rack=f"r{i // 16}", model="h100") for i in range(16 * 70)]
    world = World(tree(queue("a", max={resource: 120}), queue("b"), flavors=MODELS), *nodes)
    world.add(pod("other", queue="b"), *ring(16, topology=RACK))
    calls, real = [], FitChecker.available_nodes
    monkeypatch.setattr(FitChecker, "available_nodes", lambda *a: calls.append(1) or real(*a))
    world.follow(Gone(Pod, "other"))
    assert len(calls) <= 3 * 16


def test_a_required_gang_is_explained_in_a_cluster_with_no_nodes():
    answer = explain(World(None, *ring(2, topology=RACK)).core, Why("g0"))
    assert [each.kind for each in answer.blockers] == ["nodes"]


def test_ranks_are_kept_close_when_the_first_asks_for_more_cpu():
    members = [
        gpu_pod(f"g{i}", 8, 1 if i else 2, app="g", gang=gang(4), gang_rank=(i,)) for i in range(4)
    ]
    world = World(config(queue("a"), topology=("rack",)), *racks(x=1, y=3), *members)
    assert "".join(world.placed()[f"g{i}"][0] for i in range(4)) in ("xyyy", "yyyx")


def test_a_gated_member_of_a_dissolved_gang_is_admitted_only_into_a_domain():
    soft = task_groups(timeout=2, w=(3, 40))
    members = pods("g", 3, 40, gang=soft, task_group="w", topology=RACK, **GATE_MODE)
    world = World(TREE, *racks(x=1, y=1), *members)
    world.add(*(pod(f"b-{where}", 40, node=where, queue="b") for where in ("x0", "y0")))
    world.wait(4)
    assert [event.reason for event in world.events("g0")].count("GangTimedOut") == 1
    assert world.names(Admit) == []
