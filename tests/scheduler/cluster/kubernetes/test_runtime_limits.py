"""Writing a queue's run-time limit onto a pod as it is bound or admitted."""

import pytest

from scheduler.core.api.decisions import Admit, Bind
from scheduler.core.api.events import Write
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from tests.support.kubernetes.driver import ADMISSION, pod
from tests.support.kubernetes.proxy import BINDS, Hold, answer, lose_answer, lose_request
from tests.support.waiting import until

pytestmark = pytest.mark.slow

PATCHES = r"PATCH .*/pods/p\?"
LIMIT = 600


@pytest.fixture(params=["bind", "admit"])
def gated(request):
    return request.param == "admit"


def manifest(gated):
    return pod("p", schedulingGates=[{"name": QUOTA_GATE}] if gated else [])


def start_of(waiting, limit=LIMIT):
    if waiting.gates:
        return Admit(waiting, ADMISSION, (), limit)
    return Bind(waiting, "n1", ADMISSION, limit)


def limit_at_the_start(leader):
    """The pod's run-time limit in the first version of it that was bound or admitted."""

    def started():
        seen = (getattr(each, "object", None) for each in leader.updates)
        return [each for each in seen if isinstance(each, Pod) and each.admission]

    return until(started)[0].runtime_limit


@pytest.mark.parametrize(
    ("mishap", "times"),
    [(lose_answer, 0), (lose_answer, 1), (lose_request, 1), (answer(200, "Please sign in"), 1)],
    ids=["no-fault", "answer-lost", "request-lost", "odd-answer"],
)
def test_a_pod_starts_only_with_its_limit(proxy, leader, gated, mishap, times):
    proxy.intercept(PATCHES, mishap, times=times)
    leader.carry_out(start_of(leader.create(manifest(gated))))

    assert limit_at_the_start(leader) == LIMIT
    assert len(proxy.seen(PATCHES)) <= 1 + times
    assert not leader.refusals


@pytest.mark.parametrize(("own", "given"), [(None, 0), (60, 0), (LIMIT, LIMIT)])
def test_a_pod_that_needs_no_limit_costs_no_request(proxy, leader, own, given):
    leader.carry_out(start_of(leader.create(pod("p", activeDeadlineSeconds=own)), given))

    assert limit_at_the_start(leader) == (own or 0)
    assert proxy.seen("/pods/p") == proxy.seen(BINDS)


def test_a_binding_that_is_repeated_does_not_repeat_the_patch(proxy, leader):
    proxy.intercept(BINDS, lose_request, times=1)
    leader.carry_out(start_of(leader.create(pod("p"))))

    assert limit_at_the_start(leader) == LIMIT
    assert (len(proxy.seen(PATCHES)), len(proxy.seen(BINDS))) == (1, 2)


@pytest.mark.parametrize(("own", "expected"), [(60, 60), (6000, LIMIT)], ids=["lower", "higher"])
def test_of_two_limits_the_lower_holds(kube, proxy, leader, gated, own, expected):
    rule = proxy.intercept(PATCHES, hold := Hold())
    leader.carry_out(start_of(leader.create(manifest(gated))))
    until(lambda: rule.hits)
    kube.patch("Pod", "p", {"spec": {"activeDeadlineSeconds": own}})
    hold.release()

    assert limit_at_the_start(leader) == expected
    assert not leader.refusals


def test_a_pod_whose_limit_is_refused_is_not_bound(kube, proxy, leader):
    proxy.intercept(PATCHES, answer(403, "denied by a policy"))
    leader.carry_out(start_of(leader.create(pod("p"))))

    [refusal] = until(lambda: leader.refusals)
    assert refusal.write is Write.START
    assert "denied by a policy" in refusal.message
    assert not proxy.seen(BINDS)


@pytest.mark.parametrize("own", [None, 60])
def test_a_new_pod_of_the_same_name_is_left_alone(kube, proxy, leader, gated, own):
    rule = proxy.intercept(PATCHES, hold := Hold())
    leader.carry_out(start_of(leader.create(manifest(gated))))
    until(lambda: rule.hits)
    kube.delete("Pod", "p")
    again = manifest(gated)
    again["spec"]["activeDeadlineSeconds"] = own
    new = kube.create(again)
    hold.release()
    until(lambda: hold.statuses)
    leader.cluster.stop()

    assert hold.statuses[0] == 422
    assert kube.pod("p") == new
