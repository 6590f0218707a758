"""Fixtures that open pages in Chromium on a test's own rows. There is no live feed."""

import pytest

from tests.support.people import bearer, person


@pytest.fixture(scope="module", autouse=True)
def database_calls_beside_playwright():
    """Playwright's event loop is idle while a test stores its rows, so nothing is blocked."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield


@pytest.fixture
def show(live_server, transactional_db, blank_page):
    """Opens a page as a new viewer of the given queues."""

    def show(path, queues=("root",)):
        reader = person(f"reader-{len(readers)}")
        readers.append(reader)
        for queue in queues:
            reader.roles.create(kind="viewer", queue=queue)
        blank_page.set_extra_http_headers(bearer(reader))
        blank_page.goto(live_server.url + path)
        return blank_page

    readers = []
    return show
