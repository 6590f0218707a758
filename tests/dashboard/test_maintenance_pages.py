from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from scheduler.models import MaintenanceWindow
from tests.support.people import person
from tests.support.web import rows
from tests.support.web.pages import Seen

URL = "/maintenance/"
DAY = (datetime.now(UTC) + timedelta(days=3)).date()
FORM = {
    "selector": "rack in (x)",
    "since": f"{DAY}T09:00",
    "until": f"{DAY}T12:00",
    "zone": "Asia/Tokyo",
    "lead": "12h",
    "reason": "<b>new switch</b>",
}


@pytest.fixture(autouse=True)
def cluster(db):
    rows.node("n1", labels={"rack": "x"})
    rows.node("n2", labels={"rack": "y"})
    rows.queue("root")
    rows.queue("root.a", guaranteed={"cpu": 12_000})
    rows.queue("root.b")
    rows.pod("train-0", node="n1", **rows.of("Job/train"))
    rows.pod("notebook", node="n1", queue="root.b")


def test_a_preview_shows_the_impact_and_adds_nothing(admin_client, visit):
    page = Seen(admin_client.post(URL, FORM | {"action": "preview"}))
    assert page.texts("#workloads td:first-child a") == ["Job/train", "Pod/notebook"]
    assert page.texts("#guarantees td")[1:4] == ["12 cores", "8 cores", "16 cores"]
    assert page.html.select_one("[name=since]")["value"] == FORM["since"]
    assert not MaintenanceWindow.objects.exists()
    assert "notebook" in visit(page.link("Pod/notebook")).text()


def test_a_window_is_added_once_in_the_chosen_zone_and_then_removed(admin_client, visit):
    sent = FORM | {"action": "add", "csrfmiddlewaretoken": "one page"}
    first, again = (admin_client.post(URL, sent).url for _ in range(2))
    window = MaintenanceWindow.objects.get()
    assert first == again == f"{URL}{window.pk}/"
    assert window.since == datetime.fromisoformat(f"{DAY}T00:00Z")
    assert FORM["reason"] in visit(first).text("#summary")
    assert "rack in (x) 1 node" in visit(URL).text("#windows")

    admin_client.post(URL, {"action": f"end {window.pk}"})
    assert "No maintenance is planned" in visit(URL).text("#windows")
    assert "removed by admin" in visit(URL).text("#ended")
    assert visit(first).text("#impact") == ""


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("selector", "rack in x"),
        ("until", f"{DAY}T08:00"),
        ("lead", "soon"),
        ("zone", "Mars"),
        ("since", "0001-01-01T00:00"),
    ],
)
def test_a_mistake_is_shown_at_its_field(admin_client, field, value):
    page = Seen(admin_client.post(URL, FORM | {"action": "add", field: value}))
    assert page.texts(".errorlist") == [page.text(f".field-{field} .errorlist")]
    assert not MaintenanceWindow.objects.exists()


def test_a_lead_sees_only_their_own_work_and_changes_nothing(admin_client, visit):
    window = rows.window("rack=x")
    admin_client.force_login(person("lee", leads="root.b"))
    assert not visit(URL).html.select("main button")
    page = visit(f"{URL}{window.pk}/")
    assert page.texts("#workloads td:first-child a") == ["Pod/notebook"]
    assert "root.a" not in page.text()
    for action in ("preview", "add", f"end {window.pk}"):
        assert admin_client.post(URL, FORM | {"action": action}).status_code == 403


def test_a_team_that_is_not_hit_is_not_told_that_nobody_is(admin_client, visit):
    window = rows.window("rack=x")
    admin_client.force_login(person("mem", views="root.idle"))
    assert "No pod of your queues" in visit(f"{URL}{window.pk}/").text("#workloads")


def test_a_window_shows_on_its_nodes_and_on_the_overview_from_its_lead_time(visit):
    window = rows.window("rack=x", begins=30, reason="new switch")
    assert "new switch" in visit("/nodes/n1/").text("#maintenance")
    assert visit("/nodes/n2/").text("#maintenance") == ""
    assert visit("/nodes/").texts("#page .badge") == ["Maintenance in 1 day, 5 hours"]
    for query in ({"show": "maintenance"}, {"maintenance": window.pk}):
        assert [row["id"] for row in visit("/nodes/", **query).html.select("tbody tr")] == [
            "node-n1"
        ]
    assert "new switch" not in visit("/").text("#attention")

    MaintenanceWindow.objects.update(lead="2d")
    assert "Maintenance of 1 node begins in 1 d 5 h new switch" in visit("/").text("#attention")
    MaintenanceWindow.objects.update(since=timezone.now())
    assert "1 node in maintenance" in visit("/").text("#attention")
    assert visit("/nodes/").texts("#page .badge") == ["In maintenance"]
