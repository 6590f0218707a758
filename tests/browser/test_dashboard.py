"""The dashboard of a running demo, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.product import Product, printed_link
from tests.support.waiting import until
from tests.support.web.browser import sign_in


class ScriptedFeed:
    """Stands in for the socket, on a clock that the test moves, and notes what the page fetches."""

    def __init__(self, page, url):
        self.page, self.sockets, self.fetched = page, [], []
        page.route_web_socket("**/ws/live/", lambda socket: self.sockets.append(socket))
        self.unanswered = set()
        page.on("request", self._note)
        page.on("requestfinished", lambda request: self.unanswered.discard(request))
        page.clock.install(time=0)
        page.clock.pause_at(1000)
        page.goto(url)
        self.everything = self.next_fetch()

    def _note(self, request):
        if regions := request.headers.get("x-regions"):
            self.fetched.append(set(regions.split()))
            self.unanswered.add(request)

    def send(self, sequence, *topics):
        message = {"type": "changed", "topics": topics, "sequence": sequence}
        self.sockets[-1].send(json.dumps(message))

    def next_fetch(self):
        def answered():
            # The clock stands while the server works, so a slow answer sets off no timer.
            self.page.clock.run_for(0 if self.unanswered else 100)
            return self.fetched and not self.unanswered

        until(answered, "the page to fetch a region")
        return self.fetched.pop(0)


def add_queue(demo, path, cores):
    demo.request("POST", "queues/", json={"path": path, "max": {"cpu": cores}}).raise_for_status()


def test_a_change_shows_with_no_reload_and_disturbs_nothing(page, demo):
    add_queue(demo, "root.zoo", 7)
    page.set_viewport_size({"width": 1280, "height": 300})
    page.goto(f"{demo.url}/queues/")
    row = page.locator('[id="queue-root.zoo"]')
    expect(row).to_contain_text("of 7 cores")
    # With its periodic refetch gone, only the socket can bring the change.
    page.add_init_script("window.setInterval = () => {}")
    page.reload()
    expect(page.locator("#feed")).to_have_text("Live")
    link = row.get_by_role("link")
    link.focus()
    link.select_text()
    scrolled = page.evaluate("window.sameDocument = true; scrollY")

    demo.request("PATCH", "queues/root.zoo/", json={"max": {"cpu": 9}}).raise_for_status()

    expect(row).to_contain_text("of 9 cores")
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    assert scrolled > 0
    assert page.evaluate("[window.sameDocument, String(getSelection())]") == [True, "zoo"]


@pytest.mark.slow
def test_filters_are_kept_in_the_url_and_survive_updates(page, demo):
    add_queue(demo, "root.aviary", 1)
    page.goto(f"{demo.url}/queues/")
    names = page.locator("#page td:first-child > a")
    page.get_by_label("Name").press_sequentially("avia")

    expect(page).to_have_url(f"{demo.url}/queues/?name=avia")
    expect(names).to_have_text(["root.aviary"])
    add_queue(demo, "root.aviation", 1)
    expect(names).to_have_text(["root.aviary", "root.aviation"])
    page.keyboard.type("t")
    expect(names).to_have_text(["root.aviation"])

    page.reload()
    expect(page.get_by_label("Name")).to_have_value("aviat")
    expect(names).to_have_text(["root.aviation"])


def test_the_keyboard_reaches_every_control_and_its_place_is_always_marked(page, demo):
    page.goto(f"{demo.url}/reservations/?name=nothing")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
    for control in page.locator(":is(a, button, input, select):visible").all()[1:]:
        page.keyboard.press("Tab")
        expect(control).to_be_focused()
        expect(control).to_have_css("outline-style", "solid")

    page.get_by_role("link", name="Skip to content").press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Pod or workload", exact=True)).to_be_focused()


@pytest.mark.slow
def test_an_update_keeps_a_tables_sideways_scroll_and_a_half_typed_search(page, demo):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{demo.url}/queues/")
    table = page.locator("#page .scrolls")
    table.evaluate("table => table.scrollTo(120, 0)")
    page.keyboard.type("/root.mu")

    add_queue(demo, "root.museum", 1)
    expect(table).to_contain_text("museum")
    page.keyboard.type("seum")
    expect(table).to_have_js_property("scrollLeft", 120)
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{demo.url}/queues/root.museum/")


def test_only_changed_regions_are_fetched_unless_a_message_was_missed(page, demo):
    feed = ScriptedFeed(page, f"{demo.url}/")

    feed.send(1, "evictions")
    assert feed.next_fetch() == {"attention"}
    feed.send(2, "nodes")
    assert feed.next_fetch() == {"models", "summary", "teams"}
    feed.send(4, "evictions")
    assert feed.next_fetch() == feed.everything


@pytest.mark.slow
def test_a_hidden_tab_fetches_nothing_until_it_is_shown(page, demo):
    feed = ScriptedFeed(page, f"{demo.url}/")
    hide = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hide, True)
    for sequence in range(1, 20):
        feed.send(sequence, "tasks")
        page.clock.run_for(1000)
    assert feed.fetched == []

    page.evaluate(hide, False)
    assert feed.next_fetch() == feed.everything


@pytest.mark.slow
def test_a_silent_feed_is_reported_and_replaced(page, demo):
    feed = ScriptedFeed(page, f"{demo.url}/nodes/")
    notice = page.locator("#feed-notice")
    expect(notice).to_be_hidden()

    page.clock.run_for(7000)
    until(lambda: page.clock.run_for(200) or notice.is_visible(), "the notice")
    until(lambda: page.clock.run_for(200) or len(feed.sockets) == 2, "a second socket")
    expect(notice).to_be_hidden()


@pytest.mark.slow
def test_an_ended_login_leads_to_the_login_page_and_back(page, demo):
    page.goto(f"{demo.url}/pods/?state=waiting")
    page.context.clear_cookies()

    expect(page).to_have_url(re.compile(r"/login/\?next="))
    sign_in(page, demo)
    expect(page).to_have_url(f"{demo.url}/pods/?state=waiting")


@pytest.mark.slow
def test_one_toggle_sets_the_theme_of_the_dashboard_and_the_admin(page, demo):
    page.goto(f"{demo.url}/reservations/")
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.get_by_role("button", name="Change theme").press("Enter")
    assert page.evaluate(background) != light

    page.goto(f"{demo.url}/admin/")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


@pytest.mark.slow
def test_no_page_logs_an_error_or_overflows_a_phone(page, demo):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(demo.url)
    links = page.get_by_role("navigation", name="Main").get_by_role("link")
    lists = [
        link.get_attribute("href")
        for link in links.all()
        if link.inner_text() not in ("API", "Admin", "Your tokens")
    ]

    def check(url):
        assert page.goto(demo.url + url).ok, url
        expect(page.locator("#feed")).to_have_text("Live")
        assert page.evaluate("document.documentElement.scrollWidth") == 375, url
        linked = page.eval_on_selector_all("td:first-child a", "a => a.map(a => a.pathname)")
        return [each for each in linked if each not in lists]

    details = {found[0] for url in lists if (found := check(url))}
    for url in details:
        check(url)

    assert {url.split("/")[1] for url in details} >= {"queues", "pods", "applications", "nodes"}
    check("/queues/root/")
    expect(page.locator("usage-chart canvas").first).to_be_visible()
    assert page.errors == []


@pytest.mark.slow
def test_the_api_page_tries_a_route_with_the_login(page, demo):
    page.goto(demo.url)
    page.get_by_role("link", name="API").click()
    route = page.locator("#operations-health-health_retrieve")
    route.get_by_role("button").first.click()
    route.get_by_role("button", name="Try it out").click()
    route.get_by_role("button", name="Execute").click()

    expect(route.locator(".live-responses-table")).to_contain_text('"scheduling": true')
    assert page.errors == []


@pytest.mark.slow
def test_the_page_says_when_its_server_has_gone_and_recovers(blank_page, tmp_path):
    page, product = blank_page, Product(tmp_path)
    notice = page.locator("#feed-notice")
    with product.start("up", "--simulate") as process:
        page.goto(printed_link(process))
        sign_in(page, product)
        expect(page.locator("#feed")).to_have_text("Live")

    expect(notice).to_be_visible()
    expect(notice).to_contain_text(re.compile(r"has dropped.*This data is [1-9]\d* s old", re.S))
    expect(page.get_by_role("heading", name="Needs attention")).to_be_visible()

    with product.start("up", "--simulate"):
        expect(notice).to_be_hidden(timeout=60_000)
