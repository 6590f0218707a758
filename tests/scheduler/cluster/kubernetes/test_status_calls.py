import pytest

from scheduler.core.api.decisions import Fail, Nominate, RecordEvent, RecordJobEvent, SetCondition
from scheduler.core.api.objects.pod import Pod
from tests.support.kubernetes.driver import bind, pod
from tests.support.kubernetes.proxy import Hold, answer, lose_answer
from tests.support.waiting import until

STATUSES = "PATCH .*/status"
EVENTS = "POST .*/events"


def test_a_condition_keeps_its_transition_time_and_the_other_conditions(kube, leader):
    long_ago = "2020-01-02T03:04:05Z"
    conditions = [
        {"type": "PodScheduled", "status": "False", "reason": "A", "lastTransitionTime": long_ago},
        {"type": "example.com/Ready", "status": "True"},
    ]
    waiting = leader.create(pod("a") | {"status": {"conditions": conditions}})
    leader.carry_out(SetCondition(waiting, "Unschedulable", "no room"))

    until(lambda: kube.condition("a")["reason"] == "Unschedulable")
    assert kube.condition("a")["message"] == "no room"
    assert kube.condition("a")["lastTransitionTime"] == long_ago
    assert kube.condition("a", type="example.com/Ready")


def test_conditions_coalesce_and_the_last_one_stands(kube, proxy, leader):
    rule = proxy.intercept(STATUSES, hold := Hold())
    waiting, other = leader.create(pod("a")), leader.create(pod("other"))
    leader.carry_out(SetCondition(waiting, "Unschedulable", "first"))
    until(lambda: rule.hits)
    leader.carry_out(*(SetCondition(waiting, "Unschedulable", str(n)) for n in range(50)))
    leader.flush(other)
    hold.release()

    until(lambda: kube.condition("a").get("message") == "49")
    until(lambda: hold.statuses.count(200) == 2)


def test_a_bind_supersedes_a_condition_not_yet_sent(proxy, leader):
    waiting = leader.create(pod("a"))
    leader.carry_out(SetCondition(waiting, "Unschedulable", "no room"), bind(waiting))
    leader.flush(waiting)

    assert not proxy.seen(STATUSES)


@pytest.mark.parametrize(
    "decide", [SetCondition, Fail, lambda pod, *_: Nominate(pod, "n2")], ids=["set", "fail", "name"]
)
def test_a_late_patch_cannot_land_on_a_bound_pod(kube, proxy, leader, decide):
    rule = proxy.intercept(STATUSES, hold := Hold())
    leader.carry_out(decide(leader.create(pod("a")), "Late", "overtaken"))
    until(lambda: rule.hits)
    kube.bind("a", "n1")
    hold.release()

    assert until(lambda: hold.statuses)[0] == 409
    assert kube.condition("a")["status"] == "True"
    assert kube.pod("a")["status"]["phase"] == "Pending"
    assert "nominatedNodeName" not in kube.pod("a")["status"]


def test_a_nomination_shares_a_patch_with_the_condition_and_is_cleared_alone(kube, proxy, leader):
    waiting = leader.create(pod("a"))
    leader.carry_out(SetCondition(waiting, "Unschedulable", "no room"), Nominate(waiting, "n1"))
    assert until(lambda: kube.pod("a")["status"].get("nominatedNodeName")) == "n1"
    assert len(proxy.seen(STATUSES)) == 1

    leader.carry_out(Nominate(waiting, ""))
    until(lambda: "nominatedNodeName" not in kube.pod("a")["status"])
    assert kube.condition("a")["message"] == "no room"


def test_a_bind_does_not_wait_for_a_nomination(kube, proxy, leader):
    rule = proxy.intercept(STATUSES, hold := Hold())
    waiting = leader.create(pod("a"))
    leader.carry_out(Nominate(waiting, "n1"))
    until(lambda: rule.hits)
    leader.carry_out(bind(waiting))

    until(lambda: kube.node_of("a"))
    hold.release()
    assert until(lambda: hold.statuses) == [409]


def test_a_jobs_event_names_the_job_as_kubectl_describe_looks_for_it(kube, leader):
    job = {"apiVersion": "batch/v1", "kind": "Job", "name": "sweep", "uid": "job-uid"}
    waiting = leader.create(pod("a", metadata={"ownerReferences": [job | {"controller": True}]}))
    leader.carry_out(RecordJobEvent(waiting, "FailedScheduling", "root.a is full", True))

    [event] = until(lambda: kube.events("sweep"))
    assert event["regarding"] == job | {"namespace": "default"}
    assert (event["type"], event["note"]) == ("Warning", "root.a is full")


def test_a_condition_outlasts_another_change_to_its_pod(kube, proxy, leader):
    rule = proxy.intercept(STATUSES, hold := Hold())
    leader.carry_out(SetCondition(leader.create(pod("a")), "Unschedulable", "no room"))
    until(lambda: rule.hits)
    kube.patch("Pod", "a", {"metadata": {"labels": {"tier": "gold"}}})
    hold.release()

    assert until(lambda: kube.condition("a"))["lastTransitionTime"]


def test_a_failed_pod_says_why(kube, leader):
    leader.carry_out(Fail(leader.create(pod("a")), "GangTimeout", "waited 900 s"))

    until(lambda: not leader.known(Pod))
    status = kube.pod("a")["status"]
    assert [status[field] for field in ("phase", "reason", "message")] == [
        "Failed",
        "GangTimeout",
        "waited 900 s",
    ]


def test_an_event_is_cut_to_fit_and_made_once(kube, proxy, leader):
    name = "a" * 199 + "." + "b" * 53
    proxy.intercept(EVENTS, lose_answer, times=1)
    leader.carry_out(RecordEvent(leader.create(pod(name)), "FailedScheduling", "€" * 400, True))
    until(lambda: len(proxy.seen(EVENTS)) == 2)
    leader.cluster.stop()

    [event] = kube.events(name)
    assert (event["type"], event["note"]) == ("Warning", "€" * 341)


def test_a_refused_report_is_named(proxy, leader):
    proxy.intercept(STATUSES, answer(403, "not for you"))
    leader.carry_out(SetCondition(leader.create(pod("a")), "Unschedulable", "no room"))

    assert leader.problem("condition") == "Cannot set the condition of pod default/a (not for you)."
    assert not leader.refusals


def test_binds_go_before_conditions_and_those_before_events(proxy, start):
    leader = start(writes_in_flight=1).synced()
    a, b, c = (leader.create(pod(name)) for name in "abc")
    leader.carry_out(
        RecordEvent(a, "Waiting", ""), SetCondition(a, "Waiting", ""), bind(b), bind(c)
    )

    until(lambda: len(proxy.seen(EVENTS)) == 3)
    sent = [line.split("?")[0].rpartition("/")[2] for line in proxy.seen("/namespaces/default/")]
    assert sent == ["binding", "binding", "status", "events", "events", "events"]


def test_the_oldest_events_give_way_and_are_counted(kube, start):
    leader = start(max_queued_events=2).synced()
    waiting = leader.create(pod("a"))
    leader.carry_out(*(RecordEvent(waiting, "Waiting", str(n)) for n in range(5)))

    until(lambda: {event["note"] for event in kube.events("a")} == {"3", "4"})
    assert leader.problem("events").endswith(": 3 dropped.")
