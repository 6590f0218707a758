"""Forms in Chromium that are sent twice, or from a page that is out of date."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.product import Product
from tests.support.web.browser import open_signed_in, sign_in

QUEUES = """
partitions:
  - name: default
    placementrules:
      - {name: provided}
      - {name: fixed, value: root.a}
      - {name: user}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: a, resources: {max: {vcore: 2}}}
"""
EDIT = "/admin/scheduler/queue/root.a/change/"


@pytest.fixture(scope="module")
def running(browser, tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("forms"))
    with product.scheduling("up", "--simulate", "--queues", product.queue_file(QUEUES)) as up:
        up.until(lambda: product.request("GET", "queues/root.a/").ok)
        with browser.new_page() as page:
            open_signed_in(page, product, "/tokens/")
            product.cookies = page.context.cookies()
        yield product


@pytest.fixture
def product(running):
    put_file(running, QUEUES)
    running.request("DELETE", "queues/root.a/pause/")
    return running


@pytest.fixture
def page(blank_page, product):
    blank_page.context.add_cookies(product.cookies)
    return blank_page


@pytest.fixture
def scriptless(browser, product):
    with browser.new_context(java_script_enabled=False) as context:
        context.add_cookies(product.cookies)
        yield context.new_page()


def put_file(product, text):
    headers = {"Content-Type": "application/yaml"}
    product.request("PUT", "config/", data=text, headers=headers).raise_for_status()


def newest_revision(product):
    return product.get("config/revisions/")["results"][0]["revision"]


def click_twice(page, product, name):
    """The database is locked meanwhile, so the second click is sure to come before any answer."""
    button = page.get_by_role("button", name=name, exact=True)
    button.hover()
    with product.sqlite() as database, page.expect_event("load"):
        database.execute("BEGIN IMMEDIATE")
        for _ in range(2):
            with page.expect_request(lambda request: request.method == "POST"):
                page.mouse.down()
                page.mouse.up()
        database.execute("ROLLBACK")


def cpu_max(page):
    return page.locator("#quota-group tr:has([value=cpu])").get_by_label("Max")


def choose(page, name, text):
    file = {"name": name, "mimeType": "application/yaml", "buffer": text.encode()}
    page.get_by_label("Upload").set_input_files(file)


def with_queue(name):
    return f"{QUEUES}          - {{name: {name}}}\n"


@pytest.mark.slow
def test_a_double_click_on_grant_lends_once(scriptless, product):
    page = scriptless
    page.goto(f"{product.url}/queues/root.a/")
    page.get_by_text("Grant extra quota").click()
    form = page.locator("#grant-form")
    form.get_by_label("More CPU").fill("3")
    form.get_by_label("Until").fill(f"{datetime.now(UTC) + timedelta(days=3):%Y-%m-%d}T09:00")
    form.get_by_label("Reason").fill("Paper deadline")
    click_twice(page, product, "Grant")

    expect(page.locator("#grants")).to_contain_text("Paper deadline")
    assert len(product.get("queues/root.a/grants/")["results"]) == 1


@pytest.mark.parametrize(
    ("path", "button"), [("/tokens/", "Make token"), ("/admin/api/token/add/", "Save")]
)
@pytest.mark.slow
def test_a_double_click_makes_one_token_and_shows_it(scriptless, product, path, button):
    page = scriptless
    page.goto(product.url + path)
    page.locator("#id_name").fill(path)
    click_twice(page, product, button)

    bearer = {"Authorization": f"Bearer {page.locator('#secret').inner_text()}"}
    tokens = product.request("GET", "tokens/", headers=bearer).json()["results"]
    assert [token["name"] for token in tokens].count(path) == 1


def test_a_double_click_on_save_says_what_was_saved(scriptless, product):
    page, before = scriptless, newest_revision(product)
    page.goto(product.url + EDIT)
    cpu_max(page).fill("5")
    click_twice(page, product, "Save")

    expect(page.locator(".notice.good")).to_have_text([f"Revision {before + 1}: changed root.a."])
    assert newest_revision(product) == before + 1


@pytest.mark.slow
def test_a_user_is_added_once_with_no_role_and_changes_their_password(scriptless, product):
    page = scriptless
    page.goto(f"{product.url}/admin/auth/user/add/")
    page.get_by_label("Username").fill("ana")
    for field in ("#id_password1", "#id_password2"):
        page.locator(field).fill(product.password)
    click_twice(page, product, "Save")
    expect(page.get_by_text("was added successfully")).to_be_visible()
    assert product.get("roles/", user="ana")["results"] == []

    page.context.clear_cookies()
    page.goto(f"{product.url}/password/")
    sign_in(page, product, "ana")
    page.get_by_label("Old password").fill(product.password)
    for field in ("#id_new_password1", "#id_new_password2"):
        page.locator(field).fill("a new and long one")
    click_twice(page, product, "Change password")
    expect(page.get_by_text("Your password has been changed.")).to_be_visible()


def test_the_second_click_does_not_press_a_button_of_the_next_page(page, product):
    before = newest_revision(product)
    page.goto(f"{product.url}/admin/rules/")
    button = page.get_by_role("button", name="Move rule 2 up")
    with page.expect_event("load"):
        button.click()
    button.hover()
    page.evaluate("onsubmit = () => { window.submitted = true; return false }; submitted = false")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    assert page.evaluate("submitted") is False
    assert newest_revision(product) == before + 1


def test_the_file_chosen_after_a_preview_is_the_one_saved(scriptless, product):
    page = scriptless
    page.goto(f"{product.url}/admin/file/")
    choose(page, "first.yaml", with_queue("first"))
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text("root.first")
    choose(page, "second.yaml", with_queue("second"))
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_text("replaced the queue file")).to_be_visible()
    assert product.request("GET", "config/").text == with_queue("second")


@pytest.mark.slow
def test_after_a_refused_file_the_earlier_one_is_saved_only_if_asked_for(scriptless, product):
    page = scriptless
    save = page.get_by_role("button", name="Save")
    page.goto(f"{product.url}/admin/file/")
    choose(page, "first.yaml", with_queue("first"))
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text("root.first")
    choose(page, "broken.yaml", "partitions: [")
    save.click()
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    save.click()

    expect(page.get_by_text("Choose broken.yaml again")).to_be_visible()
    assert product.request("GET", "config/").text == QUEUES
    page.get_by_label("Use the text below instead").check()
    save.click()
    expect(page.get_by_text("replaced the queue file")).to_be_visible()
    assert product.request("GET", "config/").text == with_queue("first")


@pytest.mark.parametrize("button", ["Resume", "Pause"])
@pytest.mark.slow
def test_an_out_of_date_page_leaves_a_newer_pause_alone(scriptless, product, button):
    page = scriptless
    if button == "Resume":
        product.request("POST", "queues/root.a/pause/", json={"reason": "Older"})
    page.goto(f"{product.url}/queues/root.a/")
    product.request("POST", "queues/root.a/pause/", json={"reason": "Newer"})
    if button == "Pause":
        page.get_by_text("Pause this queue").click()
        page.locator("#pause-form").get_by_label("Reason").fill("Mine")
    page.get_by_role("button", name=button, exact=True).click()

    expect(page.locator("#own-pause")).to_contain_text("Nothing was changed")
    assert product.get("queues/root.a/pause/")["reason"] == "Newer"


@pytest.mark.slow
def test_a_rules_links_follow_it_when_the_rules_are_reordered(page, product):
    page.goto(f"{product.url}/admin/rules/")
    put_file(product, QUEUES.replace("      - {name: provided}\n", ""))
    page.locator("#rules tr", has_text="fixed").get_by_role("link", name="Edit").click()
    expect(page.locator("#id_links-0-name")).to_have_value("fixed")

    put_file(product, QUEUES)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Load the newer version").first.click()
    expect(page.locator("h1")).to_have_text("Placement rule 2")
    expect(page.locator("#id_links-0-name")).to_have_value("fixed")


def test_the_link_of_a_rule_that_has_gone_opens_no_other(page, product):
    page.goto(f"{product.url}/admin/rules/")
    put_file(product, QUEUES.replace("      - {name: provided}\n", ""))
    page.locator("#rules tr", has_text="provided").get_by_role("link", name="Remove").click()

    expect(page.get_by_text("That rule has since been changed or removed")).to_be_visible()
    expect(page).to_have_url(f"{product.url}/admin/rules/")


@pytest.mark.slow
def test_the_preview_drops_a_row_that_is_removed(page, product):
    page.goto(product.url + EDIT)
    limits = page.locator("#limits-group")
    limits.get_by_role("button", name="Add a limit").click()
    limits.get_by_role("textbox", name="Users").fill("ana")
    limits.get_by_role("textbox", name="Max resources").fill("cpu=1")
    expect(page.locator("#verdict")).to_contain_text("If you save")

    limits.get_by_role("button", name="Remove").click()
    expect(page.locator("#preview")).to_have_text("Nothing is changed.")


@pytest.mark.parametrize(
    "fail",
    [
        lambda route: route.abort(),
        lambda route: route.fulfill(status=502, body=""),
        lambda route: route.fulfill(status=302, headers={"Location": "/login/"}),
    ],
    ids=["no-answer", "error", "signed-out"],
)
@pytest.mark.slow
def test_a_preview_that_fails_says_so_in_place_of_the_earlier_one(page, product, fail):
    page.goto(product.url + EDIT)
    preview = page.locator("#preview")
    cpu_max(page).fill("5")
    expect(preview).to_contain_text("2 → 5")

    page.route(product.url + EDIT, fail, times=1)
    cpu_max(page).fill("6")
    expect(preview).to_contain_text("There is no preview")
    expect(preview).not_to_contain_text("2 → 5")


@pytest.mark.slow
def test_what_is_typed_before_the_scripts_have_loaded_is_previewed(page, product):
    held = []
    page.route("**/{htmx*,preview}.js", lambda route: held.append(route))
    page.goto(product.url + EDIT, wait_until="commit")
    cpu_max(page).fill("5")
    assert held
    for route in held:
        route.continue_()

    expect(page.locator("#preview")).to_contain_text("2 → 5")
