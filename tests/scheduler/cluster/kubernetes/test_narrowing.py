"""The patch that lifts the gate also narrows the pod's node affinity."""

import pytest

from scheduler.cluster.decode.podspec import PREFERRED, REQUIRED
from scheduler.core.api.decisions import Admit
from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from tests.support.kubernetes.driver import ADMISSION, pod
from tests.support.kubernetes.proxy import ADMITS, Hold, lose_answer
from tests.support.waiting import until

NOT_SPOT = {"key": "capacity", "operator": "NotIn", "values": ["spot"]}
ZONES = {"key": "zone", "operator": "In", "values": ["c", "a", "c"]}
NOT_N1 = {"key": "metadata.name", "operator": "NotIn", "values": ["n1"]}
AWAY_FROM_SPOT = NodeTerm((Requirement("capacity", "NotIn", ("spot",)),))
AWAY_FROM_N1 = NodeTerm(names=(Requirement("metadata.name", "NotIn", ("n1",)),))


def gated(leader, **node_affinity):
    gates = [{"name": QUOTA_GATE}]
    return leader.create(pod("a", schedulingGates=gates, affinity={"nodeAffinity": node_affinity}))


def required(*terms):
    return {REQUIRED: {"nodeSelectorTerms": list(terms)}}


def node_affinity_once_admitted(kube):
    until(lambda: not kube.pod("a")["spec"].get("schedulingGates"))
    return kube.pod("a")["spec"]["affinity"]["nodeAffinity"]


def test_a_pod_without_required_terms_gets_several_in_one_request(kube, proxy, leader):
    preferred = {PREFERRED: [{"weight": 1, "preference": {"matchExpressions": [ZONES]}}]}
    leader.carry_out(Admit(gated(leader, **preferred), ADMISSION, (AWAY_FROM_SPOT, AWAY_FROM_N1)))

    terms = required({"matchExpressions": [NOT_SPOT]}, {"matchFields": [NOT_N1]})
    assert node_affinity_once_admitted(kube) == preferred | terms
    assert len(proxy.seen("/pods/a")) == 1


@pytest.mark.parametrize("lost_answers", [0, 1])
def test_each_term_keeps_its_own_text_and_an_empty_one_stays_empty(
    kube, proxy, leader, lost_answers
):
    proxy.intercept(ADMITS, lose_answer, times=lost_answers)
    waiting = gated(
        leader, **required({"matchExpressions": [ZONES]}, {"matchFields": [NOT_N1]}, {})
    )
    leader.carry_out(Admit(waiting, ADMISSION, (AWAY_FROM_SPOT,)))

    assert node_affinity_once_admitted(kube) == required(
        {"matchExpressions": [ZONES, NOT_SPOT]},
        {"matchExpressions": [NOT_SPOT], "matchFields": [NOT_N1]},
        {},
    )
    until(lambda: len(proxy.seen(ADMITS)) == 1 + lost_answers)
    leader.flush(waiting)
    assert not leader.refusals


def test_terms_that_another_controller_adds_meanwhile_are_not_overwritten(kube, proxy, leader):
    rule = proxy.intercept(ADMITS, hold := Hold())
    leader.carry_out(Admit(gated(leader), ADMISSION, (AWAY_FROM_SPOT,)))
    until(lambda: rule.hits)
    theirs = {"nodeAffinity": required({"matchExpressions": [ZONES]})}
    changed = kube.patch("Pod", "a", {"spec": {"affinity": theirs}})
    hold.release()

    assert "only additions are allowed" in until(lambda: leader.refusals)[0].message
    assert kube.pod("a") == changed
