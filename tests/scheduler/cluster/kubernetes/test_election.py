import threading
import time

import pytest

from scheduler.cluster.kubernetes import LeaseTimings
from scheduler.cluster.port import Term
from scheduler.core.api.objects.pod import Pod
from tests.support.kubernetes.driver import bind, pod
from tests.support.kubernetes.proxy import BINDS, WATCH_PODS, Hold, answer, slow_answer
from tests.support.waiting import until

BRISK = LeaseTimings(duration=3, renew_deadline=2, retry_period=0.1)
STEADY = LeaseTimings(duration=6, renew_deadline=5.5, retry_period=0.1)
TWO_TERMS = [Term.ELECTED, Term.SYNCED, Term.DEPOSED, Term.ELECTED, Term.SYNCED]


def lease(kube):
    return kube.get("Lease", "berthline", "berthline")["spec"]


def hand_to(kube, holder, **spec):
    kube.patch("Lease", "berthline", {"spec": {"holderIdentity": holder, **spec}}, "berthline")


@pytest.fixture
def direct(kube, token):
    return kube.write_kubeconfig({"token": token})


def test_a_standby_lists_nothing_and_takes_over_after_a_clean_stop(kube, proxy, start, direct):
    leader = start(direct).synced()
    first = lease(kube)
    standby = start(timings=BRISK)
    until(lambda: len(proxy.seen("GET .*/leases/")) >= 3)
    assert not standby.updates
    assert not proxy.seen("/pods")

    leader.cluster.stop()
    standby.synced()  # Well within the 60 s for which the Lease was taken.
    assert lease(kube)["holderIdentity"] not in ("", first["holderIdentity"])
    assert (first["leaseTransitions"], lease(kube)["leaseTransitions"]) == (0, 1)


@pytest.mark.slow
def test_a_leader_cut_off_steps_down_before_another_is_elected(kube, proxy, start, direct):
    leader = start(timings=BRISK).synced()
    standby = start(direct, timings=BRISK)
    proxy.intercept("/leases", Hold())

    until(lambda: standby.terms)
    assert leader.terms[-1] is Term.DEPOSED
    leader.problem("The Lease berthline/berthline cannot be taken or renewed")


@pytest.mark.parametrize("year", [1999, 2999])
def test_the_holders_clock_is_not_trusted(kube, proxy, start, year):
    renewed = f"{year}-01-01T00:00:00.000000Z"
    spec = {"holderIdentity": "other", "leaseDurationSeconds": 2, "renewTime": renewed}
    metadata = {"name": "berthline", "namespace": "berthline", "labels": {"kept": "yes"}}
    kube.create({"kind": "Lease", "metadata": metadata, "spec": spec})
    start(timings=BRISK).synced()

    assert [line[:3] for line in proxy.seen("/leases")[:2]] == ["GET", "GET"]
    assert kube.get("Lease", "berthline", "berthline")["metadata"]["labels"] == {"kept": "yes"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "meddle",
    [
        lambda kube: kube.delete("Lease", "berthline", "berthline"),
        lambda kube: hand_to(kube, None),
        lambda kube: hand_to(kube, "nobody", leaseDurationSeconds=1),
    ],
    ids=["deleted", "holder-cleared", "given-away-briefly"],
)
def test_a_lease_changed_by_hand_never_makes_two_leaders(kube, proxy, start, direct, meddle):
    leader = start(timings=BRISK).synced()
    standby = start(direct, timings=BRISK)
    until(lambda: standby.cluster._elector._seen.holder_identity)
    proxy.intercept("/leases", Hold())  # The leader cannot see that it has lost the Lease.
    meddle(kube)

    until(standby.cluster.leads)
    assert not leader.cluster.leads()


def test_a_lone_leader_replaces_a_deleted_lease(kube, leader):
    holder = lease(kube)["holderIdentity"]
    kube.delete("Lease", "berthline", "berthline")
    until(lambda: leader.terms == TWO_TERMS)
    assert lease(kube)["holderIdentity"] == holder


def test_an_acquisition_whose_answer_never_came_is_released_too(kube, proxy, start):
    proxy.intercept("POST .*/leases", slow_answer(60))
    elector = start()
    until(lambda: kube.get("Lease", "berthline", "berthline"))
    elector.cluster.stop()
    assert not lease(kube).get("holderIdentity")


def test_nothing_decided_in_one_term_is_written_in_the_next(kube, proxy, start):
    rule = proxy.intercept(BINDS, hold := Hold())
    leader = start(timings=STEADY, writes_in_flight=1).synced()
    sent, unsent, late, fresh = (leader.create(pod(name)) for name in "abcd")
    leader.carry_out(bind(sent), bind(unsent))
    until(lambda: rule.hits)

    lease_guard = leader.cluster._elector._lease_guard
    hand_to(kube, "other", leaseDurationSeconds=1)
    until(lambda: len(proxy.seen(WATCH_PODS)) == 2, "the next term")
    assert time.monotonic() > lease_guard.expires, "Its lists could have missed the bind in flight."
    hold.release()
    leader.carry_out(bind(late))  # The engine has not yet received the end of the term.

    until(lambda: leader.terms == TWO_TERMS)
    assert set(leader.known(Pod)) == set("abcd")
    leader.carry_out(bind(fresh))
    until(lambda: kube.node_of("d"))
    assert not kube.node_of("b")
    assert not kube.node_of("c")


def test_a_leader_whose_lease_thread_stalls_stops_writing(kube, proxy, start):
    leader = start(timings=BRISK).synced()
    waiting = leader.create(pod("a"))
    resume = threading.Event()
    leader.cluster._election_thread.call(resume.wait)
    # Long enough for a renewal that was under way to have run out too.
    until(lambda: leader.cluster._elector._lease_guard.left < -1)
    leader.carry_out(bind(waiting))
    leader.create(pod("b"))  # The rest of the adapter is still at work.
    resume.set()

    until(lambda: leader.terms == TWO_TERMS)
    assert not proxy.seen(BINDS)


def test_a_clean_stop_finishes_the_writes(kube, leader):
    leader.carry_out(bind(leader.create(pod("a"))))
    leader.cluster.stop()

    assert kube.node_of("a") == "n1"
    assert not lease(kube).get("holderIdentity")


def test_the_lease_is_kept_while_a_bind_may_yet_land(kube, proxy, leader):
    rule = proxy.intercept(BINDS, answer(504))
    leader.carry_out(bind(leader.create(pod("a"))))
    until(lambda: rule.hits)
    leader.cluster.stop()

    assert lease(kube)["holderIdentity"]


def test_no_thread_outlives_a_stop_while_the_server_is_frozen(proxy, start):
    before = set(threading.enumerate())
    leader = start().synced()
    proxy.intercept("", Hold())
    leader.cluster.stop()

    assert not [t for t in set(threading.enumerate()) - before if t.name.startswith("kubernetes")]


@pytest.mark.parametrize("timings", [(10, 10, 2), (15, 10, 9), (15, 10, 0)])
def test_timings_that_would_allow_two_leaders_or_none_are_refused(timings):
    with pytest.raises(ValueError, match="must exceed its renew deadline"):
        LeaseTimings(*timings)
