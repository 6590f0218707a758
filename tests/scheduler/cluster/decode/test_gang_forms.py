"""Gangs as other tools declare them. The keys are spelled out, as those tools write them."""

import json

import pytest

from scheduler.cluster import names
from scheduler.cluster.decode import OPTIONAL_KINDS
from scheduler.cluster.decode.membership import MAX_GANG_NAME_LENGTH
from scheduler.core.api.objects.workloads import GangKind, GangSource
from tests.support.decoding import group, owner, read_pod, task_groups

COSCHEDULED = {"scheduling.x-k8s.io/pod-group": "ring"}
KUEUE_NAME, KUEUE_COUNT = "kueue.x-k8s.io/pod-group-name", "kueue.x-k8s.io/pod-group-total-count"
LWS = "leaderworkerset.sigs.k8s.io/"


def declared(pod):
    return pod.gang and pod.gang.size, pod.gang_source, pod.gang_name, pod.gang_problem


NO_GANG = (None, None, "", "")


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"labels": COSCHEDULED}, GangKind.SCHEDULER_PLUGINS),
        ({"annotations": {"scheduling.k8s.io/group-name": "ring"}}, GangKind.VOLCANO),
        ({"annotations": {"scheduling.volcano.sh/group-name": "ring"}}, GangKind.VOLCANO),
        ({"labels": {"scheduling.volcano.sh/group-name": "ring"}}, GangKind.VOLCANO),
        ({"schedulingGroup": {"podGroupName": "ring"}}, GangKind.KUBERNETES),
    ],
)
def test_a_pod_names_its_pod_group(fields, kind):
    assert declared(read_pod(**fields)) == (None, GangSource(kind, "ring"), "ring", "")


@pytest.mark.parametrize(("key", "name"), [("", "llm.workers"), ("2", "llm.workers.2")])
def test_each_replica_of_a_workloads_group_is_a_gang(key, name):
    pod = read_pod(workloadRef={"name": "llm", "podGroup": "workers", "podGroupReplicaKey": key})

    assert declared(pod) == (None, GangSource(GangKind.KUBERNETES_1_35, "llm", "workers"), name, "")


def test_volcanos_role_counts_only_in_its_pod_group():
    role = {"volcano.sh/task-spec": "master"}

    assert read_pod(annotations=role | {names.VOLCANO_GROUP: "ring"}).task_group == "master"
    assert read_pod(annotations=role, labels=COSCHEDULED).task_group == ""


@pytest.mark.parametrize(
    "own", [{names.GANG_SIZE: "2"}, task_groups(group()), {names.TASK_GROUP_NAME: "workers"}]
)
def test_berthlines_own_annotations_win(own):
    assert declared(read_pod(annotations=own, labels=COSCHEDULED)) == declared(
        read_pod(annotations=own)
    )


def test_empty_values_count_as_absent():
    pod = read_pod(annotations={names.GANG_SIZE: ""}, labels=COSCHEDULED, schedulingGroup={})

    assert pod.gang_source == GangSource(GangKind.SCHEDULER_PLUGINS, "ring")
    assert declared(read_pod(labels=dict.fromkeys([*COSCHEDULED, KUEUE_NAME], ""))) == NO_GANG


def all_of(*owners, **annotations):
    metadata = {"ownerReferences": owners}
    return read_pod(annotations={names.GANG_SIZE: "all", **annotations}, metadata=metadata)


def test_all_of_a_job():
    source = GangSource(GangKind.JOB, "train")

    assert declared(all_of(owner("Job/train"))) == (None, source, "train-uid", "")
    assert "cannot be combined" in all_of(owner("Job/train"), **task_groups(group())).gang_problem


@pytest.mark.parametrize(
    "owners",
    [[], [owner("ReplicaSet/web")], [owner("Job/v", apiVersion="batch.volcano.sh/v1alpha1")]],
)
def test_all_needs_a_batch_job(owners):
    assert all_of(*owners).gang_problem.startswith("berthline/gang-size: 'all' is only for")


def kueue(count, **annotations):
    return read_pod(labels={KUEUE_NAME: "ring"}, annotations={KUEUE_COUNT: count, **annotations})


def test_kueues_pod_group():
    by_annotation = read_pod(annotations={KUEUE_NAME: "ring", KUEUE_COUNT: "3"})

    assert declared(kueue("3")) == declared(by_annotation) == (3, None, "ring", "")
    assert declared(kueue("1")) == NO_GANG


def test_pods_that_are_made_one_after_another_are_no_gang():
    assert declared(kueue("3", **{"kueue.x-k8s.io/pod-group-fast-admission": "true"})) == NO_GANG


@pytest.mark.parametrize("count", ["", "0", "-2", "three", "10001", "2\n"])
def test_a_bad_count_holds_only_its_own_gang(count):
    pod = kueue(count)

    assert (pod.gang, pod.gang_name, pod.problem) == (None, "ring", "")
    assert pod.gang_problem.startswith(f"{KUEUE_COUNT}: ")


@pytest.mark.parametrize("key", [names.VOLCANO_GROUP, KUEUE_NAME])
@pytest.mark.parametrize("name", ["a\0b", "a" * (MAX_GANG_NAME_LENGTH + 1)], ids=["nul", "long"])
def test_an_unusable_name_holds_only_its_pod(key, name):
    pod = read_pod(annotations={key: name, KUEUE_COUNT: "2"})

    assert (pod.gang, pod.gang_source, pod.gang_name) == (None, None, pod.uid)
    assert pod.gang_problem.startswith(key)
    assert pod.gang_problem.isprintable()


def lws(size="3", index="0", worker="1", revision="r1", annotations=None):
    given = {"name": "vllm", "group-index": index, "worker-index": worker}
    labels = {LWS + k: v for k, v in (given | {"template-revision-hash": revision}).items()}
    return read_pod(labels=labels, annotations={LWS + "size": size, **(annotations or {})})


def test_each_group_of_a_leader_worker_set_is_a_gang():
    assert declared(lws(worker="0")) == declared(lws()) == (3, None, "vllm-0-r1", "")
    assert len({pod.gang_name for pod in (lws(), lws(index="1"), lws(revision="r2"))}) == 3
    assert declared(lws(size="1")) == NO_GANG
    assert lws(size="x").gang_problem.startswith(f"{LWS}size: ")


def test_a_leader_that_must_be_bound_before_its_workers_exist_is_no_gang():
    exclusive = {LWS + "exclusive-topology": "rack"}
    marked_by_kueue = exclusive | {KUEUE_NAME: "ring", KUEUE_COUNT: "3"}

    assert declared(lws(annotations=exclusive)) == NO_GANG
    assert declared(lws(annotations=marked_by_kueue)) == NO_GANG


def test_a_leader_worker_sets_pod_group_knows_better_than_its_size():
    pod = lws(annotations={names.VOLCANO_GROUP: "pg"})

    assert declared(pod) == (None, GangSource(GangKind.VOLCANO, "pg"), "pg", "")


def read_group(kind, spec):
    manifest = json.dumps({"metadata": {"namespace": "ml", "name": "ring"}, "spec": spec}).encode()
    found = OPTIONAL_KINDS[kind][0].decode(manifest)
    assert found.key == f"{kind}/ml/ring"
    return found


GANG_OF_4, BASIC = {"gang": {"minCount": 4}}, {"basic": {}}


@pytest.mark.parametrize(
    ("kind", "spec", "sizes"),
    [
        (GangKind.SCHEDULER_PLUGINS, {"minMember": 4, "scheduleTimeoutSeconds": 9}, {"": 4}),
        (GangKind.SCHEDULER_PLUGINS, {}, {"": 0}),
        (GangKind.VOLCANO, {"minMember": 4}, {"": 4}),
        (GangKind.KUBERNETES, {"schedulingPolicy": GANG_OF_4}, {"": 4}),
        (GangKind.KUBERNETES, {"schedulingPolicy": BASIC}, {"": 0}),
        (
            GangKind.KUBERNETES_1_35,
            {"podGroups": [{"name": "a", "policy": GANG_OF_4}, {"name": "b", "policy": BASIC}]},
            {"a": 4, "b": 0},
        ),
    ],
)
def test_a_pod_groups_size(kind, spec, sizes):
    found = read_group(kind, spec)

    assert (found.sizes, found.problem) == (sizes, "")


@pytest.mark.parametrize(("members", "roles"), [(4, {"ps": 1, "worker": 3}), (3, {})])
def test_volcanos_roles_hold_only_within_its_minimum(members, roles):
    spec = {"minMember": members, "minTaskMember": {"ps": 1, "worker": 3, "spare": 0}}

    assert read_group(GangKind.VOLCANO, spec).roles == roles


@pytest.mark.parametrize(("written", "queue"), [("ml", "ml"), ("default", "")])
def test_volcanos_default_queue_is_no_choice(written, queue):
    assert read_group(GangKind.VOLCANO, {"queue": written}).queue == queue


@pytest.mark.parametrize(
    ("kind", "spec", "cause"),
    [
        (GangKind.SCHEDULER_PLUGINS, {"minMember": "three"}, "$.spec.minMember"),
        (GangKind.SCHEDULER_PLUGINS, {"minMember": -1}, "$.spec.minMember"),
        (GangKind.SCHEDULER_PLUGINS, {"minMember": 10**30}, "$.spec.minMember"),
        (GangKind.SCHEDULER_PLUGINS, None, "$.spec"),
        (GangKind.VOLCANO, {"minTaskMember": {"ps": 1.5}}, "$.spec.minTaskMember"),
        (GangKind.VOLCANO, {"minTaskMember": {"p\0s": 1}}, "spec.minTaskMember: "),
        (GangKind.VOLCANO, {"queue": "a\0b"}, "spec.queue: "),
        (GangKind.KUBERNETES, {"schedulingPolicy": {}}, "neither `basic` nor `gang`"),
        (GangKind.KUBERNETES, {"schedulingPolicy": {"gang": {}}}, "minCount"),
        (GangKind.KUBERNETES_1_35, {"podGroups": [{"name": "a"}]}, "policy"),
    ],
)
def test_a_malformed_pod_group_says_which_field_is_at_fault(kind, spec, cause):
    found = read_group(kind, spec)

    assert (found.sizes, found.queue) == ({}, "")
    assert cause in found.problem
    assert found.problem.isprintable()
