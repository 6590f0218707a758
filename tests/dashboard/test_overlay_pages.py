from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from scheduler.models import Grant, Pause
from scheduler.services import revisions
from tests.support.people import person
from tests.support.queue_files import file
from tests.support.web import rows
from tests.support.web.pages import Seen
from tests.support.web.rows import GPU

URL = "/queues/root.org.ml/"
NOW = datetime(2027, 3, 1, tzinfo=UTC)
GRANT = {
    "action": "grant",
    f"grant-more-{GPU}": "16",
    "grant-until": "2027-07-05T09:00",
    "grant-zone": "Europe/Berlin",
    "grant-reason": "<b>deadline</b>",
}


@pytest.fixture(autouse=True)
def queue(db, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: NOW)
    rows.queue("root.org")
    return rows.queue("root.org.ml", max={GPU: 8, "cpu": 4000})


@pytest.fixture
def real_clock(queue, monkeypatch):
    """A submission is dated by the real clock, so its age is wrong under the stopped one."""
    monkeypatch.setattr(timezone, "now", lambda: datetime.now(UTC))


def offered(page):
    return [button["value"].split()[0] for button in page.html.select("main [name=action]")]


def test_a_grant_is_given_in_the_readers_zone_shown_in_utc_and_ended(admin_client, visit):
    assert admin_client.post(URL, GRANT).url == URL
    grant = Grant.objects.get()
    assert (grant.resources, grant.until) == ({GPU: 16}, datetime(2027, 7, 5, 7, tzinfo=UTC))
    shown = visit(URL).text("#grants")
    for words in ("16 GPUs", "Mon 5 Jul 2027, 07:00 UTC", "admin", "<b>deadline</b>"):
        assert words in shown

    admin_client.post(URL, {"action": f"end {grant.pk}"})
    page = visit(URL)
    assert page.text("#grants") == ""
    assert "Grant of 16 GPUs" in page.text("#ended")
    assert page.text("#ended td:nth-child(3)") == "1 Mar 2027, 00:00 UTC by admin"


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("more-cpu", "10Gb", "not an amount"),
        (f"more-{GPU}", "", "at least one resource"),
        ("until", "2027-02-28T09:00", "in the future"),
        ("until", "9999-12-31T23:59", "366 days"),
        ("until", "2027-03-28T02:30", "ambiguous or it may not exist"),
        ("zone", "Europe", "does not know that zone"),
        ("reason", "", "required"),
    ],
)
def test_a_bad_grant_comes_back_as_typed_with_its_error(admin_client, field, value, words):
    typed = GRANT | {f"grant-{field}": value}
    page = Seen(admin_client.post(URL, typed))
    assert words in page.text("#grant-form[open] .errorlist")
    assert page.html.select_one("[name=grant-until]")["value"] == typed["grant-until"]
    assert page.text("[name=grant-zone] [selected]") == typed["grant-zone"]
    assert not Grant.objects.exists()


def test_a_grant_may_name_only_a_declared_flavor(admin_client, visit, queue):
    revisions.submit(file(partition="flavors: [{name: spot, nodelabels: {a: b}}]").encode(), "git")
    queue.max = {GPU: 8, "cpu@spot": 0}
    queue.save()
    assert visit(URL).html.select("[name='grant-more-cpu@spot']")

    refused = Seen(admin_client.post(URL, GRANT | {"grant-more-cpu@l4": "1"}))
    assert "The flavors are spot" in refused.text("#grant-form[open] .errorlist")
    admin_client.post(URL, GRANT | {"grant-more-cpu@spot": "1.5"})
    assert Grant.objects.get().resources == {GPU: 16, "cpu@spot": 1500}


def test_the_max_says_what_is_granted_and_what_an_ancestor_holds_back(visit, queue):
    Grant.objects.create(queue=queue.path, resources={GPU: 16}, until=NOW + timedelta(hours=1))
    queue.granted, queue.effective_max = {GPU: 16}, {GPU: 24}
    queue.allocated, queue.over_quota = {GPU: 26}, True
    queue.save()
    page = visit(URL)
    assert "24 16 by grant" in page.text("#summary")
    assert "Over quota by 2 GPUs" in page.text("#summary")
    assert not page.text("#grants .notice")

    queue.effective_max = {GPU: 10}
    queue.save()
    assert "holds this queue to 10 GPUs" in visit(URL).text("#grants .notice")


def test_a_queue_is_paused_and_resumed(admin_client, visit):
    assert "required" in Seen(admin_client.post(URL, {"action": "pause"})).text("#pause-form")
    admin_client.post("/queues/root.org/", {"action": "pause", "pause-reason": "upgrade"})
    admin_client.post(URL, {"action": "pause", "pause-reason": "disk"})
    own, inherited = visit(URL).texts("#pauses .notice")
    assert own.startswith("Paused by admin")
    assert (own.endswith("Resume"), "disk" in own) == (True, True)
    assert inherited.startswith("Paused as part of root.org by admin")
    assert "Resume" not in inherited

    admin_client.post(URL, {"action": visit(URL).html.select_one("#own-pause button")["value"]})
    assert Pause.objects.in_force().get().queue == "root.org"
    assert admin_client.post(URL, {"action": "end ²"}).status_code == 400


@pytest.mark.parametrize(
    ("model", "form", "ending"),
    [(Pause, {"action": "pause", "pause-reason": "disk"}, "resume"), (Grant, GRANT, "end")],
)
@pytest.mark.usefixtures("real_clock")
def test_a_repeat_of_a_form_whose_effect_has_ended_says_that_nothing_was_done(
    admin_client, model, form, ending
):
    until = f"{timezone.now() + timedelta(days=2):%Y-%m-%d}T12:00"
    form = form | {"csrfmiddlewaretoken": "first page", "grant-until": until}
    assert [admin_client.post(URL, form).url for _ in range(2)] == [URL, URL]
    admin_client.post(URL, {"action": f"{ending} {model.objects.get().pk}"})

    assert "nothing was done this time" in admin_client.post(URL, form).text
    assert not model.objects.in_force().exists()


@pytest.mark.usefixtures("real_clock")
def test_a_repeated_resume_reports_a_newer_pause(admin_client):
    pause = {"action": "pause", "pause-reason": "disk"}
    admin_client.post(URL, pause)
    resume = {"action": f"resume {Pause.objects.get().pk}", "csrfmiddlewaretoken": "first page"}
    admin_client.post(URL, resume)
    admin_client.post(URL, pause)

    newer = Pause.objects.in_force().get()
    assert admin_client.post(URL, resume).url == f"{URL}?unseen-pause={newer.pk}"


def test_no_form_lies_in_a_live_region(visit):
    page = visit(URL).html
    assert page.select("#grant-form input")
    assert not page.select(".region form, .region input")


def test_each_reader_is_offered_and_allowed_only_what_they_may_do(admin_client, visit, queue):
    pause = Pause.objects.create(queue=queue.path, author="ana", from_above=True)
    Grant.objects.create(queue=queue.path, resources={GPU: 1}, until=NOW + timedelta(hours=1))

    admin_client.force_login(person("lea", leads="root.org"))
    assert offered(visit(URL)) == ["resume", "end", "grant", "pause"]
    admin_client.force_login(person("max", leads="root.org.ml"))
    assert offered(visit(URL)) == ["end", "pause"]
    for asked in (GRANT, {"action": f"resume {pause.pk}"}):
        assert admin_client.post(URL, asked).status_code == 403
    admin_client.force_login(person("vic", views="root.org"))
    assert offered(visit(URL)) == []
    assert admin_client.post(URL, {"action": "end 1"}).status_code == 403
    admin_client.force_login(person("sam", leads="root.other"))
    assert admin_client.post(URL, {"action": "resume"}).status_code == 404


def test_the_tree_marks_them_and_skipped_pods_are_grouped_by_their_pause(visit):
    rows.queue("root.org.etl", paused=True, granted={"pods": 5, GPU: 2})
    marks = visit("/queues/").texts("[id='queue-root.org.etl'] .badge")
    assert marks == ["Paused", "Granted 2 GPUs · 5 pods"]

    for name in ("a", "b"):
        rows.skipped(name, "other", "root.org", "paused", "", 0, queue="root.org.ml")
    page = visit("/skipped/")
    assert page.names("groups") == ["root.org is paused"]
    assert visit(page.link("is paused")).names("pods") == ["a", "b"]


def test_an_amount_that_the_queue_no_longer_limits_refuses_the_whole_grant(admin_client):
    page = Seen(admin_client.post(URL, GRANT | {"grant-more-memory": "8Gi"}))

    assert "has no max for memory" in page.text("#grant-form[open] .errorlist")
    assert not Grant.objects.exists()
