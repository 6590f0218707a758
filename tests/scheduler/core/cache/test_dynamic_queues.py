"""A dynamic queue follows its namespace's annotations and its child template."""

from msgspec.structs import replace

from scheduler.core.api.config import Quota, Rule, Template
from scheduler.core.api.events import Seen
from scheduler.core.api.objects.cluster import Namespace
from tests.support.core.world import World, config, node, pods


def by_namespace(cores, **properties):
    queues = config(rules=(Rule("tag", "namespace", create=True),))
    template = Template(Quota({"cpu": cores * 1000}), properties)
    return replace(queues, root=replace(queues.root, template=template))


def namespace(cores=None, **fields):
    return Namespace("default", quota=Quota({"cpu": cores * 1000} if cores else {}), **fields)


def test_edits_of_the_annotation_and_of_the_template_apply_at_once():
    world = World(by_namespace(1), node("n1", 16), namespace(2), *pods("p", 9, queue=""))
    world.follow(Seen(namespace(3)))
    assert len(world.placed()) == 3
    world.configure(by_namespace(5, **{"application.sort.policy": "fair"}))
    assert len(world.placed()) == 3
    assert world.rows["queues"]["root.default"].properties == {"application.sort.policy": "fair"}
    world.follow(Seen(namespace()))
    assert len(world.placed()) == 5
    world.configure(by_namespace(6))
    assert len(world.placed()) == 6


def test_an_unreadable_annotation_leaves_the_last_quota_in_force():
    world = World(by_namespace(9), node("n1", 16), namespace(2), *pods("p", 4, queue=""))
    world.add(namespace(problem="namespace.quota: is not JSON"))
    assert len(world.placed()) == 2
