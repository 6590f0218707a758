"""A checked remedy passes the validator step by step, and then starts the pod."""

import random

import pytest
from msgspec.structs import replace

from scheduler.config import dump, read
from scheduler.core.api.explanation import Action, Why
from scheduler.core.explain import explain
from tests.support.core import world as w

ROOMY = w.node("n1", 640, memory="640Gi", pods=1000)
SEEDS = [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 80))]


def a_world(seed):
    """Three levels of queues, each with limits that are valid under those above it."""
    draw = random.Random(seed)

    def below(bound, choices):
        return draw.choice([each for each in choices if each <= bound])

    def queue(name, depth, cores, apps, user_cores, group_cores):
        capped = draw.random() < 0.8
        cores = below(cores, [4, 6, 8, 10]) if capped else cores
        apps = below(apps or 9, [3, 4, 6]) if apps or draw.random() < 0.15 else 0
        limits = []
        if draw.random() < 0.25:
            group_cores = below(min(cores, group_cores), [3, 4, 6])
            limits.append(w.limit(group_cores, groups=("dev",)))
        if draw.random() < 0.4:
            user_cores = below(min(cores, user_cores), [2, 3, 4, 6])
            limits.append(w.limit(user_cores, users=draw.choice([("*",), ("ana", "bo")])))
        names = "xy" if depth < 2 else ""
        children = (queue(each, depth + 1, cores, apps, user_cores, group_cores) for each in names)
        most = cores if capped else None
        return w.queue(name, *children, max=most, apps=apps, limits=tuple(limits))

    world = w.World(validated(w.config(queue("org", 0, 10, 0, 10, 10))), ROOMY)
    if draw.random() < 0.3:
        world.grant(draw.choice(["org", "org.x", "org.x.x"]), 2)
    for number in range(draw.randint(6, 12)):
        count = draw.choice([1, 1, 2, 3])
        world.add(
            *w.pods(
                f"j{number}-",
                count,
                draw.choice([1, 1, 2, 3, 8]),
                queue=draw.choice(["org.x.x", "org.x.x", "org.x.y", "org.y.x"]),
                user=draw.choice(["ana", "bo"]),
                groups=draw.choice([(), ("dev",)]),
                gang=w.gang(count) if draw.random() < 0.15 else None,
            )
        )
        world.now += draw.choice([1, 1, 1, 40])
        world.settle()
    if draw.random() < 0.1:
        world.pause("org.x")
    return world


def validated(config):
    return read(dump(config).encode()).config


def raised(spec, step, path="root"):
    """The edit that a step asks for. A user or group gets an entry of its own."""
    if path != step.queue:
        below = (raised(child, step, f"{path}.{child.name}") for child in spec.children)
        return replace(spec, children=tuple(below))
    if step.kind is Action.QUEUE:
        return replace(spec, quota=_with(step, spec.quota))
    field = f"{step.kind}s"
    naming = [each for each in spec.limits if step.subject in getattr(each, field)]
    old = (naming or [each for each in spec.limits if "*" in getattr(each, field)])[0]
    own = replace(_with(step, old), **{"users": (), "groups": (), field: (step.subject,)})
    others = [
        replace(each, **{field: tuple(n for n in getattr(each, field) if n != step.subject)})
        for each in spec.limits
    ]
    others = [each for each in others if each.users or each.groups]
    return replace(spec, limits=(*others, own) if step.subject == "*" else (own, *others))


def _with(step, old):
    count = step.count or old.max_applications
    return replace(old, max=old.max | step.resources, max_applications=count)


def follow(world, remedy):
    """Each step is saved by itself, and the scheduler runs before the next."""
    for step in remedy.steps:
        if step.kind is Action.RESUME:
            world.resume(step.queue.removeprefix("root."))
        else:
            world.configure(validated(replace(world.config, root=raised(world.config.root, step))))


def remedy_for(world, name):
    answer = explain(world.core, Why(name))
    return answer and answer.remedy


def checked_remedies(world):
    found = {pod.name: remedy_for(world, pod.name) for pod in world.pods()}
    return {name: remedy for name, remedy in found.items() if remedy and remedy.checked}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_the_steps_of_a_checked_remedy_can_be_saved_in_order_and_then_start_the_pod(seed):
    checked = checked_remedies(a_world(seed))
    for name in random.Random(seed).sample(sorted(checked), min(3, len(checked))):
        world = a_world(seed)
        follow(world, checked[name])
        assert name in world.placed(), checked[name]


@pytest.mark.slow
def test_those_worlds_give_checked_remedies_of_several_steps():
    remedies = [each for seed in range(6) for each in checked_remedies(a_world(seed)).values()]
    assert sum(len(each.steps) > 1 for each in remedies) >= 20


def department():
    """The parent is full, and the child's free quota is reserved for `large`."""
    dept = w.queue("dept", w.queue("x", max=8), w.queue("y"), max=10)
    world = w.World(w.config(dept), ROOMY)
    world.add(*w.pods("x", 5, queue="dept.x"), *w.pods("y", 5, queue="dept.y"))
    world.add(w.pod("small0", queue="dept.x"), w.pod("small1", queue="dept.x"))
    world.add(w.pod("large", 8, queue="dept.x"))
    world.wait(31)
    return world


def test_a_parent_is_raised_before_a_child_that_would_pass_it():
    world = department()
    remedy = remedy_for(world, "small1")
    assert [(step.queue, step.resources) for step in remedy.steps] == [
        ("root.dept", {"cpu": 15_000}),
        ("root.dept.x", {"cpu": 15_000}),
    ]
    follow(world, remedy)
    assert remedy.checked
    assert "small1" in world.placed()


def test_the_reservation_that_takes_most_of_the_quota_is_the_one_named():
    world = w.World(w.config(w.queue("a", max=8)), w.node("n1", 64, gpu=2), w.pod("r", 5, gpu=1))
    for waiting in (w.pod("wants-gpus", 0, gpu=2), w.pod("wants-cores", 8)):
        world.add(waiting)
        world.wait(31)
    world.add(w.pod("p", 1))
    assert world.task("p").message == "the quota left in root.a is reserved for default/wants-cores"


def test_a_reservation_of_other_resources_on_the_node_is_not_the_one_named():
    world = w.World(None, w.node("n1", 4, gpu=2), w.pod("running", 2, gpu=1), reserved_share=1)
    for waiting in (w.pod("wants-gpus", 0, gpu=2), w.pod("wants-cores", 4)):
        world.add(waiting)
        world.wait(31)
    world.add(w.pod("p", 1))
    assert world.task("p").message.endswith("is reserved for default/wants-cores")


def test_the_raise_allows_for_a_sibling_that_takes_the_parents_room_between_two_steps():
    dept = w.queue("dept", w.queue("x", max=4), w.queue("y"), max=4)
    world = w.World(w.config(dept), ROOMY, *w.pods("y", 6, queue="dept.y"))
    world.add(w.pod("p", 5, queue="dept.x"))
    remedy = remedy_for(world, "p")
    assert [step.resources for step in remedy.steps] == [{"cpu": 11_000}, {"cpu": 5000}]
    follow(world, remedy)
    assert "p" in world.placed()


def test_a_removed_queue_cannot_be_raised_so_its_remedy_is_not_checked():
    world = w.World(w.config(w.queue("a", max=1)), ROOMY, *w.pods("p", 2))
    world.configure(w.config(w.queue("b")))
    assert not remedy_for(world, "p1").checked


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"gpu": 16}, "it asks for 16 gpu, and the largest node that it could use has 8 gpu"),
        ({"cpu": 64, "gpu": 8}, "it asks for 64 cores, 8 gpu, and no one node has all of that"),
    ],
    ids=["one-resource", "combination"],
)
def test_a_pod_that_is_larger_than_every_node_is_told_so(request_, expected):
    world = w.World(None, w.node("gpu", 32, gpu=8), w.node("cpu", 96), w.pod("p", **request_))
    remedy = remedy_for(world, "p")
    assert [step.message for step in remedy.steps] == [
        f"No node is large enough: {expected}. Add a larger node, or lower the request"
    ]
    assert not remedy.checked


def test_a_gang_that_needs_another_node_is_not_told_to_free_room_that_nobody_holds():
    world = w.World(None, w.node("n1", 4), *w.pods("g", 2, 4, gang=w.gang(2)))
    assert [step.message for step in remedy_for(world, "g0").steps] == [
        "Add capacity: node n1 would need another 4 cores, which is more than its pods could free"
    ]
