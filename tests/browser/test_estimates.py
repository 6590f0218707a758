"""A queue's timeline and a pod's estimate in Chromium, on a real API server."""

import pytest
from playwright.sync_api import expect

from scheduler.cluster.simulator.manifests import node, pod
from tests.support.product import Product
from tests.support.web.accessibility import faults
from tests.support.web.browser import open_signed_in

EAGER = """
partitions:
  - queues:
      - {name: root, submitacl: "*", queues: [{name: a, properties: {reservation.delay: 1s}}]}
"""


def limited(name, cpu, seconds):
    return pod(name, cpu, queue="root.a", activeDeadlineSeconds=seconds)


@pytest.mark.slow
def test_the_timeline_follows_new_pods_and_leads_to_an_estimate(tmp_path, kube, blank_page):
    page, product = blank_page, Product(tmp_path / "berthline")
    kube.create_all(node("n1", cpu="5"), limited("now", "4", 3600), pod("web", queue="root.a"))
    flags = ["--kubeconfig", kube.kubeconfig, "--queues", product.queue_file(EAGER)]

    with product.scheduling("up", *flags) as up:
        up.until(lambda: len(product.get("tasks/", state="bound")["results"]) == 2)
        open_signed_in(page, product, "/queues/root.a/")
        expect(page.locator(".lanes > strong")).to_have_text(["Running"])

        kube.create(limited("next", "4", 1800))
        expect(page.locator(".lanes > strong")).to_have_text(["Running", "Reserved"])
        page.get_by_text("The timeline as a table").click()
        found = faults(page)

        page.locator("#timeline").get_by_role("link", name="next").click()
        expect(page.locator("#estimate")).to_contain_text("Expected to start in 59 min")
        assert found + faults(page) == []
