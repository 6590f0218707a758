"""Budgets and fair shares on the pages, and in the admin's form."""

import pytest

from scheduler.core.api.budget import Budget, Period
from tests.support.people import person
from tests.support.web import budgets, rows
from tests.support.web.admin_pages import Page, newest
from tests.support.web.pages import Seen
from tests.support.web.rows import GPU


@pytest.fixture(autouse=True)
def stored(db, monkeypatch):
    budgets.populate(monkeypatch)


@pytest.fixture
def form(admin_client):
    return Page.open(admin_client, "scheduler_queue_change", "root.org")


def test_a_queues_page_shows_the_spend_and_the_forecast(visit):
    text = visit("/queues/root.org/").text("#budgets")
    assert "The budget of root.org is spent for CPU." in text
    assert "GPU 110 hours of 1,000 hours Runs out on Sat 13 Mar, 17:00 UTC" in text
    assert "Renewed on Thu 1 Apr, 00:00 UTC" in text
    assert "which covers this queue" in visit("/queues/root.org.ml/").text("#budgets")
    assert "root.org is out of budget" in visit("/").text("main")


def test_a_queues_page_shows_the_arithmetic_of_its_share(visit):
    for path in ("root.org", "root.org.ml"):
        text = visit(f"/queues/{path}/").text("#fair-share")
        assert (
            "root.org.ads It has used nothing lately. 0.00% root.org.ml GPU 6 10 16 50.00%" in text
        )
    assert "<ana> GPU 6 10 16 50.00%" in text


def test_a_team_sees_neither_its_parents_spend_nor_its_siblings_share(client):
    client.force_login(person("vic", views="root.org.ads"))
    text = Seen(client.get("/queues/root.org.ads/")).text("#budgets, #fair-share")
    assert "The budget of root.org is spent" in text
    assert "hours" not in text
    assert "root.org.ml" not in text


def test_held_pods_are_grouped_under_their_budget(visit):
    rows.skipped("late", "other", "root.org", "budget")
    assert "CPU budget of root.org" in visit("/skipped/").text("main")


def test_the_form_shows_the_spend_and_saves_a_change(form):
    assert "110 hours Runs out on Sat 13 Mar, 17:00 UTC" in form.text("#budget-group .number")
    assert "Nothing was changed" in form.save().text()
    hours = {form.cell("budget", GPU, "hours"): "1500.5", form.cell("budget", "cpu", "hours"): ""}
    form.save(hours, budget_period="week")
    assert newest("root.org").budget == Budget(Period.WEEK, {GPU: 1500.5})


def test_emptying_the_hours_removes_the_budget(form):
    form.save({form.cell("budget", resource, "hours"): "" for resource in (GPU, "cpu")})
    assert newest("root.org").budget is None


@pytest.mark.parametrize(
    ("resource", "hours"), [("pods", "lots"), (f"{GPU}@h100", "5"), ("gpu", "5")]
)
def test_a_bad_row_gets_its_error(form, resource, hours):
    page = form.add_row("budget", resource=resource, hours=hours).save()
    assert list(page.errors) == [form.cell("budget", resource, "hours")]
