"""The queues of a schedule."""

from msgspec.structs import replace

from scheduler.core.api.budget import Budget, Period
from scheduler.core.api.config import DeviceResource, Flavor, NodeSort
from scheduler.core.api.resources import total
from tests.simulation.features import DEVICE, DRIVER, FLAVORS, GPU, RACK, ZONE
from tests.simulation.runtimes import DEFAULT, LONG, MAX, SHORT
from tests.support.core import world

LEAVES = ["root.a", "root.b", "root.org.x", "root.org.y"]
GUARANTEES = [None, None, {"cpu": 2}, {"cpu": 4}, {"cpu": 2, GPU: 2}, {GPU: 1}]
FAST_GPU = {f"{GPU}@fast": 1}
BY_FLAVOR = {
    "max": [{}, {"cpu@fast": 2}, {"cpu@fast": 3, "cpu@spot": 2}, {"cpu@spot": 0}, FAST_GPU],
    "guaranteed": [{}, {}, {"cpu@fast": 2}, {"cpu@spot": 2}, FAST_GPU],
    "user": [{}, {}, {}, {"cpu@fast": 2}],
}
OF_DEVICES = {
    "max": [{}, {}, {DEVICE: 2}, {DEVICE: 3}],
    "guaranteed": [{}, {DEVICE: 1}, {DEVICE: 2}],
    "user": [{}, {}, {}, {DEVICE: 2}],
}
# Each of these is an exception to another queue's guarantee, or to the queue's own.
PROTECTIONS = [
    {"preemption.policy": "disabled"},
    {"preemption.policy": "fence"},
    {"preemption.minruntime": "24h"},
    {"priority.offset": "100"},
]
SHARING = [
    *[{}] * 2,
    {"fairshare.halflife": "10s"},
    {"preemption.borrowed": "fairshare"},
    {"fairshare.halflife": "1h", "preemption.borrowed": "fairshare"},
]
CORE_SECONDS = [0, 10, 10, 40, 10**8]  # The budgets.


def a_configuration(stage):
    pick, features = stage.pick, stage.features

    def amounts(kind, usual):
        """Add some of what the seed's features can limit or guarantee."""
        result = usual if isinstance(usual, dict) else {"cpu": usual} if usual else {}
        for choices, is_used in ((BY_FLAVOR, features.flavors), (OF_DEVICES, features.claims)):
            result = result | pick(choices[kind]) if is_used else result
        return result

    def protection():
        return pick(PROTECTIONS) if stage.chance(0.12) else {}

    def leaf(name):
        properties = {"application.sort.policy": pick(["fifo", "fair"])}
        properties |= pick([{}, {"preemption.withinqueue": "priority"}]) | protection()
        quota = {"max": pick([None, None, 4, 6]), "guaranteed": pick(GUARANTEES)}
        quota["apps"], per_user = pick([0, 0, 0, 2]), pick([None, None, None, 4])
        quota |= {kind: amounts(kind, quota[kind]) for kind in ("max", "guaranteed")}
        per_user, most = amounts("user", per_user), quota["max"]
        # A valid file guarantees no more than it allows.
        quota["guaranteed"] = {r: min(n, most.get(r, n)) for r, n in quota["guaranteed"].items()}
        stage.note("queue", name, quota, f"per user: {per_user}", properties)
        limits = (world.limit(per_user, users=("*",)),) if per_user else ()
        return world.queue(name, limits=limits, properties=properties, **quota)

    def parent(name, *children):
        guaranteed, properties = None, protection()
        if stage.chance(0.5):
            # A valid file guarantees a parent at least as much as its children together.
            below = total(child.quota.guaranteed for child in children)
            guaranteed = {r: n // 1000 if r.startswith("cpu") else n for r, n in below.items()}
            guaranteed["cpu"] = min(guaranteed.get("cpu", 0) + pick([0, 2]), 8) or None
        most = {"cpu": 8} | (pick([{}, {"cpu@fast": 4}]) if features.flavors else {})
        stage.note("queue", name, guaranteed, f"max: {most}", properties)
        return world.queue(name, *children, max=most, guaranteed=guaranteed, properties=properties)

    delays = ["preemption.delay", "quota.preemption.delay", "reservation.delay"]
    stage.note("gang recovery timeout", recovery := pick(["4s", "4s", "20s", "0s"]))
    config = world.config(
        leaf("a"),
        *([] if stage.chance(0.1) else [leaf("b")]),
        parent("org", leaf("x"), leaf("y")),
        properties=dict.fromkeys(delays, "2s") | {"gang.recovery.timeout": recovery},
        node_sort=pick([None, None, NodeSort(), NodeSort(binpacking=True)]),
        flavors=tuple(Flavor(*each) for each in FLAVORS.items() if features.flavors),
        topology=(ZONE, RACK) if features.racks and stage.chance(0.7) else (),
        devices=(DeviceResource(DRIVER, DEVICE),) if features.claims else (),
        quota_preemption=stage.chance(0.8),
    )
    return replace(config, root=_with_time(stage, config.root)) if features.time else config


def _with_time(stage, spec):
    properties, budget = {}, None
    if spec.name == "root":
        properties |= stage.pick(SHARING)
    if stage.chance(0.3):
        properties[DEFAULT] = f"{stage.pick([0, *SHORT, *LONG, *LONG])}s"
    if stage.chance(0.15):
        properties[MAX] = f"{stage.pick([SHORT[-1], *LONG])}s"
    if spec.name != "root" and stage.chance(0.12):
        budget = Budget(stage.pick(list(Period)), {"cpu": stage.pick(CORE_SECONDS) / 3600})
    stage.note("time in queue", spec.name, properties, budget)
    children = tuple(_with_time(stage, child) for child in spec.children)
    return replace(spec, properties=spec.properties | properties, budget=budget, children=children)


def without_short_limits(spec):
    """A service whose pods keep reaching their limit would never come to rest."""
    short = {f"{seconds}s" for seconds in SHORT}
    longer = {key: f"{LONG[0]}s" for key in (DEFAULT, MAX) if spec.properties.get(key) in short}
    children = tuple(map(without_short_limits, spec.children))
    return replace(spec, properties=spec.properties | longer, children=children)
