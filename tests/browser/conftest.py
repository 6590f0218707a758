"""Chromium, and a running `berthline demo` to point it at.

Both last for one module: the demo keeps a core busy, and while Playwright is open, Django refuses
database calls on the main thread.
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.product import Product, printed_link

expect.set_options(timeout=20_000)


def gpus(count):
    return {"nvidia.com/gpu": str(count)}


def sign_in(page, product, name="admin"):
    """Fill in the login page, which the browser is on."""
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(product.password)
    page.get_by_role("button", name="Sign in").click()


def open_signed_in(page, product, path):
    page.goto(product.url + path)
    sign_in(page, product)
    expect(page).to_have_url(product.url + path)


def add_user(page, product, name, leads=""):
    """In the admin, with the administrator's password. Unless they lead, they have no role."""
    page.goto(f"{product.url}/admin/auth/user/add/")
    page.get_by_label("Username").fill(name)
    page.locator("#id_password1").fill(product.password)
    page.locator("#id_password2").fill(product.password)
    page.locator("#id_roles-0-kind").select_option("lead")
    page.locator("#id_roles-0-queue").fill(leads)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()


def reloads(page):
    """A list that gains an entry whenever the page is loaded again."""
    page.wait_for_load_state()
    loads = []
    page.on("load", lambda _: loads.append(page.url))
    return loads


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Browser tests need Chromium on PATH, as `chromium` or `chromium-browser`.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def blank_page(browser):
    """Signed in to nothing. A script error fails the test, and `.errors` has the console's."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        crashes, page.errors = [], []
        page.on("pageerror", lambda error: crashes.append(error))
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        yield page
        assert crashes == []


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    """A `Product` that is scheduling, with the `.link` that signs a visitor in."""
    product = Product(tmp_path_factory.mktemp("demo"))
    with product.scheduling("demo") as process:
        product.link = printed_link(process)
        yield product


@pytest.fixture
def page(blank_page, demo):
    """Signed in to the demo as its administrator, and still blank."""
    blank_page.request.get(demo.link, max_redirects=0)
    return blank_page
