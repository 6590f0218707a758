"""Previewing, adding and removing a maintenance window in Chromium, on a real API server."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from scheduler.cluster.simulator.manifests import node, pod
from tests.support.product import Product
from tests.support.web.accessibility import faults
from tests.support.web.browser import open_signed_in

GUARANTEED = """
partitions:
  - queues:
      - name: root
        submitacl: "*"
        queues: [{name: a, resources: {guaranteed: {vcore: 12}}}]
"""


@pytest.mark.slow
def test_a_window_is_previewed_added_and_removed(tmp_path, kube, blank_page):
    page, product = blank_page, Product(tmp_path / "berthline")
    kube.create_all(*(node(f"n-{rack}", cpu="8", labels={"rack": rack}) for rack in "xy"))
    kube.create(pod("notebook", queue="root.a", nodeSelector={"rack": "x"}))
    flags = ["--kubeconfig", kube.kubeconfig, "--queues", product.queue_file(GUARANTEED)]
    day = (datetime.now(UTC) + timedelta(days=2)).date()

    with product.scheduling("up", *flags) as up:
        up.until(lambda: product.get("tasks/", state="bound")["results"])
        open_signed_in(page, product, "/maintenance/")
        page.get_by_label("Node selector").fill("rack notin (y)")
        page.get_by_label("From").fill(f"{day}T09:00")
        page.get_by_label("Until").fill(f"{day}T13:00")
        page.get_by_label("Lead time").fill("3d")
        page.get_by_label("Reason").fill("New switch")
        page.keyboard.press("Enter")  # This only previews.
        expect(page.locator("#workloads")).to_contain_text("Pod/notebook")
        expect(page.locator("#guarantees")).to_contain_text("12 cores")
        expect(page.locator("#windows")).to_contain_text("No maintenance is planned")
        found = faults(page)

        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.locator("#summary")).to_contain_text("New switch")
        found += faults(page)
        for path, region in {
            "/": "attention",
            "/nodes/n-x/": "maintenance",
            "/nodes/": "page",
        }.items():
            page.goto(product.url + path)
            expect(page.locator(f"#{region}")).to_contain_text("Maintenance")
            found += faults(page)

        page.get_by_role("link", name="Maintenance", exact=True).click()
        expect(page.locator("#feed")).to_have_text("Live")
        window = {"selector": "rack=y", "since": f"{day}T09:00", "until": f"{day}T10:00"}
        product.request("POST", "maintenance/", json=window).raise_for_status()
        expect(page.locator("#windows tbody tr")).to_have_count(2)
        page.set_viewport_size({"width": 1280, "height": 800})
        remove = page.get_by_role("button", name="Remove").first
        expect(remove).to_be_in_viewport(ratio=1)
        remove.click()
        expect(page.locator("#ended")).to_contain_text("removed by admin")
        assert found + faults(page) == []
