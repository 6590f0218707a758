import pytest

from scheduler.core.api.decisions import Admit
from scheduler.core.api.events import Write
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from tests.support.kubernetes.driver import ADMISSION, bind, pod
from tests.support.kubernetes.proxy import ADMITS, BINDS, Hold, answer, lose_answer, lose_request
from tests.support.waiting import until

OUR_GATE = {"name": QUOTA_GATE}


def test_a_bind_records_the_admission_and_earns_an_event(kube, start):
    leader = start(kube.kubeconfig_for("berthline", "berthline")).synced()
    leader.carry_out(bind(leader.create(pod("a"))))

    until(lambda: leader.known(Pod)["a"].node == "n1")
    assert leader.known(Pod)["a"].admission == ADMISSION
    [event] = until(lambda: kube.events("a"))
    assert (event["type"], event["reason"], event["action"]) == ("Normal", "Scheduled", "Binding")
    assert event["note"] == "Successfully assigned default/a to n1"


def test_a_burst_is_bound_whole_with_one_event_each(kube, start):
    kube.create_all(*(pod(f"p{n}") for n in range(150)))
    leader = start(kube.kubeconfig_for("berthline", "berthline")).synced()
    leader.carry_out(*(bind(each, f"node-{name}") for name, each in leader.known(Pod).items()))

    until(lambda: all(each.node == f"node-{name}" for name, each in leader.known(Pod).items()))

    def pods_with_events():
        # The API server can record events of its own here, about the Service `kubernetes`.
        subjects = (event["regarding"] for event in kube.list("Event", "default"))
        return sorted(each["name"] for each in subjects if each["kind"] == "Pod")

    until(lambda: len(pods_with_events()) >= 150)
    assert pods_with_events() == sorted(f"p{n}" for n in range(150))
    assert not leader.refusals
    assert not leader.cluster.problems()


@pytest.mark.parametrize(
    "mishap",
    [lose_answer, lose_request, answer(503), answer(429, "busy", **{"Retry-After": "1"})],
    ids=["answer-lost", "request-lost", "server-error", "throttled"],
)
def test_a_bind_is_repeated_until_it_is_known_to_have_landed(kube, proxy, leader, mishap):
    proxy.intercept(BINDS, mishap, times=1)
    leader.carry_out(bind(leader.create(pod("a"))))

    assert [event["reason"] for event in until(lambda: kube.events("a"))] == ["Scheduled"]
    assert kube.node_of("a") == "n1"
    assert len(proxy.seen(BINDS)) == 2
    assert not leader.refusals


def test_a_pod_that_another_has_bound_is_no_refusal(kube, leader):
    waiting = leader.create(pod("a"))
    kube.bind("a", "other-n1")
    leader.carry_out(bind(waiting))
    leader.flush(waiting)
    leader.cluster.stop()

    assert not leader.refusals
    assert [event["reason"] for event in kube.events("a")] == ["Flushed"]


def test_a_definite_no_is_reported_with_its_cause(kube, proxy, leader):
    proxy.intercept("/denied/binding", answer(403, '{"message": "policy says no"}'))
    denied = leader.create(pod("denied"))
    gated = leader.create(pod("gated", schedulingGates=[OUR_GATE]))
    leaving = leader.create(pod("leaving", metadata={"finalizers": ["example.com/keep"]}))
    kube.delete("Pod", "leaving")
    leader.carry_out(bind(denied), bind(gated), bind(leaving))

    until(lambda: len(leader.refusals) == 3)
    causes = {each.uid: each.message for each in leader.refusals if each.write is Write.START}
    assert causes[denied.uid] == "policy says no"
    assert "schedulingGates" in causes[gated.uid]
    assert "being deleted" in causes[leaving.uid]
    assert len(proxy.seen(BINDS)) == 3


@pytest.mark.parametrize("decide", [bind, lambda pod: Admit(pod, ADMISSION)], ids=["bind", "admit"])
def test_a_new_pod_of_the_same_name_is_left_alone(kube, proxy, leader, decide):
    rule = proxy.intercept(f"{BINDS}|{ADMITS}", hold := Hold())
    old = leader.create(pod("a"))
    leader.carry_out(decide(old))
    until(lambda: rule.hits)
    kube.delete("Pod", "a")
    new = kube.create(pod("a"))
    hold.release()

    assert [refusal.uid for refusal in until(lambda: leader.refusals)] == [old.uid]
    assert kube.pod("a") == new


def test_a_no_after_a_lost_answer_is_checked_against_the_pod(kube, proxy, leader):
    proxy.intercept(BINDS, lose_answer, times=1)
    proxy.intercept(BINDS, answer(403))
    leader.carry_out(bind(leader.create(pod("a"))))

    until(lambda: kube.events("a"))
    assert not leader.refusals


def test_a_no_is_withheld_while_an_earlier_attempt_may_land(kube, proxy, leader):
    proxy.intercept(BINDS, lose_request, times=1)
    denied = proxy.intercept(BINDS, answer(403))
    leader.carry_out(bind(leader.create(pod("a"))))
    until(lambda: denied.hits >= 2)
    kube.bind("a", "n1")  # This simulates the first attempt being applied late.

    until(lambda: kube.events("a"))
    assert not leader.refusals


def test_a_no_is_reported_once_no_earlier_attempt_can_land(proxy, start):
    proxy.intercept(BINDS, lose_request, times=1)
    denied = proxy.intercept(BINDS, answer(403))
    leader = start(write_seconds=1).synced()
    leader.carry_out(bind(leader.create(pod("a"))))

    until(lambda: leader.refusals)
    assert denied.hits > 1


def test_a_failing_bind_is_named_lets_others_pass_and_ends_with_its_pod(kube, proxy, start):
    proxy.intercept("/stuck/binding", answer(500, "webhook is down"))
    leader = start(writes_in_flight=1).synced()
    stuck, other = leader.create(pod("stuck")), leader.create(pod("other"))
    leader.carry_out(bind(stuck), bind(other))

    assert "webhook is down" in leader.problem("Cannot bind pod default/stuck")
    until(lambda: kube.node_of("other"))
    kube.delete("Pod", "stuck")
    until(lambda: not leader.cluster.problems())
    assert not leader.refusals


def test_an_admission_lifts_only_our_gate(kube, leader):
    theirs = {"name": "example.com/theirs"}
    gated = leader.create(pod("a", schedulerName="other", schedulingGates=[OUR_GATE, theirs]))
    leader.carry_out(Admit(gated, ADMISSION))

    until(lambda: kube.pod("a")["spec"]["schedulingGates"] == [theirs])
    assert "root.ml" in kube.pod("a")["metadata"]["annotations"]["berthline/admission"]


def test_a_bind_waits_for_its_pods_gate_to_be_lifted(kube, proxy, leader):
    proxy.intercept(ADMITS, lose_answer, times=1)
    proxy.intercept(ADMITS, answer(403))
    gated = leader.create(pod("a", schedulingGates=[OUR_GATE]))
    leader.carry_out(Admit(gated, ADMISSION), bind(gated))

    until(lambda: kube.node_of("a"))
    writes = proxy.seen(f"{ADMITS}|{BINDS}")
    assert [line.split()[0] for line in writes] == ["PATCH", "PATCH", "POST"]
    assert not leader.refusals
