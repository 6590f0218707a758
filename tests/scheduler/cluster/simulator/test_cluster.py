import pytest

from scheduler.cluster.port import Term
from scheduler.cluster.simulator import SimulatedCluster, manifests
from scheduler.cluster.simulator.manifests import node, pod
from scheduler.cluster.simulator.server import RefusalError
from scheduler.core.api import decisions
from scheduler.core.api.events import Gone, Refused, Seen, Write
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import QUOTA_GATE, Admission, Pod
from scheduler.core.api.objects.storage import Claim, Volume
from scheduler.core.api.objects.workloads import GangKind, SucceededMember
from tests.support.decoding import group, task_groups

ADMISSION = Admission("root.a", "app", "ana")


def bind(cluster, name):
    cluster.carry_out([decisions.Bind(cluster.pod(name), "n1", ADMISSION)])


def refusals(updates):
    return [(each.write, each.message) for each in updates if isinstance(each, Refused)]


def test_nothing_is_told_before_the_start_and_then_all_that_is_unfinished(clock):
    cluster = SimulatedCluster(clock)
    cluster.create(pod("waits"), pod("done"))
    cluster.end("done")
    assert cluster.receive(0) == []

    cluster.start()

    assert cluster.receive(0) == [Term.ELECTED, Seen(cluster.pod("waits")), Term.SYNCED]


def test_a_bound_pod_runs_for_its_lifetime(cluster, after):
    cluster.create(pod("p", lifetime=10))
    bind(cluster, "p")

    running = after(9)[-1].object
    assert (running.node, running.admission, running.ready) == ("n1", ADMISSION, True)
    assert [event.reason for event in cluster.events] == ["Scheduled"]
    assert after(1) == [Gone(Pod, running.uid)]
    assert cluster.manifest("p")["status"]["phase"] == "Succeeded"


def test_a_bind_for_an_earlier_pod_of_the_same_name_does_nothing(cluster):
    cluster.create(pod("p"))
    late = decisions.Bind(cluster.pod("p"), "n1", ADMISSION)
    cluster.delete("p")
    cluster.create(pod("p"))

    cluster.carry_out([late])

    assert cluster.placed() == {}


def test_binds_are_refused_on_request_and_for_gated_pods(cluster, after):
    cluster.create(pod("p"), pod("gated", schedulingGates=[{"name": "a"}]))
    cluster.refuse(message="no")

    for name in ("p", "gated", "p"):
        bind(cluster, name)

    assert refusals(after(0)) == [
        (Write.START, "no"),
        (Write.START, "pod gated has non-empty .spec.schedulingGates"),
    ]
    assert cluster.placed() == {"p": "n1"}


def test_a_restart_loses_the_writes_that_had_not_landed(cluster, after):
    cluster.create(pod("early"), pod("late"))
    cluster.write_delay = 2
    bind(cluster, "early")
    after(1)
    assert cluster.placed() == {}
    bind(cluster, "late")
    after(1)

    cluster.restart()

    updates = after(5)
    assert [*updates[:2], updates[-1]] == [Term.DEPOSED, Term.ELECTED, Term.SYNCED]
    assert [each.object.name for each in updates[2:-1]] == ["n1", "early", "late"]
    assert cluster.placed() == {"early": "n1"}


def test_a_condition_keeps_its_transition_time_and_never_lands_on_a_bound_pod(cluster, after):
    cluster.create(pod("p"))
    waiting = cluster.pod("p")
    cluster.carry_out([decisions.SetCondition(waiting, "First", "1")])
    since = cluster.pod("p").condition.since
    after(5)

    cluster.carry_out([decisions.SetCondition(waiting, "Second", "2")])
    assert (cluster.pod("p").condition.reason, cluster.pod("p").condition.since) == (
        "Second",
        since,
    )

    bind(cluster, "p")
    cluster.carry_out([decisions.SetCondition(waiting, "Late", "3")])
    assert cluster.pod("p").condition is None


def test_admitted_pods_are_placed_by_their_own_scheduler_as_room_allows(cluster, after):
    gated = {"schedulerName": "default-scheduler", "schedulingGates": [{"name": QUOTA_GATE}]}
    cluster.create(pod("a", "3", **gated), pod("b", "3", **gated), pod("ours"))
    after(5)
    assert cluster.placed() == {}

    cluster.carry_out([decisions.Admit(cluster.pod(name), ADMISSION) for name in "ab"])
    after(1)
    assert cluster.placed() == {"a": "n1"}

    cluster.end("a")
    after(1)
    assert (cluster.placed(), cluster.pod("b").admission) == ({"b": "n1"}, ADMISSION)


def test_the_other_scheduler_marks_what_does_not_fit_and_preempts_by_priority(cluster, after):
    foreign = {"schedulerName": "default-scheduler"}
    cluster.create(manifests.priority_class("high", 9))
    cluster.create(*(pod(name, "2", nodeName="n1") for name in ("a", "b")))
    cluster.create(pod("equal", **foreign), pod("high", priorityClassName="high", **foreign))

    after(1)
    assert cluster.pod("equal").condition.reason == "Unschedulable"
    assert {each.name: each.nominated_node for each in cluster.pods() if not each.node} == {
        "equal": "",
        "high": "n1",
    }
    after(1)
    assert [each.name for each in cluster.pods() if each.terminating] == ["b"]

    after(30)
    after(1)
    assert cluster.placed() == dict.fromkeys(("a", "high", "equal"), "n1")
    assert cluster.pod("high").nominated_node == ""


def test_a_nomination_is_set_and_cleared_but_never_on_a_bound_pod(cluster):
    cluster.create(pod("p"))
    waiting = cluster.pod("p")
    for name in ("n1", "", "n2"):
        cluster.carry_out([decisions.Nominate(waiting, name)])
        assert cluster.pod("p").nominated_node == name

    bind(cluster, "p")
    cluster.carry_out([decisions.Nominate(waiting, "n2")])
    assert cluster.pod("p").nominated_node == ""


def test_a_demand_placeholder_is_made_once_and_goes_with_its_owner(cluster):
    cluster.create(pod("gated", "3", schedulingGates=[{"name": QUOTA_GATE}]))
    owner = cluster.pod("gated")

    cluster.carry_out([decisions.CreateDemandPlaceholder("demand", owner, "berthline")] * 2)

    demand = cluster.pod("demand")
    assert (demand.demand_of, demand.requests) == (owner.uid, owner.requests)
    cluster.delete("gated")
    assert cluster.pods() == []


def test_a_pod_group_is_decoded_by_its_api_version(cluster, after):
    volcano = manifests.pod_group("v", 3, api_version="scheduling.volcano.sh/v1beta1")
    cluster.create(manifests.pod_group("p", 2), volcano)

    assert [(each.object.kind, each.object.sizes) for each in after(0)] == [
        (GangKind.SCHEDULER_PLUGINS, {"": 2}),
        (GangKind.VOLCANO, {"": 3}),
    ]
    with pytest.raises(RefusalError, match="no matches for kind"):
        cluster.create(manifests.pod_group("x", 2, api_version="example.com/v1"))


def test_a_gang_member_that_succeeded_is_served_until_it_is_deleted(cluster, after):
    cluster.create(pod("p"))
    member = cluster.pod("p")
    admission = Admission("root.a", "app", "ana", gang_started=True)
    cluster.carry_out([decisions.Bind(member, "n1", admission)])
    after(5)

    cluster.end("p")
    gone, seen = after(0)
    assert (gone, seen.object.uid) == (Gone(Pod, member.uid), member.uid)
    assert seen.object.ended == member.created + 5

    cluster.delete("p")
    assert after(0) == [Gone(SucceededMember, member.uid)]


def test_a_victim_takes_its_grace_period_and_its_controller_replaces_it(cluster, clock, after):
    cluster.keep_alive(pod("web", terminationGracePeriodSeconds=5), 1)
    bind(cluster, "web-0")

    cluster.carry_out([decisions.Evict(cluster.pod("web-0"), "for another")])

    assert cluster.pod("web-0").gone_by == clock.now + 5
    after(4)
    assert {each.name: each.terminating for each in cluster.pods()} == {
        "web-0": True,
        "web-1": False,
    }
    after(1)
    assert [each.name for each in cluster.pods()] == ["web-1"]
    cluster.keep_alive(pod("web"), 0)
    after(1)
    assert cluster.pods() == []


def test_evictions_stop_at_the_disruption_budget(cluster, after):
    cluster.create(manifests.budget("keep", {"app": "web"}, min_available=2))
    cluster.create(*(pod(name, labels={"app": "web"}, nodeName="n1") for name in "abc"))
    after(0)

    cluster.carry_out([decisions.Evict(each, "") for each in cluster.pods()])

    assert [write for write, _ in refusals(after(0))] == [Write.EVICTION] * 2
    assert [each.name for each in cluster.pods() if each.terminating] == ["a"]


def test_placeholders_are_made_once_and_go_with_their_owner(cluster):
    cluster.create(pod("driver", annotations=task_groups(group())))
    owner = cluster.pod("driver")
    cluster.carry_out(
        [
            decisions.CreatePlaceholder(
                name, owner, "app", "root.a", owner.gang, *owner.gang.groups, False
            )
            for name in ("tg-1", "tg-2", "tg-2")
        ]
    )
    cluster.carry_out([decisions.DeletePlaceholder(cluster.pod("tg-1"))])
    assert [each.name for each in cluster.pods() if each.placeholder] == ["tg-2"]

    cluster.delete("driver")

    assert cluster.pods() == []


def test_a_failed_pod_leaves_the_watch_and_keeps_its_reason(cluster, after):
    cluster.create(pod("p"))
    cluster.carry_out([decisions.Fail(cluster.pod("p"), "Timeout", "too late")])

    assert after(0)[-1] == Gone(Pod, cluster.pod("p").uid)
    assert cluster.manifest("p")["status"]["reason"] == "Timeout"


@pytest.mark.parametrize("static", [True, False])
def test_claims_are_bound_to_a_chosen_or_a_new_volume(cluster, after, static):
    cluster.create(pod("p"), manifests.claim("c", "fast"), manifests.volume("v", "fast", "n1"))
    after(0)
    (claim,), (volume,) = cluster.server.listed(Claim), cluster.server.listed(Volume)
    assert volume.available
    binding = decisions.BindVolumes(cluster.pod("p"), "n1", ((claim, volume if static else None),))

    cluster.carry_out([binding, binding])

    assert refusals(after(1)) == [
        (Write.VOLUMES, f"{volume.key if static else claim.key} has been modified or deleted")
    ]
    (claim,) = cluster.server.listed(Claim)
    assert (claim.bind_completed, claim.volume) == (True, "v" if static else f"pvc-{claim.uid}")


def test_changes_reach_the_watch(cluster, after):
    cluster.create(manifests.priority_class("high", 9), pod("p", priorityClassName="high"))
    cluster.resize("p", cpu="2")
    cluster.patch("n1", {"spec": {"unschedulable": True}}, Node)
    cluster.delete("n1", Node)

    *_, resized, cordoned, gone = after(0)
    assert (resized.object.requests["cpu"], resized.object.priority) == (2000, 9)
    assert (cordoned.object.cordoned, gone) == (True, Gone(Node, "n1"))


def test_a_name_is_taken_once(cluster):
    with pytest.raises(RefusalError, match="n1 already exists"):
        cluster.create(node("n1"))
