"""YuniKorn has no flavors, so use by flavor shows only beside a quota that names it."""

from tests.support.store import rows
from tests.support.store.rows import queue, queues, task, tasks
from tests.support.web.yunikorn import application
from tests.support.web.yunikorn_client import P

COST = {"cpu": 1000, "cpu@spot": 1000, "pods": 1, "pods@spot": 1}


def test_only_limited_flavors_are_listed(script, lead):
    limit = {"cpu@spot": 4000}
    lead().write(
        queues=queues(
            queue("root", is_parent=True, allocated=COST),
            queue("root.a", max=limit, allocated=COST),
        ),
        nodes={"n1": rows.node("n1", {"cpu": 1000, "pods": 1})},
        tasks=tasks(task("runs", queue="root.a", node="n1", requests=COST)),
        applications=application("train", "root.a"),
        trackers=rows.tracker("ana", {"root": COST}, limit=limit),
        log=[rows.entry("runs", queue="root.a")],
    )
    with_limited = {"vcore": 1000, "vcore@spot": 1000, "pods": 1}

    root = script.read(f"{P}/queues")
    (leaf,) = root["children"]
    assert root["allocatedResource"] == {"vcore": 1000, "pods": 1}
    assert (leaf["allocatedResource"], leaf["maxResource"]) == (with_limited, {"vcore@spot": 4000})
    assert leaf["headroom"]["vcore@spot"] == 3000
    usage = script.read(f"{P}/usage/user/ana")["queues"]
    assert (usage["resourceUsage"], usage["maxResources"]) == (with_limited, {"vcore@spot": 4000})
    events = f"events/batch?start={script.read('events/batch')['LowestID']}"
    for route in ("partitions", events, f"{P}/nodes", f"{P}/applications/active"):
        answer = str(script.read(route))
        assert ("vcore" in answer, "@spot" in answer) == (True, False), route
