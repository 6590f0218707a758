import pytest

from scheduler.cluster import names
from scheduler.cluster.placeholders import as_created
from scheduler.core.api.decisions import CreatePlaceholder
from scheduler.core.api.objects.pod import NO_TOPOLOGY, Topology
from tests.support.decoding import group, read_pod, task_groups

RACK, ZONE = "example.com/rack", "topology.kubernetes.io/zone"
GANG = {names.GANG_SIZE: "4"}


@pytest.mark.parametrize(
    ("annotations", "topology", "warning"),
    [
        ({}, NO_TOPOLOGY, ""),
        ({names.TOPOLOGY_REQUIRED: ""}, NO_TOPOLOGY, ""),
        ({names.TOPOLOGY_REQUIRED: ZONE, names.TOPOLOGY_PREFERRED: RACK}, Topology(ZONE, RACK), ""),
        ({names.KUEUE_TOPOLOGY_REQUIRED: RACK}, Topology(required=RACK), ""),
        ({names.KUEUE_TOPOLOGY_PREFERRED: RACK}, Topology(preferred=RACK), ""),
        (
            {names.KUEUE_TOPOLOGY_REQUIRED: ZONE, names.TOPOLOGY_REQUIRED: RACK},
            Topology(required=RACK),
            f"{names.KUEUE_TOPOLOGY_REQUIRED} is ignored, because berthline/topology-required names"
            " another label",
        ),
        (
            {"kueue.x-k8s.io/podset-slice-size": "2"},
            NO_TOPOLOGY,
            "Kueue's slices and groups of pod sets are ignored: kueue.x-k8s.io/podset-slice-size",
        ),
    ],
)
def test_a_members_topology(annotations, topology, warning):
    pod = read_pod(annotations=GANG | annotations)

    assert (pod.topology, pod.problem, pod.warning) == (topology, "", warning)


def test_a_value_that_is_no_label_key_holds_the_pod():
    pod = read_pod(annotations=GANG | {names.TOPOLOGY_PREFERRED: "rack=r1"})

    assert pod.problem == "berthline/topology-preferred: 'rack=r1' is not the key of a node label"
    assert (pod.topology, pod.gang_problem) == (NO_TOPOLOGY, "")


@pytest.mark.parametrize(
    ("labels", "annotations", "warned"),
    [
        ({}, {}, True),
        ({}, {names.TASK_GROUP_NAME: "workers"}, False),
        ({names.SCHEDULER_PLUGINS_GROUP: "ring"}, {}, False),
    ],
)
def test_topology_without_a_gang_is_a_warning(labels, annotations, warned):
    pod = read_pod(labels=labels, annotations=annotations | {names.TOPOLOGY_REQUIRED: RACK})

    assert ("applies only to gangs" in pod.warning, pod.problem) == (warned, "")


@pytest.mark.parametrize(
    ("labels", "rank"),
    [
        ({}, ()),
        ({names.JOB_COMPLETION_INDEX: "10"}, (10,)),
        ({names.JOB_COMPLETION_INDEX: "ten"}, ()),
        ({names.STATEFUL_SET_INDEX: "3"}, (3,)),
        ({names.KUEUE_POD_INDEX: "5", names.STATEFUL_SET_INDEX: "3"}, (5,)),
        ({names.JOB_SET_JOB_INDEX: "1"}, (1,)),
        ({names.JOB_SET_JOB_INDEX: "1", names.JOB_COMPLETION_INDEX: "2"}, (1, 2)),
        (
            {names.JOB_SET_GLOBAL_INDEX: "4", names.JOB_SET_JOB_INDEX: "1"}
            | {names.JOB_COMPLETION_INDEX: "2"},
            (4, 2),
        ),
        (
            {
                names.LWS_GROUP_INDEX: "7",
                names.LWS_WORKER_INDEX: "0",
                names.STATEFUL_SET_INDEX: "7",
            },
            (7, 0),
        ),
        ({names.KUBEFLOW_REPLICA_TYPE: "master", names.KUBEFLOW_REPLICA_INDEX: "0"}, (0, 0)),
        ({names.KUBEFLOW_REPLICA_TYPE: "worker", names.KUBEFLOW_REPLICA_INDEX: "0"}, (1, 0)),
    ],
)
def test_a_members_rank(labels, rank):
    assert read_pod(labels=labels, annotations=GANG).gang_rank == rank


def test_a_placeholder_has_its_owners_topology():
    topology = {names.KUEUE_TOPOLOGY_REQUIRED: ZONE, names.TOPOLOGY_PREFERRED: RACK}
    owner = read_pod(annotations=task_groups(group()) | topology)
    decision = CreatePlaceholder("p", owner, "app", "root.a", owner.gang, *owner.gang.groups, False)

    placeholder = as_created(decision)
    assert (placeholder.topology, placeholder.warning) == (Topology(ZONE, RACK), "")
