"""`resource@flavor` on the pages: shown where it helps, and never counted twice."""

import json

import pytest

from dashboard import wording
from tests.support.web import rows
from tests.support.web.rows import GPU

pytestmark = pytest.mark.django_db

H100, L4, CARD = f"{GPU}@h100", f"{GPU}@l4", "example.com/card"
HELD = {"cpu": 3000, "cpu@h100": 2000, "cpu@l4": 1000, GPU: 6, H100: 4, L4: 2}
HELD |= {"pods": 2, "pods@h100": 1, "pods@l4": 1}


@pytest.mark.parametrize(
    ("resources", "words"),
    [
        (HELD, "3 cores · 6 GPUs (4 h100, 2 l4)"),
        ({GPU: 8, H100: 8, "rdma/hca": 1, "rdma/hca@h100": 1}, "8 GPUs (h100) · 1 rdma/hca"),
        ({GPU: 8, H100: 2}, "8 GPUs (2 h100)"),
        ({CARD: 1, f"{CARD}@x": 1}, f"1 {CARD} (x)"),
        ({"pods": 1, "pods@spot": 1}, "1 pod"),
        ({"cpu@spot": 1500}, "1.5 cores (spot)"),
    ],
)
def test_what_pods_hold_is_split_by_flavor_only_for_accelerators(resources, words):
    assert wording.amounts(resources) == words


def test_tables_show_the_flavors_that_a_quota_names_and_a_queues_page_adds_models(visit):
    rows.gpu_node("n1")
    rows.queue("root.a", allocated=HELD, max={"cpu@l4": 4000})
    rows.usage("ana", used=HELD, max={H100: 5})

    assert visit("/queues/").texts("th.resource") == ["CPU", "CPU (l4)", "Memory", "GPU"]
    assert visit("/usage/").texts("th.resource") == ["CPU", "Memory", "GPU", "GPU (h100)"]
    page = visit("/queues/root.a/")
    assert page.texts("#summary td:first-child") == [
        *("CPU", "CPU (l4)", "Memory", "GPU", "GPU (h100)", "GPU (l4)")
    ]
    assert "1 core of 4 cores" in page.text("#summary")
    # With no limit, a model's bar runs to the number that the cluster has.
    assert page.html.select("#summary tbody tr")[4].select_one(".used")["width"] == "50.0%"


def test_a_model_is_charted_unless_it_is_all_that_was_used(visit):
    rows.queue("root.a", max={"cpu@h100": 9000}), rows.queue("root.b")
    rows.sample("root.a", rows.ago(minutes=1), allocated=HELD, pending={"cpu": 1000})
    rows.sample("root.b", rows.ago(minutes=1), allocated={GPU: 4, H100: 4})

    def charts(path):
        figures = visit(f"/queues/{path}/").html.select("figure")
        return {
            each["id"].removeprefix("chart-"): json.loads(each.find("usage-chart")["data-plot"])
            for each in figures
        }

    mixed = charts("root.a")
    assert list(mixed) == ["cpu", "cpu@h100", "memory", GPU, H100, L4]
    series = mixed["cpu@h100"]["series"]
    assert (list(series), series["Max"][0]) == (["Used", "Peak", "Max"], 9)
    assert list(charts("root.b")) == ["cpu", "memory", GPU]


def test_a_flavors_quota_and_guarantee_raise_their_warnings(visit):
    rows.queue("root.a", allocated=HELD, max={GPU: 5, H100: 1}, over_quota=True)
    rows.queue("root.b", guaranteed={H100: 8}, pending={GPU: 2})
    text = visit("/").text("#attention")
    assert "It holds 1 GPU · 3 GPUs (h100) more than its max" in text
    assert "Short by 2 GPUs (h100)" in text


def test_the_devices_of_claims_count_in_the_clusters_capacity(visit):
    rows.gpu_node("n1", {"root.a": 2}, resource=CARD, foreign=1)
    for url in ("/", "/nodes/n1/"):
        assert f"{CARD} 38% 3 of 8" in visit(url).texts("#summary .tile")


def test_the_report_splits_gpu_hours_by_model(visit):
    rows.interval("p", "root.a", "ana", {name: amount * 3600 for name, amount in HELD.items()})
    page = visit("/report/")
    assert page.texts(".tile")[0] == f"GPU-hours 6.00 6.00 of {GPU} 4.00 on h100 2.00 on l4"
    assert page.texts(".report tr") == [
        "Queue GPU-hours of which h100 of which l4 Core-hours GiB-hours",
        "root.a 6.00 4.00 2.00 3.00 0",
    ]
