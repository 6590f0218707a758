import pytest
from django.urls import reverse
from django.utils import timezone

from scheduler.models import Leader
from scheduler.services import revisions
from tests.support.web.admin_pages import Page

PAGES = [
    ("scheduler_queue_changelist",),
    ("scheduler_queue_add",),
    ("scheduler_queue_change", "root.ml"),
    ("scheduler_queue_delete", "root.ml"),
    ("rules",),
    ("rule_add",),
    ("rule_change", 2),
    ("rule_delete", 2),
    ("policy",),
    ("hardware",),
    ("file",),
    ("rollout", 1),
    ("restore", 1),
    ("scheduler_configrevision_changelist",),
    ("scheduler_configrevision_change", 1),
]


def urls():
    return [reverse(f"admin:{name}", args=args) for name, *args in [*PAGES, ("download",)]]


def test_a_stranger_is_sent_to_the_dashboards_login(client, configured):
    for url in [*urls(), reverse("admin:index")]:
        landed = client.get(url, follow=True).wsgi_request

        assert (landed.path, landed.GET["next"]) == (reverse("login"), url)


def test_only_an_administrator_comes_in(client, django_user_model, configured):
    client.force_login(django_user_model.objects.create_user("ana", is_staff=True))

    for url in urls():
        refusal = client.get(url, follow=True)
        assert refusal.status_code == 403
        assert "Only an administrator" in refusal.text
        assert client.post(url, {"revision": 1}, follow=True).status_code == 403
    assert revisions.current().number == 1


def test_the_admin_opens_on_the_queues(visit):
    assert visit("index").text("h1") == "Queues"


def test_no_page_has_an_inline_script_or_shows_text_as_markup(visit):
    markup = "<script>alert(1)</script>"
    visit("scheduler_queue_change", "root.ml").save({"limits-0-description": markup}, reason=markup)
    stored = revisions.parse(revisions.current().text.replace("team.colour", markup))
    revisions.save(lambda _: stored, markup)

    for page in [*PAGES, ("scheduler_configrevision_change", 3)]:
        assert not visit(*page).html.select("script:not([src])"), page


@pytest.mark.parametrize(
    "page",
    [
        ("scheduler_queue_change", "root.nowhere"),
        ("scheduler_queue_delete", "nowhere"),
        ("scheduler_configrevision_change", 9),
        ("rule_change", 0),
        ("rule_delete", 3),
    ],
)
def test_what_does_not_exist_is_not_found(admin_client, configured, page):
    name, key = page

    assert admin_client.get(reverse(f"admin:{name}", args=[key])).status_code == 404


@pytest.mark.parametrize(
    ("active", "in_force", "says", "asks_again"),
    [
        (True, 0, "Waiting for the scheduler to apply revision 1", True),
        (True, 1, "Revision 1 has been applied", False),
        (True, 2, "Revision 1 has been applied", False),
        (False, 0, "No scheduler is running: revision 1 waits for one", True),
        (False, 1, "No scheduler is running", True),
    ],
)
def test_the_page_says_whether_its_revision_is_applied(visit, active, in_force, says, asks_again):
    Leader.objects.create(active=active, revision=in_force, heartbeat=timezone.now())

    for page in (visit("policy"), visit("rollout", 1)):
        assert page.text("#rollout") == says
        assert page.html.select_one("#rollout").has_attr("hx-get") == asks_again


def test_revisions_are_listed_and_cannot_be_changed(admin_client, configured):
    listed = Page.open(admin_client, "scheduler_configrevision_changelist")
    one = Page.open(admin_client, "scheduler_configrevision_change", 1)

    assert listed.text("tbody :is(.field-author, .field-reason)") == "git The first file"
    assert "'team.colour' has no effect" in one.text(".field-warning_list")
    assert admin_client.post(one.url, {"reason": "Another"}).status_code == 405
