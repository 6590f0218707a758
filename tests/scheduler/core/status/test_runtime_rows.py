"""What a task's row says of its run-time limit."""

from tests.support.core.world import START, World, config, node, pod, queue


def shown(world, name):
    row = world.task(name)
    return row.runtime_limit, row.grace_period, row.runtime_deadline


def with_default(limit):
    return config(queue("a", properties={"runtime.default": limit}))


def test_the_limit_runs_from_the_binding_until_the_kubelet_has_started_the_pod():
    world = World(None, node("n"), pod("p", runtime_limit=600, grace_period=5))
    assert shown(world, "p") == (600, 5, START + 600)

    world.update("p", started_at=START + 3)
    assert shown(world, "p") == (600, 5, START + 603)

    world.update("p", runtime_limit=60)
    assert shown(world, "p") == (60, 5, START + 63)
    world.restart()
    assert shown(world, "p") == (60, 5, START + 63)


def test_a_waiting_pod_shows_what_its_queue_would_give_it_now():
    world = World(with_default("1h"), pod("p"))
    assert shown(world, "p") == (3600, 30, None)

    world.configure(with_default("1d"))
    assert shown(world, "p") == (86400, 30, None)


def test_the_start_of_a_pod_without_a_limit_changes_no_row():
    world = World(None, node("n"), pod("p"))
    row = world.task("p")
    world.update("p", started_at=START + 3)

    assert world.task("p") is row
    assert shown(world, "p") == (0, None, None)
