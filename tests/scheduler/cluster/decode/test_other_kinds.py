from typing import get_args

import pytest

from scheduler.cluster import names
from scheduler.cluster.decode import KINDS, OPTIONAL_KINDS
from scheduler.cluster.simulator import manifests
from scheduler.core.api.config import Quota
from scheduler.core.api.events import ClusterObject
from scheduler.core.api.objects.cluster import Taint
from scheduler.core.api.objects.devices import DeviceKind
from scheduler.core.api.objects.selectors import EVERYTHING, NodeTerm, Requirement
from scheduler.core.api.objects.storage import Attachable, Attachment, CsiNode
from scheduler.core.api.objects.workloads import GangKind, UnwatchedKind
from tests.support.decoding import expression, read, read_object

IN_ZONE = NodeTerm((Requirement("zone", "In", ("a",)),))
BY_ZONE = {"matchExpressions": [expression("zone", "In", "a")]}
BY_NAME = {"matchFields": [expression("metadata.name", "In", "n1")]}


def test_every_object_of_the_core_has_a_kind():
    watched = {kind.type for kinds in (KINDS, *OPTIONAL_KINDS.values()) for kind in kinds}

    assert watched == set(get_args(ClusterObject)) - {UnwatchedKind}
    assert set(OPTIONAL_KINDS) == {*GangKind, *DeviceKind}


def test_a_node():
    taints = [{"key": "k", "effect": "NoExecute", "timeAdded": None}]
    extra = {"hugepages-1Gi": "0"}
    node = read(manifests.node("n", "3500m", "1Ki", extra=extra, taints=taints, unschedulable=True))

    assert node.allocatable == {"cpu": 3500, "memory": 1024, "pods": 110}
    assert (node.taints, node.cordoned) == ((Taint("k", "", "NoExecute"),), True)


@pytest.mark.parametrize(
    ("annotations", "quota", "named"),
    [
        (
            {
                names.NAMESPACE_QUOTA: '{"cpu": "1.5", "a.io/gpu": 0}',
                names.NAMESPACE_MAX_MEMORY: "1Ki",
                names.NAMESPACE_GUARANTEED: '{"memory": "2Ki"}',
                names.NAMESPACE_MAX_APPS: "3",
            },
            Quota({"cpu": 1500, "a.io/gpu": 0}, {"memory": 2048}, 3),
            [],
        ),
        (
            {names.NAMESPACE_MAX_CPU: "2", names.NAMESPACE_MAX_MEMORY: "4GB"},
            Quota({"cpu": 2000}),
            [names.NAMESPACE_MAX_MEMORY],
        ),
        (
            {names.NAMESPACE_QUOTA: '{"cpu": "1", "memory": "x"}', names.NAMESPACE_MAX_APPS: "0"},
            Quota(),
            [names.NAMESPACE_QUOTA, names.NAMESPACE_MAX_APPS],
        ),
    ],
)
def test_a_namespaces_quota(annotations, quota, named):
    namespace = read(manifests.namespace("team", annotations))

    assert namespace.quota == quota
    assert [key for key in annotations if f"{key}: " in namespace.problem] == named


@pytest.mark.parametrize(("value", "allows"), [("false", False), ("False", True), ("", True)])
def test_a_priority_class_opts_out_in_exact_case(value, allows):
    metadata = {"annotations": {names.ALLOW_PREEMPTION: value}}
    assert read_object("PriorityClass", metadata).allows_preemption is allows


@pytest.mark.parametrize(("observed", "allowed"), [(2, 3), (1, 0)])
def test_a_budget_allows_nothing_while_its_status_lags(observed, allowed):
    status = {"observedGeneration": observed, "disruptionsAllowed": 3, "disruptedPods": {"p": ""}}
    budget = read_object(
        "PodDisruptionBudget", {"generation": 2}, spec={"selector": {}}, status=status
    )

    assert (budget.allowed, budget.disrupted, budget.selector) == (allowed, {"p"}, EVERYTHING)


@pytest.mark.parametrize(
    ("policy", "healthy", "spares"), [("", 1, True), ("", 2, False), ("AlwaysAllow", 1, False)]
)
def test_an_unmet_budget_spares_unready_pods(policy, healthy, spares):
    budget = read_object(
        "PodDisruptionBudget",
        spec={"unhealthyPodEvictionPolicy": policy},
        status={"currentHealthy": healthy, "desiredHealthy": 2},
    )
    assert budget.protects_unready is spares


def test_a_claim_takes_its_class_from_the_beta_annotation_first():
    manifest = manifests.claim("c", "new", "1Ki")
    manifest["metadata"]["annotations"] = {names.BETA_STORAGE_CLASS: "", names.SELECTED_NODE: "n1"}
    claim = read(manifest)

    assert (claim.storage_class, claim.size, claim.selected_node) == ("", 1024, "n1")
    assert (claim.selector, claim.bind_completed) == (None, False)


def test_a_claim_that_cannot_be_understood_matches_no_volume():
    manifest = manifests.claim("c", "fast", "1e9999")
    manifest["spec"]["selector"] = {"matchExpressions": [expression("a", "NotIn", "b c")]}
    claim = read(manifest)

    assert claim.size == 2**63 - 1
    assert not claim.selector.matches({})


@pytest.mark.parametrize(
    ("terms", "expected"),
    [([BY_ZONE | BY_NAME], (IN_ZONE,)), ([BY_ZONE, BY_NAME], None), ([{}], (NodeTerm(),))],
)
def test_a_volumes_affinity_ignores_fields(terms, expected):
    spec = {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    assert read_object("PersistentVolume", spec=spec).node_affinity == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"csi": {"driver": "d", "volumeHandle": "h"}}, Attachable("d", "h")),
        (
            {"gcePersistentDisk": {"pdName": "pd"}},
            Attachable(
                "pd.csi.storage.gke.io",
                "projects/UNSPECIFIED/regions/r-1/disks/pd",
                "kubernetes.io/gce-pd",
            ),
        ),
        ({"nfs": {}}, None),
    ],
)
def test_what_a_volume_attaches(source, expected):
    metadata = {"labels": {names.ZONE: "r-1-a__r-1-b"}}
    assert read_object("PersistentVolume", metadata, spec=source).attachable == expected


def test_a_storage_class():
    topology = {"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}
    found = read(manifests.storage_class("fast") | {"allowedTopologies": [topology]})

    assert (found.waits_for_consumer, found.allowed_topologies) == (True, (IN_ZONE,))


def test_the_csi_objects():
    drivers = [{"name": "a", "allocatable": {"count": 0}}, {"name": "b", "topologyKeys": None}]
    attached = {"nodeName": "n1", "attacher": "a", "source": {"persistentVolumeName": "v"}}
    capacity = read_object("CSIStorageCapacity", capacity="9", maximumVolumeSize="0")

    assert read_object("CSINode", spec={"drivers": drivers}) == CsiNode("x", {"a": 0}, {"a", "b"})
    assert read_object("CSINode", spec={"drivers": None}) == CsiNode("x")
    assert read_object("CSIDriver", spec={"storageCapacity": True}).tracks_capacity
    assert read_object("VolumeAttachment", spec=attached) == Attachment("x", "n1", "a", "v")
    assert (capacity.nodes, capacity.largest_volume) == (None, 0)
