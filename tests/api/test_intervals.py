"""What the ledger keeps for a replay, from the core's report to the API."""

import msgspec

from scheduler.cluster.decode.sample import sample_pod
from scheduler.core.api.config import DEFAULT_CONFIG
from scheduler.core.api.events import Configured
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.pod import GangSpec, Submission
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.options import Options
from scheduler.core.scheduler import Scheduler
from scheduler.models import LedgerHorizon
from tests.support.store.ledger import DAY, Term, pod
from tests.support.store.rows import NOON
from tests.support.web.api_client import client_of

ON_H100 = {"nodeSelector": {"model": "h100"}}
BY_DEFAULT = {"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute"}


def test_an_interval_has_what_a_replay_needs(viewer):
    manifest = {"spec": {**ON_H100, "tolerations": [BY_DEFAULT], "activeDeadlineSeconds": 600}}
    running = msgspec.structs.replace(
        sample_pod(msgspec.json.encode(manifest).decode()),
        scheduler_name="berthline",
        requests={"cpu": 1500, "pods": 1},
        submission=Submission(application="train", user="ana"),
        node="n1",
        created=NOON - 90,
        bound_at=NOON,
        priority=7,
        gang=GangSpec(size=2),
        gang_name="workers",
    )
    core = Scheduler(Options())
    core.restore(Configured(DEFAULT_CONFIG), [running], NOON)
    Term().store(0, *core.report().tasks.values())

    assert viewer.rows("usage/intervals/") == [
        {
            "uid": "sample",
            "namespace": "default",
            "workload": "",
            "application": "train",
            "queue": "root.default",
            "user": "ana",
            "group": "",
            "requests": {"cpu": 1.5, "pods": 1},
            "submitted": "2023-11-15T11:58:30Z",
            "started": "2023-11-15T12:00:00Z",
            "ended": None,
            "priority": 7,
            "runtime_limit": 600,
            "gang_name": "workers",
            "gang_size": 2,
            "node_constraints": ON_H100,
        }
    ]


def test_text_that_no_database_can_store_does_not_lose_the_interval(viewer):
    odd = Constraints(node_selector=Selector.of({"model": "a\0b"}))
    Term().store(0, pod("odd", constraints=odd, gang_name="\ud800"))
    [row] = viewer.rows("usage/intervals/")
    assert row["node_constraints"] == {"nodeSelector": {"model": "a\N{REPLACEMENT CHARACTER}b"}}


def test_a_period_has_the_pods_that_waited_or_ran_in_it(viewer):
    term = Term()
    term.store(0, pod("ended"), pod("runs", queue="root.b"))
    term.store(10, pod("ended", "finished", 10))
    term.store(DAY, pod("waited", since=DAY), pod("later", since=DAY, created=NOON + DAY))
    period = "usage/intervals/?since=2023-11-15T13:00Z&until=2023-11-15T14:00Z"
    assert {row["uid"] for row in viewer.rows(period)} == {"runs", "waited"}
    assert [row["uid"] for row in client_of("bo", views="root.b").rows(period)] == ["runs"]


def test_a_period_that_is_no_longer_kept_is_refused(viewer):
    LedgerHorizon.objects.update_or_create(defaults={"intervals": (NOON + DAY / 2) * 1000})
    response = viewer.get("usage/intervals/?since=2023-11-15T00:00Z")
    assert response.status_code == 400
    assert "kept only from 2023-11-16" in response.json()["since"][0]
