import time
from base64 import b64encode
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from api.models import Token
from scheduler.core.api.objects.cluster import Taint
from scheduler.core.api.rows import Cause, CauseKind, GangRow, GangState
from scheduler.models import Leader
from scheduler.services.database_errors import UNUSABLE_MESSAGE
from tests.support.store import rows
from tests.support.store.outages import unusable
from tests.support.store.rows import queue, queues, task, tasks

LISTS = [
    *("queues/", "tasks/", "predicate-failures/", "predicate-failures/causes/", "nodes/"),
    *("skipped/causes/", "usage/users/", "applications/", "reservations/", "evictions/", "events/"),
]


def names(found, field="name"):
    return [row[field] for row in found]


def test_amounts_are_cores_and_bytes(viewer, lead):
    used = {"cpu": 1600, "memory": 2**30}
    lead().write(
        queues=queues(queue("root.a/b", allocated=used, max={"cpu": 2000})),
        nodes={"n.example": rows.node("n.example", used, taints=(Taint("gpu"),))},
    )
    found = viewer.get("queues/root.A~b/").json()
    assert found["allocated"] == {"cpu": 1.6, "memory": 2**30}
    assert (found["max"], found["guaranteed"], found["parent"]) == ({"cpu": 2}, {}, "root")
    node = viewer.get("nodes/n.example/").json()
    assert (node["allocatable"], node["allocated"]) == ({"cpu": 4}, found["allocated"])
    assert node["taints"] == [{"key": "gpu", "value": "", "effect": "NoSchedule"}]


def test_tasks_are_filtered(viewer, lead):
    cause = Cause(CauseKind.QUEUE, "root.a", resource="cpu")
    lead().write(
        tasks=tasks(
            task("held", "skipped", cause=cause, queue="root.a.x"),
            task("gated", "gated", queue="root.a/b", user=" ana"),
            task("metered", "admitted", gate_mode=True),
        )
    )
    for query, expected in {
        "state=gated&state=admitted": ["gated", "metered"],
        "name=held&state=skipped": ["held"],
        "queue=root.a": ["metered"],
        "under=root.a": ["held", "metered"],
        "under=root.%25": [],
        "queue=root.A~b": ["gated"],
        "under=root.a/b": ["gated"],
        "user=+ana": ["gated"],
        "name=": [],
        "cause_resource=": ["gated", "metered"],
        "gate_mode=false": ["held", "gated"],
        "cause_kind=queue&cause_resource=cpu": ["held"],
    }.items():
        assert names(viewer.rows(f"tasks/?{query}")) == expected, query
    limit = {"kind": "queue", "queue": "root.a", "subject": "", "resource": "cpu"}
    assert viewer.get("tasks/held/").json()["cause"] == limit
    assert viewer.get("tasks/metered/").json()["cause"] is None


def test_a_cause_of_skips_leads_to_its_pods(viewer, lead):
    whole, anas = (Cause(CauseKind.APPLICATIONS, "root.a", subject) for subject in ("", "ana"))
    cpu = Cause(CauseKind.QUEUE, "root", resource="cpu")
    held = {"a": whole, "b": anas, "c": cpu, "d": cpu}
    skipped = [task(uid, "skipped", cause=held[uid], requests={"cpu": 750}) for uid in held]
    lead().write(tasks=tasks(*skipped, task("e", "pending", cause=cpu)))

    found = {}
    for row in viewer.rows("skipped/causes/"):
        query = urlencode({f"cause_{key}": value for key, value in row["cause"].items()})
        pods = "".join(names(viewer.rows(f"tasks/?state=skipped&{query}")))
        found[pods] = row["tasks"], row["demand"], row["oldest"]
    noon = "2023-11-15T12:00:00Z"
    assert found == {"a": (1, {}, noon), "b": (1, {}, noon), "cd": (2, {"cpu": 1.5}, noon)}
    assert viewer.rows("skipped/causes/?under=root.b") == []


def test_a_cause_of_failure_leads_to_its_pods(viewer, lead):
    claim = 'persistentvolumeclaim "data" not found'
    one = task("one", "unschedulable", reasons={claim: 5})
    two = task("two", "unschedulable", reasons={"taints": 2, claim: 3}, queue="root.b")
    lead().write(tasks=tasks(one, two, task("running")))
    assert names(viewer.rows("predicate-failures/"), "reasons") == [one.reasons, two.reasons]
    causes = viewer.rows("predicate-failures/causes/")
    assert [(c["reason"], c["tasks"], c["nodes"]) for c in causes] == [
        (claim, 2, 5),
        ("taints", 1, 2),
    ]
    assert names(viewer.rows("predicate-failures/causes/?under=root.a"), "tasks") == [1]
    assert names(viewer.rows(f"predicate-failures/?{urlencode({'reason': claim})}")) == [
        "one",
        "two",
    ]
    assert names(viewer.rows("predicate-failures/?reason=taints")) == ["two"]


def test_a_tracker_shows_usage_against_limits_until_it_goes(viewer, lead):
    leading, name = lead(), "idp/ana@example.org"
    used = {"root": {"cpu": 3000}, "root.a": {"cpu": 1000}}
    user = rows.tracker(name, used, limit={"cpu": 2000})
    leading.write(trackers=user | rows.tracker("ml", used, CauseKind.GROUP))
    found = viewer.get(f"usage/users/{name}/").json()
    assert found["queues"] == {"root": {"cpu": 3}, "root.a": {"cpu": 1}}
    assert [(level["max"], level["over_limit"]) for level in found["levels"]] == [
        ({"cpu": 2}, True),
        ({"cpu": 2}, False),
    ]
    assert viewer.rows("usage/users/") == [found]
    assert names(viewer.rows("usage/groups/")) == ["ml"]
    leading.write(trackers=dict.fromkeys(user))
    assert viewer.get(f"usage/users/{name}/").status_code == 404


def test_run_time_limits_and_latest_starts(viewer, lead):
    leading, limited = lead(), {"runtime_limit": 600, "grace_period": 30}
    leading.write(tasks=tasks(task("limited", "assumed", **limited), task("free", "assumed")))
    held = replace(rows.reservation("big")["big"], latest_start=rows.NOON + 630)
    leading.write(
        tasks=tasks(task("limited", runtime_deadline=rows.NOON + 600, **limited), task("free")),
        reservations={"big": held} | rows.reservation("open"),
    )

    found = viewer.rows("tasks/")
    assert names(found, "runtime_limit") == [600, None]
    assert names(found, "runtime_deadline") == ["2023-11-15T12:10:00Z", None]
    starts = {row["name"]: row["latest_start"] for row in viewer.rows("reservations/")}
    assert starts == {"big": "2023-11-15T12:10:30Z", "open": None}


def test_gangs_reservations_evictions_and_events(viewer, lead):
    gang = GangRow(GangState.WAITING, 8, 8, 0, 5, None)
    lead().write(
        applications=rows.application("a/gang", gang) | rows.application("plain"),
        reservations=rows.reservation("big"),
        evictions=[rows.eviction("cut"), rows.eviction("borrower", "owner")],
        log=[rows.entry("p", "pending"), rows.entry("p", resources={"cpu": 250})],
    )
    [shown] = names(viewer.rows("applications/?namespace=ml&name=a/gang"), "gang")
    assert (shown["state"], shown["fitting"], shown["size"]) == ("waiting", 5, 8)
    assert names(viewer.rows("applications/"), "gang") == [shown, None]
    assert names(viewer.rows("applications/?gang_state=waiting")) == ["a/gang"]
    assert names(viewer.rows("reservations/?kind=starvation"), "nodes") == [["n1"]]
    newest, oldest = viewer.rows("evictions/")
    assert (newest["asker"]["uid"], newest["victim"]["queue_allocated"]) == ("owner", {"cpu": 2.5})
    assert viewer.rows("evictions/?victim_uid=cut") == [oldest | {"asker": None}]
    first, second = viewer.rows("events/?subject=p")
    assert viewer.rows(f"events/?after={first['id']}") == [second | {"resources": {"cpu": 0.25}}]


def test_a_queues_usage_over_time(viewer, lead):
    now = time.time() - 10
    lead(clock=lambda: now).write(queues=queues(queue("root.a", allocated={"cpu": 1500})))
    points = viewer.rows("queues/root.a/usage/?points=1000")
    assert points[0]["allocated"] == {}
    assert {"cpu": 1.5} in names(points, "allocated")


def test_paging_during_churn_gives_each_lasting_row_once(viewer, lead):
    leading, lasting = lead(), [f"p{index}" for index in range(12)]
    leading.write(tasks=tasks(*(task(uid, "pending") for uid in lasting)))
    seen, url = [], "tasks/?state=pending&state=skipped&limit=5"
    while url:
        page = viewer.get(url).json()
        seen += names(page["results"])
        url = page["next"]
        changed = [task(uid, "skipped", since=time.time()) for uid in reversed(lasting[1:])]
        leading.write(tasks=tasks(task("p0"), task("a-newcomer", "pending"), *changed))
    assert seen == [*lasting, "a-newcomer"]


def test_each_list_pages_with_queries_that_do_not_grow(viewer, lead):
    def queries(route):
        with CaptureQueriesContext(connection) as captured:
            assert viewer.rows(route)
        return len(captured)

    leading = lead()

    def write(name):
        report = rows.everything(name)
        report["tasks"] |= tasks(task(f"held-{name}", "skipped", cause=Cause(CauseKind.USER, name)))
        leading.write(**report)

    write("first")
    few = {route: queries(route) for route in LISTS}
    for index in range(9):
        write(f"r{index}")
    assert {route: queries(route) for route in LISTS} == few
    assert max(few.values()) <= 4
    for route in LISTS:
        whole = viewer.rows(route)
        page = viewer.get(f"{route}?limit={len(whole) - 4}").json()
        rest = viewer.get(page["next"]).json()
        assert (page["results"] + rest["results"], rest["next"]) == (whole, None)


def test_a_bad_parameter_is_named(viewer):
    def cursor(text):
        return urlencode({"cursor": b64encode(text.encode())})

    for route in (
        "tasks/?state=stuck",
        "tasks/?name=%00",
        "tasks/?stat=skipped",
        "tasks/?name=a&name=b",
        "health/?verbose=true",
        "usage/users/?queue=root",
        "queues/root/usage/?limit=5",
        "tasks/?gate_mode=maybe",
        "tasks/?limit=1001",
        "tasks/?limit=x",
        "tasks/?cursor=a",
        f"tasks/?{cursor('p=x')}",
        "events/?after=1e99",
        "events/?since=yesterday",
        "events/?since=0001-01-01T00:00%2B05:00",
        "queues/root/usage/?points=0",
        "queues/root/usage/?since=2999-01-01T00:00Z",
        "queues/root/usage/?until=0001-01-01T00:00Z",
    ):
        response = viewer.get(route)
        field = route.partition("?")[2].partition("=")[0]
        assert (response.status_code, list(response.json())) == (400, [field]), route
    for route in (
        f"nodes/?{cursor('p=%00')}",
        f"tasks/?{cursor('p=' + '9' * 30)}",
    ):
        assert viewer.get(route).status_code in (200, 400), route


def test_what_is_missing_is_a_404_in_json(viewer):
    for route in (
        *("queues/root.x/", "queues/root.x/usage/", "tasks/x/", "tasks/%00/", "nodes/x/"),
        *("usage/groups/x/", "queues/%00/", "nothing/", "queues"),
    ):
        response = viewer.get(route)
        assert (response.status_code, list(response.json())) == (404, ["detail"]), route


def test_health(viewer, lead):
    lead().write(revision=4)
    found = viewer.get("health/").json()
    assert (found["scheduling"], found["revision"], found["problems"]) == (True, 4, [])
    with unusable(Leader):
        assert viewer.get("health/").json()["problems"] == [UNUSABLE_MESSAGE]


@pytest.mark.django_db(transaction=True)
def test_a_failing_database_is_a_503(api):
    with unusable(Token):
        response = api.get("health/")
    assert response.status_code == 503
    assert [response.json()["detail"]] == response.json()["problems"]
    assert response.json()["detail"] == UNUSABLE_MESSAGE
