"""Setting a budget and a half-life, and reading the result on the queue's page."""

import pytest
from playwright.sync_api import expect

from tests.support.web.accessibility import faults

pytestmark = pytest.mark.slow


def test_a_budget_and_a_half_life_are_set_and_shown(page, demo):
    page.goto(f"{demo.url}/admin/scheduler/queue/root.ml/change/")
    for section in ("Budget", "Properties"):
        page.locator(f"details:has(h2:text-is('{section}'))").evaluate("each => each.open = true")
    page.locator("#budget-group tr:has([value=cpu])").get_by_label("Hours").fill("0.001")
    page.locator("#budget-group tr:has([value=memory])").get_by_label("Hours").fill("90000000")
    half_life = page.locator("[name='properties-fairshare.halflife']")
    half_life.fill("6h")
    with page.expect_navigation():
        half_life.press("Enter")

    page.goto(f"{demo.url}/queues/root.ml/")
    expect(page.locator("#budgets")).to_contain_text("The budget of root.ml is spent for CPU.")
    expect(page.locator("#fair-share")).to_contain_text("Fair share among its child queues")
    found = faults(page)
    page.get_by_role("link", name="Edit quota").click()
    expect(page.locator("#budget-group tr:has([value=cpu])")).to_contain_text("Spent")
    assert found + faults(page) == []
