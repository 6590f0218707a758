"""The nodes page of a cluster with accelerators: its figures, its map and its tables."""

import json

import pytest
from django.core.cache import cache

from tests.support.people import bearer, person
from tests.support.web import rows
from tests.support.web.pages import Seen

pytestmark = pytest.mark.django_db

NOT_READY = [{"key": "node.kubernetes.io/not-ready", "value": "", "effect": "NoSchedule"}]


@pytest.fixture
def cluster():
    cache.clear()
    east, west = {"domain": ("east", "r10")}, {"domain": ("east", "r2")}
    rows.gpu_node("n10", {"root.a": 4, "root.b.secret": 1, "root.c": 1}, stranded=2, **east)
    rows.gpu_node("n9", foreign=1, reserved=4, **east)
    rows.gpu_node("idle", flavor="l4", **west)
    rows.gpu_node("drained", flavor="l4", cordoned=True, **west)
    rows.gpu_node("lost", {"root.a": 2}, flavor="l4", taints=NOT_READY, stranded=6, **west)
    rows.node("cpu", domain=["east", "r2"])


def picture(page):
    return json.loads(page.html.select_one("cluster-map")["data-map"])


def groups(page):
    return {
        group["title"]: [node[0] for node in group["nodes"]] for group in picture(page)["groups"]
    }


def cells(page, name):
    data = picture(page)
    look = next(node[1] for group in data["groups"] for node in group["nodes"] if node[0] == name)
    return [
        [(data["kinds"][kind]["caption"], count) for kind, count in runs]
        for _, runs in data["looks"][look]["strips"]
    ]


def marks(page):
    nodes = (node for group in picture(page)["groups"] for node in group["nodes"])
    return {node[0]: node[2] for node in nodes if node[2:]}


def queues(page):
    return sorted(page.texts(".legend a"))


def test_a_cluster_without_accelerators_has_only_its_list(visit):
    rows.node("cpu")
    page = visit("/nodes/")
    assert [page.text(region) for region in ("#map", "#flavors", "#domains")] == [""] * 3
    assert [box["name"] for box in page.html.select(".filters [name]")] == [
        "name",
        "label",
        "offers",
        "show",
    ]
    assert page.texts("th") == ["Node", "CPU", "Memory", "Pods", "Taints"]
    assert visit("/").text("#models") == ""


def test_flavors_without_accelerators_get_totals_but_no_map(visit):
    rows.node("cheap", flavor="spot", allocated={"cpu": 2000})
    page = visit("/nodes/")
    assert page.texts("#flavors tbody tr") == ["spot 1 2 of 8 cores 0 of 32 GiB"]
    assert page.text("#map") == ""


def test_the_figures_count_each_gpu_once_and_only_usable_nodes_as_free(cluster, visit):
    page = visit("/nodes/")
    assert page.texts("#map .tile b") == ["1", "9", "11", "4", "2"]
    assert "14 more are on nodes that are cordoned, unready or in maintenance" in page.text("#map")
    assert [row.split()[:3] for row in page.texts("#flavors tbody tr")] == [
        ["h100", "2", "0"],
        ["l4", "3", "1"],
        ["No", "flavor", "1"],
    ]
    assert page.names("domains") == ["east / r2", "east / r10"]
    assert "4 root.a · 1 root.b.secret · 1 root.c · 2 stranded" in page.text("#node-n10")
    assert visit("/").texts("#models tbody tr") == [
        "h100 2 0 7 of 16 3 4 2",
        "l4 3 1 2 of 24 8 and 14 unavailable 0 0",
    ]


def test_nodes_are_grouped_by_domain_in_natural_order(cluster, visit):
    page = visit("/nodes/")
    assert list(groups(page).items()) == [
        ("r2", ["drained", "idle", "lost"]),
        ("r10", ["n9", "n10"]),
    ]
    assert cells(page, "n9") == [[("Other schedulers", 1), ("Reserved", 4), ("Free", 3)]]


@pytest.mark.parametrize(
    ("domains", "expected"),
    [
        ([(), ()], {"h100": ["a"], "l4": ["b"]}),
        ([("",), ("",)], {"h100": ["a"], "l4": ["b"]}),
        ([("r1", "a"), ("r1", "b")], {"r1": ["a", "b"]}),
        ([("",), ("r1",)], {"r1": ["b"], "Not labelled": ["a"]}),
    ],
    ids=["no-topology", "no-labels", "a-level-of-hosts", "one-unlabelled"],
)
def test_only_a_topology_that_groups_nodes_is_drawn(visit, domains, expected):
    rows.gpu_node("a", domain=domains[0])
    rows.gpu_node("b", domain=domains[1], flavor="l4")
    assert groups(visit("/nodes/")) == expected


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"gpus": "free"}, ["idle"]),
        ({"gpus": "stranded"}, ["n10"]),
        ({"flavor": "h100"}, ["n10", "n9"]),
        ({"domain": "east/r10"}, ["n10", "n9"]),
        ({"domain": "east", "offers": rows.GPU}, ["drained", "idle", "lost", "n10", "n9"]),
    ],
)
def test_a_filter_narrows_the_map_and_the_list_alike(cluster, visit, query, names):
    page = visit("/nodes/", **query)
    assert page.names("page") == names
    assert sorted(name for group in groups(page).values() for name in group) == names


def test_other_teams_queues_are_neither_named_nor_told_apart(cluster, client):
    reader = bearer(person("vic", views="root.a"))
    for url in ("/", "/nodes/n10/", "/nodes/?queue=root.b", "/nodes/"):
        response = client.get(url, headers=reader)
        assert not [name for name in ("secret", "root.c") if name in response.text]
    assert cells(Seen(response), "n10") == [[("root.a", 4), ("Other teams", 2), ("Stranded", 2)]]


def test_shares_are_not_added_to_whole_gpus(visit):
    shares = "nvidia.com/gpu.shared"
    rows.gpu_node("whole", {"root.a": 2})
    mixed = rows.gpu_node("mixed", {"root.a": 300}, 400, resource=shares)
    mixed.accelerators[rows.GPU] = {"total": 2}
    mixed.save()
    page = visit("/nodes/")
    assert f"2 of 10 GPUs and 300 of 400 {shares}" in page.text("#map")
    assert cells(page, "mixed") == [[("Free", 2)], [("root.a", 300), ("Free", 100)]]
    assert visit("/nodes/", offers=shares).texts("#map .tile b")[1] == "300"


def test_a_node_that_lost_a_device_in_use_has_none_free(visit):
    rows.gpu_node("n", {"root.a": 8}, total=7)
    assert cells(visit("/nodes/"), "n") == [[("root.a", 8)]]


def test_the_largest_queues_get_colours_and_parents_stand_in_for_too_many(visit):
    rows.gpu_node("n1", {f"root.a.u{n}": n for n in range(1, 11)}, total=99)
    page = visit("/nodes/")
    assert queues(page) == sorted(f"root.a.u{n}" for n in range(3, 11))
    assert len({kind["style"] for kind in picture(page)["kinds"] if kind["letter"]}) == 8
    assert page.text("#legend-other-queues") == "Other queues 3"

    rows.gpu_node("n2", {f"root.b.u{n}": 1 for n in range(7)})
    assert queues(visit("/nodes/")) == ["root.a", "root.b"]
    assert queues(visit("/nodes/", queue="root.b")) == [f"root.b.u{n}" for n in range(7)]


@pytest.mark.parametrize(
    "start", ["/workloads/team/Job/train/", "/applications/team/ring/", "/reservations/"]
)
def test_a_link_lights_a_gangs_nodes_and_those_reserved_for_it(cluster, visit, start):
    member = {"application": "ring", **rows.of("Job/train")}
    rows.pod("runs", node="n10", **member)
    rows.pod("ended", "finished", node="idle", **member)
    rows.pod("waits", "unschedulable", **member)
    rows.pod("stranger", node="lost")
    rows.reservation("waits", members=2, nodes=["n9"], **member)

    page = visit(visit(start).link("Show its nodes"))

    assert marks(page) == {"n10": "runs-here", "n9": "reserved-here"}
    assert "runs on 1 node in 1 domain. Room on 1 node is reserved" in page.text("#highlight")
    assert page.names("page") == ["n10", "n9"]
    assert "Reserved" in page.text("#node-n9 .badge")


@pytest.mark.parametrize(
    "query", [{"workload": "team/Job/train"}, {"application": "team/ring"}, {"pod": "uid-runs"}]
)
def test_another_teams_gang_is_as_unknown_as_one_that_does_not_exist(cluster, client, query):
    reader = bearer(person("vic", views="root.a"))
    before = Seen(client.get("/nodes/", query, headers=reader))
    rows.pod("runs", node="n10", queue="root.c", application="ring", **rows.of("Job/train"))
    rows.reservation("runs", queue="root.c", nodes=["n9"])
    after = Seen(client.get("/nodes/", query, headers=reader))
    assert (after.text(), marks(after)) == (before.text(), {})
    assert "Nothing that you can see is named" in after.text("#highlight")


@pytest.mark.parametrize("value", ["\0", "/", "//", "x" * 2000, "<b>/%/.."])
def test_no_name_to_highlight_breaks_the_page(cluster, visit, value):
    for parameter in ("workload", "application", "pod", "queue"):
        assert marks(visit("/nodes/", **{parameter: value})) == {}


def test_a_large_map_costs_a_few_bytes_a_node_and_starts_with_the_lit_domain(visit):
    for number in range(200):
        rows.gpu_node(f"n{number}", {"root.a": number % 8 + 1}, domain=[f"r{number // 20}"])
    rows.pod("p", node="n150")
    page = visit("/nodes/", pod="uid-p")
    assert list(groups(page))[:2] == ["r7", "r0"]
    assert len(picture(page)["looks"]) == 8
    assert len(page.html.select_one("cluster-map")["data-map"]) < 200 * 30
