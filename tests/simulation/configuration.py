"""The queues of a schedule."""

from scheduler.core.api.config import NodeSort
from tests.simulation.knowledge import GPU
from tests.support.core import world

LEAVES = ["root.a", "root.b", "root.org.x", "root.org.y"]
GUARANTEES = [None, None, {"cpu": 2}, {"cpu": 4}, {"cpu": 2, GPU: 2}, {GPU: 1}]
# Each of these is an exception to another queue's guarantee, or to the queue's own.
PROTECTIONS = [
    {"preemption.policy": "disabled"},
    {"preemption.policy": "fence"},
    {"preemption.minruntime": "24h"},
    {"priority.offset": "100"},
]


def a_configuration(stage):
    pick = stage.pick

    def protection():
        return pick(PROTECTIONS) if stage.chance(0.12) else {}

    def leaf(name):
        properties = {"application.sort.policy": pick(["fifo", "fair"])}
        properties |= pick([{}, {"preemption.withinqueue": "priority"}]) | protection()
        quota = {"max": pick([None, None, 4, 6]), "guaranteed": pick(GUARANTEES)}
        quota["apps"], per_user = pick([0, 0, 0, 2]), pick([None, None, None, 4])
        stage.note("queue", name, quota, f"per user: {per_user}", properties)
        limits = (world.limit(per_user, users=("*",)),) if per_user else ()
        return world.queue(name, limits=limits, properties=properties, **quota)

    def parent(name, *children):
        guaranteed, properties = None, protection()
        if stage.chance(0.5):
            # A valid file guarantees a parent at least as much as its children together.
            below = [child.quota.guaranteed for child in children]
            cores = sum(each.get("cpu", 0) for each in below) // 1000
            gpus = sum(each.get(GPU, 0) for each in below)
            guaranteed = {"cpu": min(cores + pick([0, 2]), 8) or None, GPU: gpus or None}
        stage.note("queue", name, guaranteed, properties)
        return world.queue(name, *children, max=8, guaranteed=guaranteed, properties=properties)

    delays = ["preemption.delay", "quota.preemption.delay", "reservation.delay"]
    stage.note("gang recovery timeout", recovery := pick(["4s", "4s", "20s", "0s"]))
    return world.config(
        leaf("a"),
        *([] if stage.chance(0.1) else [leaf("b")]),
        parent("org", leaf("x"), leaf("y")),
        properties=dict.fromkeys(delays, "2s") | {"gang.recovery.timeout": recovery},
        node_sort=NodeSort(binpacking=stage.chance(0.5)),
        quota_preemption=stage.chance(0.8),
    )
