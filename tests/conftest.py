"""Fixtures for real servers. Each is fetched and started only when a test asks for it."""

import signal

import pytest
from django.db import connections
from hypothesis import HealthCheck, settings

from tests.support import databases
from tests.support.connections import settings_for
from tests.support.control_plane import control_plane as start_control_plane

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql",
        action="store_true",
        help="run on PostgreSQL the tests that would use SQLite alone, and no others",
    )


def pytest_collection_modifyitems(config, items):
    if config.option.postgresql:
        config.hook.pytest_deselected(items=[item for item in items if not _on_sqlite_alone(item)])
        items[:] = filter(_on_sqlite_alone, items)


def _on_sqlite_alone(item):
    """A test that asks for the `database` fixture runs on both as it is."""
    uses_django = item.get_closest_marker("django_db") or "django_db_setup" in item.fixturenames
    return bool(uses_django) and "database" not in item.fixturenames


def pytest_sessionstart():
    # So that a run which is terminated still stops its servers, as one that is interrupted does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with start_control_plane(tmp_path_factory.mktemp("control-plane")) as plane:
        yield plane


@pytest.fixture
def kube(control_plane):
    """The administrator's client of an empty cluster."""
    yield control_plane.kube
    control_plane.wipe()


@pytest.fixture
def redis_url(tmp_path):
    with databases.redis_server(tmp_path) as url:
        yield url


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with databases.postgres_data(tmp_path_factory.mktemp("postgres")) as server, server.serving():
        yield server


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    return postgres.new_database()


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    """Chooses the server on which pytest-django makes its database."""
    if request.config.option.postgresql:
        connections.settings["default"] |= settings_for(request.getfixturevalue("postgres").url)
        del connections["default"]
