"""The map of the cluster, as Chromium draws it from given rows."""

import pytest
from playwright.sync_api import expect

from scheduler.models import Node
from tests.support.web import rows
from tests.support.web.accessibility import faults
from tests.support.web.stored_pages import database_calls_beside_playwright, show

__all__ = ["database_calls_beside_playwright", "show"]

pytestmark = pytest.mark.slow

WIDTHS = "cells => cells.map(cell => [cell.classList[1], cell.getBoundingClientRect().width])"
CELL = 18


def node(page, name):
    return page.locator(f"cluster-map .node[data-name='{name}']")


def cells(page, name):
    runs = node(page, name).locator(".cells").evaluate_all(WIDTHS)
    return [(kind.rstrip("-0123456789"), round(width / CELL)) for kind, width in runs]


def refetch(page):
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_each_gpu_is_drawn_described_and_kept_up_to_date(show):
    rack = {"domain": ("east", "r1")}
    rows.gpu_node("busy", {"root.a": 3, "root.b": 1}, foreign=1, reserved=1, stranded=2, **rack)
    rows.gpu_node("idle", **rack)
    rows.gpu_node("sliced", {"root.a": 100}, 400, resource="nvidia.com/gpu.shared", **rack)
    page = show("/nodes/", ["root.a"])

    assert cells(page, "busy") == [
        ("queue", 3),
        ("other-teams", 1),
        ("other-schedulers", 1),
        ("reserved", 1),
        ("stranded", 2),
    ]
    assert cells(page, "sliced") == [("queue", 2), ("free", 6)]
    expect(page.locator("cluster-map .whole")).to_have_attribute("data-name", "idle")
    node(page, "busy").hover()
    tip = page.locator(".tip > div")
    expect(tip.first).to_have_text("root.a3")

    node(page, "idle").evaluate("node => { node.firstChild.untouched = true }")
    Node.objects.filter(name__in=["busy", "sliced"]).delete()
    rows.gpu_node("busy", {"root.a": 8}, **rack)
    refetch(page)
    expect(tip).to_have_text(["root.a8"])
    expect(page.locator("cluster-map .node")).to_have_count(2)
    assert node(page, "idle").evaluate("node => node.firstChild.untouched")

    node(page, "idle").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("idle")


def test_a_gang_stays_lit_while_the_nodes_are_filtered(show):
    for name in ("one", "two", "three"):
        rows.gpu_node(name, {"root.a": 1}, flavor="l4" if name == "three" else "h100")
    rows.pod("member", node="one", **rows.of("Job/train"))
    rows.reservation("member", nodes=["two"])
    page = show("/workloads/team/Job/train/")
    page.get_by_role("link", name="Show its nodes").first.click()

    opacity = {"one": "1", "two": "1", "three": "0.3"}
    page.mouse.move(0, 0)
    for name, value in opacity.items():
        expect(node(page, name).locator(".bars")).to_have_css("opacity", value)
    expect(node(page, "one").locator(".bars")).to_have_css("outline-style", "solid")
    expect(node(page, "two").locator(".bars")).to_have_css("outline-style", "dashed")
    assert [fault for fault in faults(page) if "WebSocket" not in fault] == []

    page.get_by_role("searchbox", name="Flavor").fill("h100")
    expect(page.locator("cluster-map .node")).to_have_count(2)
    expect(page.locator("cluster-map .runs-here")).to_have_attribute("data-name", "one")
