"""Who may join an application."""

import pytest
from msgspec.structs import replace

from scheduler.core.api.config import Acl
from scheduler.core.api.objects.workloads import (
    Controller,
)
from tests.support.core.world import (
    World,
    config,
    node,
    pod,
    queue,
)


@pytest.mark.parametrize(
    ("second", "charged_to"),
    [
        ({"user": "raj", "queue": "b"}, ("root.b", "raj")),
        ({"user": "ana", "queue": "b"}, ("root.a", "ana")),
        ({"user": "raj", "queue": "a"}, ("root.a", "ana")),
        ({"user": "raj", "queue": ""}, ("root.a", "ana")),
    ],
)
def test_only_another_user_who_names_another_queue_is_placed_apart(second, charged_to):
    world = World(None, node("n1"), pod("first", app="id"), pod("second", app="id", **second))
    for _ in range(2):
        assert (world.task("second").queue, world.task("second").user) == charged_to
        world.restart()


def test_a_pod_that_is_placed_apart_must_pass_the_acl_of_the_queue_that_it_names():
    queues = config(queue("a", submit_acl=Acl(users=("ana",))), queue("b"))
    queues = replace(queues, root=replace(queues.root, submit_acl=Acl()))
    world = World(queues, node("n1"), pod("first", app="id"))
    world.add(pod("second", app="id", user="raj", queue="b"))
    assert (world.task("second").state, world.task("second").queue) == ("skipped", "")


def test_an_executor_follows_its_own_driver():
    world = World(None, node("n1"), pod("first", app="id"))
    world.add(pod("driver", app="id", user="raj", queue="b"))
    owner = Controller("v1", "Pod", "driver", "driver")
    world.add(pod("executor", app="id", user="spark", queue="", controller=owner))
    assert (world.cores("root.a"), world.cores("root.b")) == (1, 2)
