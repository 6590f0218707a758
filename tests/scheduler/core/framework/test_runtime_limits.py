"""`runtime.default` and `runtime.max`."""

import pytest

from tests.support.core.world import GATE_MODE, World, config, node, pod, queue


def limited(**properties):
    return config(queue("a"), properties={f"runtime.{key}": v for key, v in properties.items()})


@pytest.mark.parametrize("mode", [{}, GATE_MODE], ids=["ours", "gated"])
@pytest.mark.parametrize(
    ("properties", "fields", "written"),
    [
        ({}, {}, 0),
        ({"default": "1h"}, {}, 3600),
        ({"default": "1.1h"}, {}, 3960),
        ({"max": "1d"}, {}, 86400),
        ({"default": "3h", "max": "2h"}, {}, 7200),
        ({"default": "1h"}, {"runtime_limit": 9000}, 9000),
        ({"default": "1h"}, {"daemon": True}, 0),
    ],
)
def test_the_limit_that_a_pod_starts_with(mode, properties, fields, written):
    world = World(limited(**properties), node("n1"), pod("p", **fields, **mode))
    assert world.pod("p").admission
    assert world.pod("p").runtime_limit == written


def test_a_pod_over_the_max_waits_until_either_limit_changes():
    world = World(limited(max="1h"), node("n1"))
    world.add(*(pod(f"p{n}", runtime_limit=n) for n in (3600, 3601, 7200)))
    assert world.states() == ["bound", "skipped", "skipped"]
    assert world.task("p7200").message == (
        "queue root.a lets a pod run for at most 1 h (runtime.max),"
        " and its activeDeadlineSeconds is 7200 (2 h)"
    )
    world.update("p3601", runtime_limit=60)
    assert world.states() == ["bound", "bound", "skipped"]
    world.configure(limited(max="2h"))
    assert world.states() == ["bound"] * 3


def test_a_new_default_reaches_waiting_pods_and_leaves_running_ones():
    world = World(limited(), node("n1", 1), pod("running"), pod("waiting"))
    world.configure(limited(default="1h"))
    world.add(node("n2"))
    assert [world.task(name).runtime_limit for name in ("running", "waiting")] == [0, 3600]
