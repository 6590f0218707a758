"""Fixtures for real servers. Each is fetched and started only when a test asks for it."""

import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import databases
from tests.support.control_plane import control_plane as start_control_plane

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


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
