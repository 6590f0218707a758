from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from api.throttling import client_address
from tests.store.fixtures import database, migrated_postgres

__all__ = ["database", "migrated_postgres"]

pytestmark = pytest.mark.django_db

HERE, THERE = "192.0.2.1", "192.0.2.2"  # Only ever named in a header.


@pytest.fixture(autouse=True)
def behind_a_proxy(settings):
    settings.PROXIES = 1


def attempt(password, forwarded=HERE, name="admin"):
    form = {"username": name, "password": password}
    return Client().post("/login/", form, headers={"X-Forwarded-For": forwarded}).status_code


def let_pass(seconds):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(seconds=seconds))


def test_five_failures_cost_a_minute_which_more_do_not_prolong(admin_user):
    assert [attempt("wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    let_pass(40)
    assert [attempt("wrong"), attempt("password")] == [429, 429]
    let_pass(21)
    assert attempt("password") == 302


def test_a_stranger_locks_out_only_themselves(admin_user):
    for _ in range(5):
        attempt("wrong", THERE)
    assert attempt("password", f"{HERE}, {THERE}") == 429
    assert attempt("password", THERE, name=" admin ") == 429
    assert attempt("password", HERE) == 302


def test_a_success_clears_the_count(admin_user):
    for _ in range(2):
        assert [attempt("wrong") for _ in range(4)] == [200] * 4
        assert attempt("password") == 302


def test_no_password_is_stored():
    attempt("almost right")
    assert "almost right" not in str(AccessAttempt.objects.values().get())


@pytest.mark.parametrize("name", ["x" * 5000, "a\0b", ""])
def test_an_impossible_name_is_only_a_failure(database, name):
    assert attempt("wrong", "unknown", name) == 200


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, HERE, "127.0.0.1"),
        (1, "", "127.0.0.1"),
        (1, f"{THERE}, {HERE}", HERE),
        (2, f"{THERE}, {HERE}", THERE),
        (2, HERE, HERE),
        (1, f"{THERE}, unknown", "127.0.0.1"),
        (1, "2001:db8::1:2", "2001:db8::"),
        (1, f"::ffff:{HERE}", HERE),
    ],
)
def test_only_what_our_proxies_say_is_believed(rf, settings, proxies, forwarded, address):
    settings.PROXIES = proxies
    assert client_address(rf.get("/", headers={"X-Forwarded-For": forwarded})) == address
