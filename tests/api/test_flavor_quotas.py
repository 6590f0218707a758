"""Quotas and grants that name `resource@flavor`."""

from datetime import timedelta

import pytest
from django.utils import timezone

from scheduler.models import Queue
from scheduler.services import revisions
from tests.support.queue_files import file
from tests.support.web.admin_pages import newest
from tests.support.web.api_client import client_of

GPU, H100 = "nvidia.com/gpu", "nvidia.com/gpu@h100"
QUEUES = file(
    f"{{name: a, resources: {{max: {{{GPU}: 8, {H100}: 2}}}}}}",
    partition="flavors: [{name: h100, nodelabels: {model: h100}}]",
)


@pytest.fixture
def admin(db):
    revisions.submit(QUEUES.encode(), "ana")
    return client_of("ana", is_superuser=True)


def grant(client, resources):
    until = (timezone.now() + timedelta(days=1)).isoformat()
    body = {"resources": resources, "until": until, "reason": "deadline"}
    return client.post("queues/root.a/grants/", body)


def test_a_quota_is_patched_by_flavor_in_the_resources_unit(admin):
    answer = admin.patch("queues/root.a/", {"max": {H100: None, "vcore@h100": "1500m"}})

    assert answer.json()["max"] == {GPU: 8, "cpu@h100": 1.5}
    assert newest("root.a").quota.max == {GPU: 8, "cpu@h100": 1500}


def test_an_unknown_flavor_is_refused_with_the_known_ones(admin):
    unknown = {f"{GPU}@l4": 1}

    for answer in (admin.patch("queues/root.a/", {"max": unknown}), grant(admin, unknown)):
        assert answer.status_code == 400
        assert "The flavors are h100" in answer.text
    assert revisions.current().number == 1


def test_a_flavors_grant_says_when_the_plain_max_limits_it(admin):
    assert grant(admin, {H100: 4}).json()["warnings"] == []
    assert grant(admin, {H100: 4}).json()["warnings"] == [
        f"root.a has a {GPU} limit of 8, which a grant of {H100} does not lift. "
        "For now this grant adds only 2."
    ]


def test_a_namespaces_unknown_flavor_does_not_block_configuring_its_queue(admin):
    Queue.objects.create(path="root.team", dynamic=True, max={H100: 1, f"{GPU}@l4": 1})
    admin.patch("queues/root.team/", {"max": {"cpu": 1}})

    assert newest("root.team").quota.max == {H100: 1, "cpu": 1000}
