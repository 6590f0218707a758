"""Limits, guarantees and reservations by the flavor of a node."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.config import Flavor, LimitSpec
from scheduler.core.api.decisions import (
    Admit,
)
from scheduler.core.api.events import Gone, Seen
from scheduler.core.api.explanation import Why
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.core.explain import explain
from tests.support.core.gpus import (
    GPU,
    H100,
    L4,
    MODELS,
    SPOT,
    gpu_node,
    gpu_pod,
    gpu_pods,
    ring,
)
from tests.support.core.preemption import evicted, tree
from tests.support.core.world import (
    GATE_MODE,
    World,
    config,
    gang,
    node,
    on,
    pod,
    queue,
    task_groups,
)

BOTH = gpu_node("h", 4, model="h100"), gpu_node("l", 4, model="l4")
PICKY = {"constraints": on(model="h100")}


def models(*queues):
    return tree(*queues, flavors=MODELS)


def used(world, path="root.a"):
    allocated = world.rows["queues"][path].allocated
    return [allocated.get(name, 0) for name in (GPU, H100, L4)]


def test_a_pod_that_names_no_model_escapes_no_limit():
    world = World(models(queue("a", max={H100: 2})), *BOTH, *gpu_pods("p", 7))
    world.add(gpu_pod("picky", **PICKY), pod("cpu", constraints=on(model="h100")))
    for _ in range(2):
        assert used(world) == [6, 2, 4]
        assert world.states("p6") + world.states("picky") == ["unschedulable", "skipped"]
        assert (world.task("picky").cause.resource, world.task("cpu").node) == (H100, "h")
        world.restart()
    world.follow(Gone(Pod, "p0"))
    assert used(world) == [6, 2, 4]


@pytest.mark.parametrize("owner", [{"users": ("ana",)}, {"groups": ("*",)}])
def test_user_limits_and_grants_take_flavors(owner):
    leaf = queue("a", max={H100: 1}, limits=(LimitSpec(max={L4: 1, H100: 2}, **owner),))
    world = World(models(leaf), *BOTH, *gpu_pods("p", 5))
    assert (used(world), world.task("p4").state) == ([2, 1, 1], "skipped")
    world.grant("a", {H100: 3})
    assert used(world) == [3, 2, 1]


def test_use_by_model_shows_with_no_configuration_and_for_accelerators_only():
    world = World(None, gpu_node("n", **{"nvidia.com/gpu.product": "Tesla-T4"}), gpu_pod("p"))
    assert world.task("p").requests == {"cpu": 1000, "pods": 1, GPU: 1, f"{GPU}@tesla-t4": 1}


def test_a_running_pod_follows_its_nodes_flavor():
    world = World(None, gpu_node("n", model="h100"), gpu_pod("p"))
    world.configure(models(queue("a")))
    assert used(world) == [1, 1, 0]
    world.add(gpu_node("n", model="l4"))
    world.remove("n", kind=Node)
    assert used(world) == [1, 0, 1]


def test_a_pod_prefers_its_guarantee_and_then_the_listed_order():
    world = World(models(queue("a", guaranteed={L4: 1})), *BOTH, *gpu_pods("p", 2))
    assert world.placed() == {"p0": "l", "p1": "h"}


def test_a_gang_takes_one_model_if_it_can():
    world = World(models(queue("a", max={H100: 2})), *BOTH, *gpu_pods("g", 3, gang=gang(3)))
    assert used(world) == [3, 0, 3]
    world.add(*gpu_pods("mixed", 3, gang=gang(3)))
    assert used(world) == [6, 2, 4]


def test_a_gang_that_its_only_flavor_cannot_hold_is_told_its_whole_need():
    world = World(
        models(queue("a", max={H100: 2})), *BOTH, *gpu_pods("g", 3, gang=gang(3), **PICKY)
    )
    assert world.task("g0").message.endswith("with 0 in use; its gang needs 3")


def test_only_the_pods_that_a_flavors_limit_would_admit_are_unschedulable():
    world = World(models(queue("a", max={H100: 2})), *gpu_pods("p", 3, **PICKY))
    assert world.states() == ["unschedulable", "unschedulable", "skipped"]


def test_a_guarantee_takes_back_its_own_model_and_no_more():
    world = World(models(queue("a", guaranteed={H100: 2}), queue("b")), *BOTH)
    world.add(*gpu_pods("b", 8, queue="b"))
    world.add(*gpu_pods("a", 3))
    world.wait(2)
    world.reap()
    world.wait(2)
    assert (used(world), used(world, "root.b")) == ([2, 2, 0], [6, 2, 4])
    assert "guarantee of 2" in explain(world.core, Why("a2")).preemption.message


def test_a_victims_guarantee_protects_only_its_own_model():
    queues = models(queue("a", guaranteed={GPU: 8}), queue("b", guaranteed={H100: 4}))
    world = World(queues, *BOTH, *gpu_pods("b", 8, queue="b"))
    world.add(*gpu_pods("a", 5))
    world.wait(2)
    world.reap()
    assert used(world) == [4, 0, 4]


def test_nobody_is_evicted_from_a_flavor_that_is_closed_to_the_preemptor():
    queues = models(queue("a", guaranteed={GPU: 4}, max={H100: 0}), queue("b"))
    running = (
        gpu_pod("new", 4, node="h", queue="b"),
        gpu_pod("old", 4, node="l", queue="b", bound_at=1.0),
    )
    assert evicted(queues, *BOTH, *running, gpu_pod("p")) == ["old"]


def test_a_large_pod_reserves_its_flavors_quota():
    leaf = queue("a", max={H100: 2}, properties={"reservation.delay": "1s"})
    world = World(models(leaf), *BOTH, *gpu_pods("s", 4, **PICKY))
    world.add(gpu_pod("large", 2, **PICKY))
    world.remove("s2", "s3")
    world.wait(2)
    world.add(gpu_pod("s4", app="s", **PICKY))
    world.remove("s0")
    world.remove("s1")
    assert list(world.placed()) == ["large"]


@pytest.mark.parametrize("fields", [PICKY, {}])
def test_the_remedy_raises_the_flavors_limit(fields):
    world = World(models(queue("a", max={H100: 1})), *BOTH, gpu_pod("l", 4, node="l"))
    world.add(gpu_pod("p", 2, **fields))
    remedy = explain(world.core, Why("p")).remedy
    assert ([step.resources for step in remedy.steps], remedy.checked) == ([{H100: 2}], True)


def narrowing(world):
    return {each.pod.name: each.narrowing for each in world.decided(Admit)}


NOT_H100 = (NodeTerm((Requirement("model", "NotIn", ("h100",)),)),)


def test_gated_pods_are_kept_off_a_flavor_only_once_its_limit_could_be_passed():
    world = World(models(queue("a", max={H100: 1})), *BOTH, *gpu_pods("p", 2, **GATE_MODE))
    world.restart()
    world.add(gpu_pod("picky", **PICKY, **GATE_MODE))
    assert (narrowing(world), used(world)) == ({"p0": (), "p1": NOT_H100}, [2, 0, 0])
    world.follow(Seen(replace(world.pod("p0"), node="l")))
    assert (narrowing(world)["picky"], used(world)) == ((), [3, 0, 1])


def test_a_node_of_an_earlier_flavor_is_not_excluded_with_a_later_one():
    flavors = MODELS[0], Flavor("spot", {"price": "spot"})
    world = World(
        tree(queue("a", max={"cpu@spot": 0}), flavors=flavors), *BOTH, pod("p", **GATE_MODE)
    )
    assert narrowing(world)["p"] == (
        NodeTerm((Requirement("price", "NotIn", ("spot",)),)),
        NodeTerm((Requirement("model", "In", ("h100",)),)),
    )


def test_a_gated_pod_takes_back_only_as_much_of_a_flavor_as_is_guaranteed():
    world = World(models(queue("a", guaranteed={H100: 1}), queue("b")), *BOTH)
    world.add(*gpu_pods("b", 8, queue="b"))
    world.add(*gpu_pods("a", 2, **GATE_MODE))
    for _ in range(3):
        world.wait(2)
        world.reap()
    assert used(world, "root.b") == [7, 3, 4]


@pytest.mark.parametrize(
    ("held_by", "reason"),
    [
        ({"limits": (LimitSpec(users=("*",), max={H100: 0}),)}, "eviction never lifts"),
        ({"max": {H100: 0}}, f"it is short of {H100}"),
    ],
    ids=["user", "queue"],
)
def test_a_flavors_limit_is_named_as_the_reason_that_nothing_is_evicted(held_by, reason):
    queues = models(queue("a", guaranteed={GPU: 4}, **held_by), queue("b"))
    world = World(queues, *BOTH, gpu_pod("p", **PICKY))
    assert reason in explain(world.core, Why("p")).preemption.message


def test_a_guarantee_of_a_flavor_that_cannot_run_the_pod_is_named():
    queues = models(queue("a", guaranteed={L4: 4}), queue("b"))
    world = World(queues, *BOTH, *gpu_pods("b", 4, queue="b", **PICKY))
    world.add(gpu_pod("p", **PICKY))
    assert explain(world.core, Why("p")).preemption.message.endswith(
        f"root.a is guaranteed {L4}, and no node that could run it has such a flavor."
    )


def test_the_totals_add_up_as_soon_as_an_admitted_pods_forecast_node_has_gone():
    world = World(models(queue("a")), *BOTH, gpu_pod("p", **PICKY, **GATE_MODE))
    world.core.handle([Gone(Node, "h")], world.now)
    assert world.core.recount() == []


def preempt(world):
    for _ in range(3):
        world.wait(2)
        world.reap()


@pytest.mark.parametrize("most", [{}, {"cpu@spot": 0}], ids=["plain", "no-spot"])
def test_a_gang_with_a_launcher_takes_back_its_model(most):
    queues = tree(queue("a", guaranteed={H100: 4}, max=most), queue("b"), flavors=(*MODELS, SPOT))
    world = World(queues, BOTH[0], node("cpu", labels={"pool": "cpu"}))
    world.add(*gpu_pods("b", 4, queue="b"))
    launcher = pod("g-launcher", app="g", gang=gang(3), constraints=on(pool="cpu"))
    world.add(launcher, *gpu_pods("g", 2, gang=gang(3)))
    preempt(world)
    assert len(world.placed("g")) == 3


@pytest.mark.parametrize(
    ("guaranteed", "borrowed"), [({H100: 4, L4: 4}, 8), ({H100: 4}, 4)], ids=["both", "rest-free"]
)
def test_a_gang_that_spans_models_takes_back_its_guarantees(guaranteed, borrowed):
    world = World(tree(queue("a", guaranteed=guaranteed), queue("b"), flavors=MODELS), *BOTH)
    world.add(*gpu_pods("b", borrowed, queue="b"))
    world.add(*ring(2, gpus=4))
    preempt(world)
    assert len(world.placed("g")) == 2


def test_a_gang_preempts_past_free_nodes_of_a_closed_flavor():
    queues = tree(
        queue("a", guaranteed={GPU: 8}, max={"cpu@spot": 0}), queue("b"), flavors=(*MODELS, SPOT)
    )
    world = World(queues, BOTH[0], node("cpu", labels={"pool": "cpu"}))
    world.add(*gpu_pods("b", 4, queue="b"), gpu_node("s", price="spot"))
    launcher = pod("g-launcher", app="g", gang=gang(3), constraints=on(pool="cpu"))
    world.add(launcher, *gpu_pods("g", 2, gang=gang(3)))
    preempt(world)
    assert len(world.placed("g")) == 3


@pytest.mark.parametrize("mode", [{}, GATE_MODE], ids=["placed", "gate-mode"])
def test_an_open_flavor_that_is_scaled_to_zero_is_asked_of_the_autoscaler(mode):
    queues = tree(queue("a", max={H100: 0}), flavors=MODELS)
    world = World(queues, BOTH[0], gpu_pod("p", **mode))
    assert world.task("p").state != "skipped"


def test_a_gated_pod_is_kept_off_a_closed_flavor_that_its_pool_gains_later():
    queues = tree(queue("a", max={"cpu@spot": 0}), flavors=(SPOT,))
    nodes = node("web", 1, labels={"pool": "web"}), node("s", labels={"price": "spot"})
    world = World(queues, *nodes, pod("p", 2, constraints=on(pool="web"), **GATE_MODE))
    (admit,) = world.decided(Admit)
    assert admit.narrowing


@pytest.mark.parametrize(
    "most", [{GPU: 6}, {H100: 2, L4: 4}, {H100: 2, L4: 2}], ids=["plain", "one", "spans"]
)
def test_a_gang_under_limits_on_both_models_is_not_starved(most):
    leaf = queue("a", max=most, properties={"reservation.delay": "1s"})
    nodes = gpu_node("h", 8, model="h100"), gpu_node("l", 8, model="l4")
    world = World(config(leaf, flavors=MODELS), *nodes, *gpu_pods("s", sum(most.values())))
    world.add(*ring(4, gpus=1))
    for turn in range(20):
        world.wait(2)
        if world.placed("g"):
            break
        world.add(gpu_pod(f"s-{turn}", app=f"later{turn}"))
        world.remove(next(iter(world.placed("s"))))
    assert len(world.placed("g")) == 4


def test_a_gang_is_not_told_that_its_own_members_are_in_use():
    world = World(tree(queue("a", max={H100: 2, L4: 2}), flavors=MODELS), *BOTH, *ring(5, gpus=1))
    assert world.task("g0").message.endswith("limit of 2, with 0 in use; its gang needs 3")


def test_a_member_replaces_its_placeholder_after_a_flavors_limit_is_cut():
    def limited(cores):
        return tree(queue("a", max={"cpu@spot": cores * 1000}), flavors=(SPOT,))

    member = {"app": "g", "gang": task_groups(w=(2, 1)), "task_group": "w"}
    world = World(limited(2), node("s", labels={"price": "spot"}), pod("g0", **member))
    world.wait(4)
    assert len(world.placed()) == 2
    world.configure(tree(queue("a", max={"cpu@spot": 0}), flavors=(SPOT,)))
    world.add(pod("g1", **member))
    assert set(world.placed()) == {"g0", "g1"}
