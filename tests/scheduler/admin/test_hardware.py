import pytest

from scheduler.core.api.config import DeviceResource, Flavor
from scheduler.models import Node, Queue
from scheduler.services import revisions
from tests.support.web.admin_pages import Page, newest

GPU, PRODUCT = "nvidia.com/gpu", "nvidia.com/gpu.product"
FILE = """\
partitions:
  - flavors:
      - {name: spot, nodelabels: {spot: "true"}}  # Cheap
      - {name: h100, nodelabels: {nvidia.com/gpu.product: H100}}
    topology: [zone, rack]
    queues:
      - name: ml
        submitacl: "*"
        resources: {max: {nvidia.com/gpu@h100: 8}}
"""


@pytest.fixture(autouse=True)
def nodes(db):
    for name, labels in {
        "a": {PRODUCT: "H100", "zone": "1", "rack": "x"},
        "b": {PRODUCT: "H100", "zone": "2", "rack": "x", "spot": "true"},
        "c": {PRODUCT: "L4", "zone": "2"},
        "d": {"spot": "true"},
    }.items():
        accelerators = {GPU: {"total": 8}} if PRODUCT in labels else {}
        Node.objects.create(name=name, labels=labels, accelerators=accelerators)


@pytest.fixture
def page(admin_client):
    revisions.submit(FILE.encode(), "git")
    return Page.open(admin_client, "hardware")


def test_a_node_is_shown_under_the_first_flavor_that_matches(page):
    assert page.text("#flavors-group td.number") == "2 nodes (b, d) 1 node (a)"
    assert page.text("#levels") == (
        "zone: 2 domains, and 1 node without this label "
        "rack: 2 domains, and 2 nodes without this label"
    )
    assert page.text("#id_models") == f"l4: 1 node with {PRODUCT}=L4"
    assert not page.text("#automatic")
    assert "Nothing was changed" in page.save().text()


def test_reordering_is_previewed_and_keeps_comments(page):
    previewed = page.save({"flavors-0-ORDER": "2"}, preview="page").text("#matches p")
    assert "h100: 2 nodes (a, b) spot: 1 node (d) No flavor: 1 node (c)" in previewed

    page.save({"flavors-1-ORDER": "1"})
    lines = FILE.splitlines()
    lines[2:4] = lines[3], lines[2]
    assert revisions.current().text.splitlines() == lines


def test_the_first_flavor_ends_the_automatic_ones(admin_client):
    page = Page.open(admin_client, "hardware")
    assert "ends all the automatic ones" in page.text("#automatic")

    left_out = page.save(models=f"{PRODUCT}=H100", preview="page").text(".left-out")
    assert "1 node of the model l4 would have no flavor" in left_out
    page.save(models=[f"{PRODUCT}=H100", f"{PRODUCT}=L4"])
    assert revisions.current().config.flavors == (
        Flavor("h100", {PRODUCT: "H100"}),
        Flavor("l4", {PRODUCT: "L4"}),
    )


def test_rows_are_added_and_removed(page):
    page.add_row("flavors", name="edge", node_labels="edge=, Zone = 9", ORDER="1")
    page.add_row("devices", device_class="gpu.a.io", resource="a.io/gpu").add_row("devices")
    page.save({"flavors-0-DELETE": "on"}, topology="rack")

    config = revisions.current().config
    assert config.flavors == (
        Flavor("edge", {"edge": "", "Zone": "9"}),
        Flavor("h100", {PRODUCT: "H100"}),
    )
    assert (config.topology, config.devices) == (
        ("rack",),
        (DeviceResource("gpu.a.io", "a.io/gpu"),),
    )


@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({"flavors-0-name": "Spot", "flavors-0-ORDER": "5"}, "flavors-0-name", "Write spot"),
        ({"flavors-0-node_labels": "spot"}, "flavors-0-node_labels", "label=value"),
        ({"flavors-0-node_labels": ""}, "flavors-0-node_labels", "no node labels"),
        ({"flavors-0-node_labels": "=x"}, "flavors-0-node_labels", "not the key"),
        ({"flavors-0-name": "l4", "models": f"{PRODUCT}=L4"}, "models", "two flavors"),
        ({"topology": "zone rack"}, "topology", "not the key"),
        ({"flavors-1-DELETE": "on"}, None, f"root.ml: '{GPU}@h100' names a flavor"),
        ({"flavors-1-name": "hopper"}, None, "Keep that flavor"),
    ],
)
def test_a_mistake_shows_beside_its_field_and_saves_nothing(page, typed, field, words):
    assert words in page.save(typed).errors[field]
    assert revisions.current().number == 1


def test_a_queues_form_offers_each_flavors_accelerators(page, admin_client):
    Queue.objects.create(path="root", allocated={GPU: 1, f"{GPU}@h100": 1, "memory@h100": 9})
    form = Page.open(admin_client, "scheduler_queue_change", "root.ml")

    rows = [each["value"] for each in form.html.select("#quota-group input[readonly]")]
    assert rows == ["cpu", "memory", GPU, f"{GPU}@h100", f"{GPU}@spot"]
    suggested = [each["value"] for each in form.html.select("#quota-suggestions option")]
    assert suggested == ["cpu@h100", "cpu@spot", "memory@h100", "memory@spot"]

    form.add_row("quota", resource="vcore@sport", max="500m")
    assert "Write cpu@spot" in form.save().errors["quota-5-max"]
    form.save({"quota-5-resource": "vcore@spot"})
    assert newest("root.ml").quota.max == {f"{GPU}@h100": 8, "cpu@spot": 500}


def test_the_queue_list_shows_use_of_only_the_flavors_in_a_queues_quota(page, admin_client):
    Queue.objects.create(path="root.ml", allocated={f"{GPU}@h100": 7, "memory@h100": 9})
    listed = Page.open(admin_client, "scheduler_queue_changelist").text()

    assert f"{GPU}@h100 7" in listed
    assert "memory@h100" not in listed
