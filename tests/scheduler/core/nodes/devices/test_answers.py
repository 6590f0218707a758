"""Explanations, previews and shadow mode on a cluster with devices."""

import random

import pytest
from msgspec.structs import replace

from scheduler.core.api.decisions import Bind, ReserveClaims
from scheduler.core.api.events import Configured, Refused, Seen, Write
from scheduler.core.api.explanation import Why
from scheduler.core.api.options import Options
from scheduler.core.dry_run.run import dry_run
from scheduler.core.explain import explain
from scheduler.core.playback.snapshot import Snapshot
from scheduler.core.shadow import Shadow
from tests.support.core.devices import (
    ATTRIBUTES,
    COUNTED,
    GPU,
    GPU_CLASS,
    DeviceWorld,
    allocated,
    claim,
    claiming,
    device,
    exactly,
    first_available,
    machine,
    requesting,
    using,
)
from tests.support.core.preemption import tree
from tests.support.core.world import GATE_MODE, START, config, gang, queue


def queues(**a):
    return tree(queue("a", **a), queue("b"), **COUNTED)


def why(world, name):
    explanation = explain(world.core, Why(name))
    assert world.core.recount() == []
    return explanation


def test_an_explanation_names_who_holds_the_devices_and_how_many_to_free():
    world = DeviceWorld(queues(), GPU_CLASS, *machine("n1", 4), *claiming("b", 3, queue="b"))
    world.add(*claiming("p", 1, exactly(count=3)))
    explanation = why(world, "p0")
    usage = explanation.blockers[0].accelerator_usage
    assert (usage.resource, usage.limit, usage.used, usage.wanted) == (GPU, 4, 3, 3)
    assert [(each.application, each.amount) for each in usage.holders] == [("b", 3)]
    (step,) = explanation.remedy.steps
    assert step.message == f"Make room on node n1 for another 2 {GPU}"
    assert (explanation.remedy.checked, explanation.remedy.smallest) == (True, True)


@pytest.mark.parametrize(
    ("objects", "blocker", "step"),
    [
        ([using("p0")], "which does not exist", "Its device claims are not ready"),
        (claiming("p", 1, exactly("false")), "cannot allocate", "No node has the devices"),
        (claiming("p", 1, exactly(count=None)), "limit of 3", f"Raise the {GPU} limit"),
    ],
)
def test_an_explanation_says_what_would_start_the_pod(objects, blocker, step):
    world = DeviceWorld(queues(max={GPU: 3}), GPU_CLASS, *machine("n1", 4), *objects)
    explanation = why(world, "p0")
    assert [blocker in each.message for each in explanation.blockers] == [True]
    assert [each.message.startswith(step) for each in explanation.remedy.steps] == [True]


def test_a_preview_counts_devices_that_are_chosen_but_not_yet_written():
    world = DeviceWorld(queues(max={GPU: 1}), GPU_CLASS, *machine("n1", 3))
    world.withheld = ReserveClaims
    world.add(*claiming("p", 5))
    preview = dry_run(Snapshot(world.core), queues(max={GPU: 9}), None)
    assert [each.name for each in preview.starts] == ["p1", "p2"]


def test_a_preview_follows_a_preemption_through_the_clearing_of_claims():
    world = DeviceWorld(queues(), GPU_CLASS, *machine("n1", 2), *claiming("b", 2, queue="b"))
    world.add(*claiming("a", 1))
    preview = dry_run(Snapshot(world.core), queues(guaranteed={GPU: 1}), None)
    assert (preview.would_start, preview.would_evict) == (1, 1)


def test_a_preview_warns_of_a_class_that_does_not_exist():
    preview = dry_run(Snapshot(DeviceWorld().core), queues(), None)
    assert preview.warnings == ("There is no DeviceClass named gpu.",)


def test_a_shadow_meters_devices_and_objects_to_a_binding_beyond_a_limit():
    shadow = Shadow(Options(shadow=True))
    objects = [GPU_CLASS, *machine("n1", 1), *machine("n2", 1), *claiming("p", 2)]
    shadow.restore(Configured(config(queue("a", max={GPU: 1}), **COUNTED)), objects, START)
    for name, host in (("p0", "n1"), ("p1", "n2")):
        assert shadow.cycle(START) == []
        bound = using(name, app="p", node=host)
        shadow.handle([Seen(allocated(name, host, name)), Seen(bound)], START)
    shadow.cycle(START + 2)
    report = shadow.report()
    assert [(each.name, each.cause.resource) for each in report.disagreements] == [("p1", GPU)]
    assert report.queues["root.a"].allocated[GPU] == 2


def random_work(chance, name):
    wishes = [
        exactly(count=chance.randint(1, 2)),
        exactly(f"{ATTRIBUTES}.model == 't4'"),
        exactly(count=None),
        first_available(exactly(name="two", count=2), exactly(name="one")),
    ]
    fields = {"queue": chance.choice("ab"), **chance.choice([{}, {}, {}, GATE_MODE])}
    return chance.choice(
        [
            claiming(name, 1, chance.choice(wishes), **fields),
            claiming(name, 2, chance.choice(wishes), gang=gang(2), **fields),
            [using(name, f"shared{chance.randrange(2)}", queue=fields["queue"])],
            [requesting(name, chance.randint(1, 2), **fields)],
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_in_any_history_no_device_is_given_twice_and_each_is_charged_once(seed):
    chance, models = random.Random(seed), [device(model=each) for each in ("t4", "a100", "t4")]
    world = DeviceWorld(queues(guaranteed={GPU: 3}, max={GPU: 5}), claim("shared0"))
    world.add(replace(GPU_CLASS, extended_resource=GPU), claim("shared1", exactly(count=2)))
    world.add(*(each for n in range(3) for each in machine(f"n{n}", models[: n + 1])))
    for step in range(40):
        world.withheld = chance.choice([(), (), (), Bind])
        world.add(*random_work(chance, f"w{step}-"))
        refused, world.held_back, world.withheld = world.held_back, [], ()
        world.tell(*(Refused(Write.START, each.pod.uid, "denied") for each in refused))
        name = chance.choice([each.name for each in world.pods()])
        why(world, name)
        chance.choice([world.reap, world.clear_claims, world.restart, world.clear_claims])()
        world.remove(*[name][: chance.randrange(2)])
        world.wait(1)
        held = [each for one in world.claims() for each in world.held(one.name)]
        assert len(held) == len(set(held))
        bound = [each for each in world.pods() if each.node]
        in_use = [c for c in world.claims() if any(c.is_reserved_for(p.uid) for p in bound)]
        charged = sum(world.task(each.name).requests.get(GPU, 0) for each in bound)
        assert charged == sum(len(world.held(each.name)) for each in in_use)
        for each in bound:
            (its,) = (c for c in in_use if c.is_reserved_for(each.uid))
            assert {name.split("/")[0] for name in world.held(its.name)} == {each.node}
