"""Estimates and timelines, as pages and the API give them to each reader."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from django.core.cache import cache

from scheduler.models import Reservation, StartEstimate
from tests.support.core import world as w
from tests.support.explaining import Scene
from tests.support.people import bearer, person
from tests.support.store.fixtures import Leading
from tests.support.web import rows

pytestmark = pytest.mark.django_db(transaction=True)

QUEUE = "/queues/root.org.x/"


@pytest.fixture
def scene(monkeypatch):
    """The Job `train` of root.org.x has a reservation, and waits an hour for root.org.y's pod."""
    cache.clear()
    leading = Leading()
    scene = Scene(leading, monkeypatch)
    world = scene.world
    world.now = time.time() // 1
    world.remove("stuck", "theirs")
    world.add(w.pod("secret", 3, queue="org.y", runtime_limit=3660))
    world.add(w.pod("train-0", 3, queue="org.x", runtime_limit=600, **w.of_job("train")))
    world.wait(31)
    world.add(w.pod("vast", 9, queue="org.x"))
    scene.store()
    yield scene
    leading.store.stop()


@pytest.fixture
def get(client):
    member = bearer(person("mem", views="root.org.x"))
    return lambda path: client.get(f"/api/v1/{path}", headers=member)


def minutes_to(text):
    return round((datetime.fromisoformat(text) - datetime.now(UTC)) / timedelta(minutes=1))


def test_the_api_gives_an_estimate_and_names_no_other_teams_pod(scene, get):
    response = get("tasks/train-0/explain/")
    estimate = response.json()["estimate"]
    assert (estimate["basis"], minutes_to(estimate["start"])) == ("limits", 61)
    assert "secret" not in response.text
    never = get("tasks/vast/explain/").json()["estimate"]
    assert (never["basis"], never["start"]) == ("never", None)
    assert get("tasks/ours/explain/").json()["estimate"] is None


def test_an_estimate_that_has_come_due_is_not_shown_in_the_past(scene, get, monkeypatch):
    later = time.time() + 2 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert minutes_to(get("tasks/train-0/explain/").json()["estimate"]["start"]) == 120
    assert minutes_to(get("queues/root.org.x/timeline/").json()["entries"][1]["start"]) == 120


@pytest.mark.parametrize("url", ["/pods/train-0/", "/workloads/default/Job/train/"])
def test_the_pods_and_the_workloads_page_say_when(scene, visit, url):
    text = visit(url, regions="why").text("#estimate")
    assert text.startswith("Expected to start in 1 h 0 min, at ")
    assert "By limits If every pod runs to its run-time limit" in text


def test_a_pods_page_says_never(scene, visit):
    assert "Waiting will not start it" in visit("/pods/vast/", regions="why").text("#estimate")


def test_the_api_gives_the_timeline_of_a_queue_that_the_reader_sees(scene, get):
    Reservation.objects.update(latest_start=datetime.now(UTC) + timedelta(minutes=62))
    response = get("queues/root.org.x/timeline/")
    running, reserved = response.json()["entries"]
    assert (running["stage"], running["name"], running["end"]) == ("running", "ours", None)
    assert (reserved["stage"], reserved["workload"]["name"]) == ("reserved", "train")
    assert [minutes_to(reserved[key]) for key in ("start", "latest_start", "end")] == [61, 62, 71]
    assert (reserved["requests"]["cpu"], response.json()["without_estimate"]) == (3, 1)
    assert "secret" not in response.text
    for path in ("root.org", "root.org.y", "root.org.x.missing"):
        assert get(f"queues/{path}/timeline/").status_code == 404
        assert get(f"queues/{path}/estimate-accuracy/").status_code == 404


def test_a_queues_page_comes_back_for_its_timeline_and_has_it_as_a_table_too(scene, visit):
    assert visit(QUEUE).html.select("#timeline [data-unsettled]")
    assert scene.asked == []

    page = visit(QUEUE, regions="timeline")

    assert page.texts(".lanes > strong") == ["Running", "Reserved"]
    running, reserved = page.html.select(".lanes rect")
    assert float(running["x"][:-1]) + float(running["width"][:-1]) == pytest.approx(100)
    assert 56 < float(reserved["x"][:-1]) < 58  # An hour into two, after a margin of 12%.
    assert page.texts("tbody td:first-child a") == ["ours", "Job/train"]
    assert "Waiting with no expected start: 1 pod." in page.text("p")


def test_a_page_comes_back_for_a_timeline_that_is_newer_than_its_request(scene, visit, monkeypatch):
    assert not visit(QUEUE, regions="timeline").html.select("[data-unsettled]")
    scene.store()  # A new batch, so that only the timeline is shared and not the whole region.
    monkeypatch.setattr(time, "time", lambda: scene.world.now + 1)
    assert visit(QUEUE, regions="timeline").html.select("[data-unsettled] .lanes")


def test_with_no_scheduler_the_timeline_says_so(visit, get):
    cache.clear()
    rows.queue("root.org.x", pending={"pods": 1})
    assert "No scheduler answered" in visit(QUEUE, regions="timeline").text("p")
    assert get("queues/root.org.x/timeline/").status_code == 503


def test_the_record_compares_a_subtrees_estimates_with_real_starts(scene, visit, get):
    made, minute = datetime.now(UTC) - timedelta(days=1), timedelta(minutes=1)
    for queue, started in (("x", 20), ("x", 31), ("x", 35), ("x", None), ("y", 900)):
        StartEstimate.objects.create(
            uid=f"{queue}-{started}",
            queue=f"root.org.{queue}",
            basis="limits",
            made=made,
            expected=made + 30 * minute,
            started=started and made + started * minute,
        )
    (found,) = get("queues/root.org.x/estimate-accuracy/").json()["results"]
    assert (found["pods"], found["median_error"], found["p90_error"]) == (3, 300, 600)
    assert visit(QUEUE).text("#accuracy-limits") == "Limits 3 31 min 5 min 10 min 67%"
