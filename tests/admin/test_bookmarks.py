"""The revision pages take what any list of Django's admin takes."""

import pytest

from scheduler import revisions
from scheduler.models import ConfigRevision
from tests.admin.pages import Page
from tests.support.people import person
from tests.support.rehearsing import TEAMS

LIST = "/admin/scheduler/configrevision/"


@pytest.fixture
def many(db):
    revisions.submit(TEAMS, "git", "The first file")
    rows = (ConfigRevision(n, TEAMS.decode(), author="ana") for n in range(2, 103))
    ConfigRevision.objects.bulk_create(rows)


def numbers(client, query):
    links = Page(client, client.get(LIST + query)).html.select("#revisions td:first-child a")
    return [int(link.text.split()[-1]) for link in links]


def test_the_list_pages_orders_and_filters(many, admin_client):
    for query, found in {
        "?p=2": [2, 1],
        "?p=2&page=1": [*range(102, 2, -1)],
        "?all=": [*range(102, 0, -1)],
        "?o=0&number__lt=4": [1, 2, 3],
        "?author=git": [1],
        '?q="first file"': [1],
        '?q="file first"': [],
    }.items():
        assert numbers(admin_client, query) == found, query
    assert admin_client.get(f"{LIST}?colour=red").url == f"{LIST}?e=1"


def test_a_revisions_other_addresses_answer_and_change_nothing(configured, admin_client):
    assert admin_client.get(f"{LIST}1/").url == f"{LIST}1/change/"
    assert admin_client.get(f"{LIST}1/history/").status_code == 200
    assert admin_client.get(f"{LIST}9/change/").url == "/admin/"
    for address in ("add/", "1/delete/"):
        assert admin_client.post(LIST + address, {"post": "yes"}).status_code == 403
    assert revisions.current().number == 1


@pytest.mark.parametrize("query", ["text__contains=b", "reason=x", "warnings__0=x"])
def test_a_lead_cannot_filter_by_what_they_are_not_shown(configured, client, query):
    client.force_login(person("raj", leads="root.ml"))
    assert numbers(client, "?p=1") == [1]
    assert numbers(client, "?q=first") == []
    assert client.get(f"{LIST}?{query}").status_code == 400
