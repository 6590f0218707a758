"""A reservation of nodes holds no quota that the pods in its way will free."""

import pytest

from scheduler.core.api.events import Gone
from scheduler.core.api.objects.pod import Pod
from tests.support.core.preemption import borrowed
from tests.support.core.world import (
    World,
    config,
    node,
    on,
    pod,
    pods,
    queue,
)

SOON = {"reservation.delay": "1s"}


def stuck_on_one_pool(holders):
    """Queue `a` may use 12 cores, and waits for the 4 of the one new node."""
    nodes = node("new", 4), node("old", 16)
    world = World(config(queue("a", max=12), queue("b"), properties=SOON), *nodes, *holders)
    world.add(pod("stuck", 4, constraints=on(host="new")))
    world.wait(2)
    world.add(*pods("later", 12, constraints=on(host="old"), app="early", created=1.0))
    return world


@pytest.mark.parametrize("sizes", [[4], [1, 1, 1, 1]])
def test_the_queue_uses_its_whole_max_and_the_holder_still_starts_first(sizes):
    holders = [borrowed(f"h{i}", cpu, "new", queue="a") for i, cpu in enumerate(sizes)]
    world = stuck_on_one_pool(holders)
    assert len(world.placed("later")) == 8
    for holder in holders:
        world.follow(Gone(Pod, holder.uid))
    assert (len(world.placed("later")), world.placed("stuck")) == (8, {"stuck": "new"})


def test_quota_is_held_for_what_another_queues_pods_will_free():
    world = stuck_on_one_pool([borrowed("own", 1, "new", queue="a"), borrowed("other", 3, "new")])
    assert len(world.placed("later")) == 8
    assert world.cores("root.a") == 9
