import msgspec
import pytest

from scheduler.cluster import names
from scheduler.cluster.decode import admission_annotation
from scheduler.cluster.decode.podspec import REQUIRED
from scheduler.core.api.objects.pod import Admission, Condition, Submission
from tests.support.decoding import expression, read_pod

YUNIKORN = "yunikorn.apache.org/"


@pytest.mark.parametrize(
    ("setting", "sources"),
    [
        (
            "queue",
            [
                ("labels", "berthline/queue"),
                ("labels", YUNIKORN + "queue"),
                ("annotations", YUNIKORN + "queue"),
                ("labels", "queue"),
            ],
        ),
        (
            "application",
            [
                ("labels", "berthline/app-id"),
                ("labels", YUNIKORN + "app-id"),
                ("annotations", YUNIKORN + "app-id"),
                ("labels", "applicationId"),
                ("labels", "spark-app-selector"),
            ],
        ),
    ],
)
def test_the_first_source_with_a_value_wins_and_the_others_are_warned_of(setting, sources):
    for winner in range(len(sources)):
        given = {"labels": {}, "annotations": {}}
        for rank, (place, key) in enumerate(sources):
            given[place][key] = f"value-{rank}" if rank >= winner else ""
        pod = read_pod(**given)

        assert getattr(pod.submission, setting) == f"value-{winner}"
        assert ("is overridden by" in pod.warning) == (winner < len(sources) - 1)


def test_sources_that_agree_give_no_warning():
    assert not read_pod(queue="root.a", labels={"queue": "root.a"}).warning


def test_the_unique_suffix_becomes_the_uid():
    assert read_pod(app="etl-uniqueautogen").submission.application == "etl-uid-1"


def test_the_user_and_groups():
    assert read_pod(user="ana", groups=["a", "b"]).submission == Submission(
        "", "", "ana", ("a", "b")
    )


@pytest.mark.parametrize(
    ("info", "groups"),
    [('{"User": "ana", "GROUPS": ["a"], "uid": 7}', ("a",)), ('{"user":"ana","groups":null}', ())],
)
def test_the_user_is_read_as_go_reads_json(info, groups):
    pod = read_pod(annotations={names.USER_INFO: info})

    assert (pod.submission, pod.warning) == (Submission("", "", "ana", groups), "")


@pytest.mark.parametrize(
    "info", ["ana", '{"user": ""}', '{"user": "a", "groups": "b"}', r'{"user": "a\u0000"}', "[]"]
)
def test_an_unreadable_user_holds_the_pod_so_that_it_escapes_no_limit(info):
    pod = read_pod(queue="root.a", annotations={names.USER_INFO: info})

    assert (pod.submission, pod.warning) == (Submission("root.a", "", "nobody"), "")
    assert pod.problem.startswith(f"{names.USER_INFO}: ")


@pytest.mark.parametrize(
    "key", [names.YUNIKORN_QUEUE, names.YUNIKORN_APP_ID, names.TASK_GROUP_NAME]
)
@pytest.mark.parametrize("value", ["x" * 513, "a\nb"], ids=["long", "unprintable"])
def test_an_unusable_name_holds_the_pod(key, value):
    pod = read_pod(annotations={key: value})

    assert key in pod.problem
    assert (pod.submission, pod.task_group) == (Submission(), "")


def test_an_admission_reads_back_as_written():
    admission = Admission("root.a", 'an "id"', "zoë", "staff", gang_started=True)
    annotations = {names.ADMISSION: admission_annotation(admission)}

    assert read_pod(annotations=annotations).admission == admission


@pytest.mark.parametrize("text", ["{", "{}", '{"queue": "", "application": "a", "user": "u"}'])
def test_an_invalid_admission_is_none(text):
    assert read_pod(annotations={names.ADMISSION: text}).admission is None


def test_a_running_pod():
    status = {
        "phase": "Running",
        "conditions": [
            {"type": "Ready", "status": "True", "lastProbeTime": None},
            {
                "type": "PodScheduled",
                "status": "True",
                "lastTransitionTime": "1970-01-01T00:02:00Z",
            },
        ],
    }
    metadata = {
        "creationTimestamp": "1970-01-01T00:01:00Z",
        "deletionTimestamp": "1970-01-01T00:03:00Z",
    }
    pod = read_pod(status, metadata, nodeName="n1", resourceClaims=[{"name": "gpu"}])

    assert (pod.created, pod.bound_at, pod.condition) == (60, 120, None)
    assert (pod.running, pod.ready, pod.terminating, bool(pod.constraints.device_claims)) == (
        True,
    ) * 4


def test_a_waiting_pod():
    condition = {"type": "PodScheduled", "status": "False", "reason": "r", "message": "m"}
    pod = read_pod(
        {"phase": "Pending", "conditions": [condition | {"lastTransitionTime": "then"}]},
        schedulingGates=[{"name": "a"}],
        priority=7,
        preemptionPolicy="Never",
        annotations={names.ALLOW_PREEMPTION: "false"},
    )
    assert (pod.condition, pod.gates, pod.priority) == (Condition("r", "m", "then"), ("a",), 7)
    assert (pod.running, pod.ready, pod.may_preempt, pod.allows_preemption) == (False,) * 4


@pytest.mark.parametrize(
    ("owner", "daemon", "required"),
    [("DaemonSet", True, "n1"), ("Node", True, ""), ("Job", False, "")],
)
def test_only_a_daemon_set_requires_its_node(owner, daemon, required):
    pin = {"matchFields": [expression("metadata.name", "In", "n1")]}
    pod = read_pod(
        metadata={"ownerReferences": [{"kind": owner, "uid": "boss", "controller": True}]},
        affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [pin]}}},
    )
    assert (pod.controller.uid, pod.daemon, pod.required_node) == ("boss", daemon, required)


def test_a_pod_without_an_identity_is_refused():
    with pytest.raises(msgspec.ValidationError, match=r"metadata\.uid"):
        read_pod(metadata={"uid": ""})
