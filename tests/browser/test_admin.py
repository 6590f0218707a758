"""The admin site in Chromium, beside a scheduler on a real API server."""

import pytest
import yaml
from playwright.sync_api import expect

from scheduler.cluster.simulator.manifests import node, pod
from tests.support.e2e.scenes import TWO_CORES
from tests.support.product import Product, printed_link
from tests.support.web.browser import add_user, gpus, open_signed_in, reloads, sign_in


@pytest.fixture
def product(tmp_path):
    return Product(tmp_path / "berthline")


@pytest.mark.slow
def test_a_quota_raised_in_the_admin_drains_the_skipped_page(product, kube, blank_page):
    names = [f"job-{n}" for n in range(5)]
    kube.create_all(node("n1", cpu="8"), *(pod(name, cpu="1", queue="root.a") for name in names))
    flags = ["--kubeconfig", kube.kubeconfig, "--queues", product.queue_file(TWO_CORES)]

    with product.scheduling("up", *flags) as up:
        skipped = blank_page
        open_signed_in(skipped, product, "/skipped/")
        expect(skipped.locator("#pods tbody tr")).to_have_count(3)
        expect(skipped.locator("#feed")).to_have_text("Live")
        loads = reloads(skipped)

        admin = skipped.context.new_page()
        admin.goto(f"{product.url}/queues/root.a/")
        admin.get_by_role("link", name="Edit quota").click()
        cpu = admin.locator("#quota-group tr:has([value=cpu])")
        expect(cpu.locator(".number")).to_have_text(["2 cores", "3 cores"])
        cpu.get_by_label("Max").fill("5")
        admin.get_by_role("button", name="Save").click()

        expect(admin.locator("#rollout")).to_have_text("Revision 2 has been applied")
        expect(skipped.get_by_text("No pod is skipped")).to_be_visible()
        assert loads == []
        up.until(lambda: all(kube.node_of(name) == "n1" for name in names))


@pytest.mark.slow
def test_a_queue_added_with_no_scheduler_shows_as_applied_once_one_starts(
    product, kube, redis_url, blank_page
):
    product.variables["REDIS_URL"] = redis_url
    assert product.run("migrate").returncode == 0
    page = blank_page

    with product.start("web") as web:
        printed_link(web)
        open_signed_in(page, product, "/admin/scheduler/queue/add/")
        page.get_by_label("Name").fill("etl")
        quota, limits = page.locator("#quota-group"), page.locator("#limits-group")
        quota.get_by_role("button", name="Add a resource").click()
        quota.get_by_role("textbox", name="Resource").last.fill("nvidia.com/gpu")
        quota.get_by_role("textbox", name="Max").last.fill("4")
        for user in ("mistake", "ana"):
            limits.get_by_role("button", name="Add a limit").click()
            limits.get_by_role("textbox", name="Users").last.fill(user)
            limits.get_by_role("textbox", name="Max resources").last.fill("memory=10Gb")
        limits.get_by_role("button", name="Remove").first.click()
        page.get_by_role("button", name="Save").click()

        amounts = limits.get_by_role("textbox", name="Max resources")
        expect(amounts).to_have_accessible_description(
            "'10Gb' is not an amount. Write 10Gi for powers of 1024, or 10G for powers of 1000."
        )
        amounts.fill("memory=10Gi")
        page.get_by_role("button", name="Save").click()
        rollout = page.locator("#rollout")
        expect(rollout).to_have_text("No scheduler is running: revision 1 waits for one")
        loads = reloads(page)

        with product.start("scheduler", "--kubeconfig", kube.kubeconfig):
            expect(rollout).to_have_text("Revision 1 has been applied", timeout=60_000)
        assert (loads, page.errors) == ([], [])

        [root] = yaml.safe_load(product.request("GET", "config/").text)["partitions"][0]["queues"]
        assert root["queues"] == [
            {
                "name": "etl",
                "resources": {"max": {"nvidia.com/gpu": 4}},
                "limits": [{"users": ["ana"], "maxresources": {"memory": "10Gi"}}],
            }
        ]


@pytest.mark.slow
def test_an_administrator_declares_models_and_a_lead_limits_one(product, kube, blank_page):
    def gpu_node(name, model):
        labels = {"nvidia.com/gpu.product": model, "rack": name[0]}
        return node(name, extra=gpus(8), labels=labels)

    h100s = [gpu_node(f"a{n}", "NVIDIA-H100-80GB-HBM3") for n in range(5)]
    kube.create_all(*h100s, gpu_node("b0", "NVIDIA-L4"), node("cpu0"))
    flags = ["--kubeconfig", kube.kubeconfig, "--queues", product.queue_file(TWO_CORES)]
    page = blank_page

    with product.scheduling("up", *flags) as up:
        up.until(lambda: len(product.get("nodes/")["results"]) == 7)
        open_signed_in(page, product, "/admin/hardware/")
        page.get_by_label("nvidia-h100-80gb-hbm3: 5 nodes").check()
        expect(page.locator(".left-out")).to_contain_text("1 node of the model nvidia-l4")

        flavors = page.locator("#flavors-group")
        flavors.get_by_role("button", name="Add a flavor").click()
        flavors.get_by_role("textbox", name="Name").fill("l4")
        flavors.get_by_role("textbox", name="Node labels").fill("nvidia.com/gpu.product=NVIDIA-L4")
        page.get_by_label("Levels").fill("rack")
        expect(page.locator("#matches")).to_contain_text("rack: 2 domains")
        expect(page.locator(".left-out")).to_have_count(0)
        page.get_by_role("button", name="Save").click()
        expect(flavors.locator(".has_original .number")).to_have_text(
            ["1 node (b0)", "5 nodes (a0, a1, a2 and 2 more)"]
        )

        add_user(page, product, "lea", leads="root.a")
        page.context.clear_cookies()
        page.goto(f"{product.url}/admin/scheduler/queue/root.a/change/")
        sign_in(page, product, "lea")
        expect(page.locator(".admin-tabs a")).to_have_text(["Queues", "Revisions"])
        quota = page.locator("#quota-group")
        quota.get_by_role("button", name="Add a resource").click()
        quota.get_by_role("combobox", name="Resource").fill("pods@l4")
        quota.get_by_role("textbox", name="Max").last.fill("3")
        expect(page.locator("#preview")).to_contain_text("max pods@l4")
        page.get_by_role("button", name="Save").click()
        up.until(lambda: product.get("queues/root.a/")["max"] == {"cpu": 2, "pods@l4": 3})
