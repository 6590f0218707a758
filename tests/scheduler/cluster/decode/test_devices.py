import pytest
from hypothesis import given
from hypothesis import strategies as st

from scheduler.cluster.placeholders import as_created
from scheduler.core.api.decisions import CreateDemandPlaceholder
from scheduler.core.api.objects import devices
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from tests.support.decoding import read, read_pod
from tests.support.kubernetes.devices import DRIVER, cel, claim, gpu_pod, node_slice, resource

GPU = "example.com/gpu"
ENTRIES = [
    {"name": "named", "resourceClaimName": "ours"},
    *({"name": name, "resourceClaimTemplateName": "one"} for name in ("made", "late", "needless")),
]
STATUSES = [{"name": "made", "resourceClaimName": "p-made-x7k2q"}, {"name": "needless"}]


def test_a_pods_claims_come_from_its_spec_and_status():
    pod = read_pod({"resourceClaimStatuses": STATUSES}, resourceClaims=ENTRIES)

    assert pod.constraints.device_claims == (
        devices.DeviceClaimUse("ours", "named"),
        devices.DeviceClaimUse("p-made-x7k2q", "made", "one", pod.uid, "p"),
        devices.DeviceClaimUse("", "late", "one", pod.uid, "p"),
    )


def test_a_demand_placeholder_names_its_owners_claims_and_no_template():
    owner = read_pod({"resourceClaimStatuses": STATUSES}, resourceClaims=ENTRIES)

    assert as_created(
        CreateDemandPlaceholder("d", owner, "berthline")
    ).constraints.device_claims == (
        devices.DeviceClaimUse("ours", "named"),
        devices.DeviceClaimUse("p-made-x7k2q", "made"),
    )


@given(
    st.lists(st.integers(0, 4), max_size=3), st.lists(st.tuples(st.integers(0, 6), st.booleans()))
)
def test_extended_requests_give_each_container_its_count_and_add_up_to_the_request(counts, inits):
    manifest = gpu_pod("p", counts, [count for count, _ in inits])
    spec = manifest["spec"]
    for container, (_, is_sidecar) in zip(spec["initContainers"], inits, strict=True):
        container["restartPolicy"] = "Always" if is_sidecar else ""
    containers = spec["initContainers"] + spec["containers"]
    for container in containers:
        container["resources"]["requests"] = container["resources"]["limits"]
    pod = read(manifest)

    assert sum(each.count for each in pod.extended_requests) == pod.requests.get(GPU, 0)
    for container in containers:
        own = [each.count for each in pod.extended_requests if container["name"] in each.containers]
        assert sum(own) == container["resources"]["limits"][GPU]
    lasting = {each["name"] for each in containers if each.get("restartPolicy") != ""}
    assert all(len(lasting.intersection(each.containers)) <= 1 for each in pod.extended_requests)


def test_a_device_has_qualified_keys_and_only_the_taints_that_keep_claims_away():
    attributes = {"numa": {"int": 0}, "a.io/on": {"bool": False}, "cc": {"version": "8.0.0"}}
    taints = [{"key": "note", "effect": "None"}, {"key": "ecc", "effect": "NoExecute"}]
    capacity = {"memory": {"value": "40Gi"}}
    found = read(node_slice("n1", 1, attributes=attributes, capacity=capacity, taints=taints))

    assert (found.node, found.node_selector) == ("n1", None)
    assert found.devices == (
        devices.Device(
            "d0",
            (
                ("a.io/on", devices.Attribute("bool", False)),
                (f"{DRIVER}/cc", devices.Attribute("version", "8.0.0")),
                (f"{DRIVER}/numa", devices.Attribute("int", 0)),
            ),
            ((f"{DRIVER}/memory", "40Gi"),),
            (devices.DeviceTaint("ecc", "", "NoExecute"),),
        ),
    )


@pytest.mark.parametrize(
    ("fields", "feature"),
    [
        ({"consumesCounters": [{"counterSet": "gpu-0"}]}, "consumesCounters"),
        ({"allowMultipleAllocations": True}, "allowMultipleAllocations"),
        ({"bindingConditions": ["Attached"]}, "bindingConditions"),
        ({"attributes": {"links": {"ints": [1, 2]}}}, "list attributes"),
    ],
)
def test_a_device_names_the_feature_that_we_lack(fields, feature):
    assert read(node_slice("n1", 1, **fields)).devices[0].unsupported == (feature,)


def test_a_slice_whose_devices_select_nodes_reaches_those_nodes():
    own = [{"name": "d0", "nodeName": "n1"}]
    found = read(resource("ResourceSlice", "s", perDeviceNodeSelection=True, devices=own))

    assert found.node_selector == (NodeTerm(names=(Requirement("metadata.name", "In", ("n1",)),)),)
    assert found.devices[0].unsupported == ("perDeviceNodeSelection",)


@pytest.mark.parametrize(("selector", "taints"), [(None, 0), ({}, 1)])
def test_a_taint_rule_without_a_selector_taints_nothing(selector, taints):
    taint = {"key": "drain", "effect": "NoSchedule"}
    rule = read(resource("DeviceTaintRule", "r", deviceSelector=selector, taint=taint))

    assert len(rule.taints) == taints


def test_alternatives_are_named_as_an_allocation_names_them():
    every = {"name": "all", "deviceClassName": "a", "allocationMode": "All"}
    two = {"name": "two", "deviceClassName": "b", "count": 2, "selectors": cel("true")}
    requests = [{"name": "gpu", "firstAvailable": [every, two]}]
    [request] = read(resource("ResourceClaim", "c", devices={"requests": requests})).spec.requests

    assert request.alternatives == (
        devices.ExactRequest("gpu/all", "a", count=None),
        devices.ExactRequest("gpu/two", "b", ("true",), 2),
    )


@pytest.mark.parametrize(
    ("fields", "feature"),
    [
        ({"capacity": {"requests": {"memory": "1Gi"}}}, "capacity.requests"),
        ({"allocationMode": "Some"}, "allocationMode Some"),
        ({"count": "two"}, "cannot be read"),
    ],
)
def test_a_claim_that_we_cannot_allocate_still_holds_its_devices(fields, feature):
    result = {"request": "gpu", "driver": DRIVER, "pool": "n1", "device": "d0"}
    status = {"allocation": {"devices": {"results": [result]}}}
    found = read(claim("c", **fields) | {"status": status})

    assert feature in found.spec.unsupported[0]
    assert [each.id for each in found.allocation.devices] == [(DRIVER, "n1", "d0")]
