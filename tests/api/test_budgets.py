"""Budgets and fair shares in the API and the metrics."""

import pytest

from scheduler.services import revisions
from tests.support.web import budgets, rows
from tests.support.web.api_client import client_of
from tests.support.web.rows import GPU


@pytest.fixture(autouse=True)
def stored(db, monkeypatch):
    budgets.populate(monkeypatch)


def test_a_queue_has_its_spend_and_its_share(api):
    assert api.get("queues/root.org/").json()["budget"] == {
        "period": "month",
        "hours": {"cpu": 50, GPU: 1000},
        "spent": {"cpu": 50, GPU: 110},
        "runs_out": {GPU: "2027-03-13T17:00:00Z"},
        "renews": "2027-04-01T00:00:00Z",
    }
    ml = api.get("queues/root.org.ml/").json()
    share = {"share": 0.5, "resource": GPU, "past": 6, "present": 10, "basis": 16}
    assert (ml["budget"], ml["fair_share"]) == (None, pytest.approx(share))


def test_a_change_is_merged_and_keeps_the_files_comments(api):
    saved = api.patch("queues/root.org/", {"budget": {"hours": {"cpu": 60.5}}}).json()["budget"]
    assert (saved["hours"], saved["spent"]["cpu"]) == ({"cpu": 60.5, GPU: 1000}, 50)
    assert "{nvidia.com/gpu: 1000, vcore: 60.5}  # Agreed in January." in revisions.current().text
    assert api.patch("queues/root.org/", {"max": {"cpu": 4}}).json()["budget"] == saved
    assert api.patch("queues/root.org/", {"budget": None}).json()["budget"] is None
    assert "budget" not in revisions.current().text


def test_a_new_budget_has_what_the_queue_has_spent_already(api):
    rows.interval("uid", "root.org.ads", "ana", {"cpu": 7_200_000})  # It ran for a second.
    change = {"budget": {"period": "month", "hours": {"cpu": 5}}}
    assert api.patch("queues/root.org.ads/", change).json()["budget"]["spent"] == {"cpu": 2}


@pytest.mark.parametrize(
    "budget",
    [
        *(5, {}, {"period": "day"}, {"hours": {"cpu": 1}}, {"period": "year", "hours": {"cpu": 1}}),
        *(
            {"period": "day", "hours": hours}
            for hours in (1, {"cpu": -1}, {"cpu": True}, {"gpu": 1})
        ),
        {"period": "day", "hours": {"cpu": 1}, "hour": 1},
    ],
)
def test_a_bad_budget_is_a_field_error(api, budget):
    answer = api.patch("queues/root.org.ml/", {"budget": budget})
    assert (answer.status_code, list(answer.json())) == (400, ["budget"])
    assert revisions.current().number == 1


def test_a_lead_sets_budgets_below_but_cannot_raise_their_own():
    lead, change = client_of("lea", leads="root.org"), {"period": "month", "hours": {"cpu": 99}}
    assert lead.patch("queues/root.org/", {"budget": change}).status_code == 403
    assert lead.patch("queues/root.org.ml/", {"budget": change}).status_code == 200


def test_the_metrics_have_the_spend_the_forecast_and_the_share(admin_client):
    lines = admin_client.get("/ws/v1/metrics").text.splitlines()
    assert {
        f'berthline_queue_budget_hours{{queue="root.org",resource="{GPU}"}} 1000.0',
        f'berthline_queue_budget_spent_hours{{queue="root.org",resource="{GPU}"}} 110.0',
        f'berthline_queue_budget_remaining_seconds{{queue="root.org",resource="{GPU}"}} 320400.0',
        'berthline_queue_budget_remaining_seconds{queue="root.org",resource="cpu"} 0.0',
        'berthline_queue_fair_share{queue="root.org.ml"} 0.5',
    } <= set(lines)
