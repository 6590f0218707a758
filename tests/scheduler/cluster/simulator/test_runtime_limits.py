"""The simulator writes run-time limits as the adapter does, and enforces them as a kubelet does."""

import pytest

from scheduler.cluster.simulator.manifests import pod
from scheduler.core.api.decisions import Admit, Bind
from scheduler.core.api.objects.pod import QUOTA_GATE, Admission

ADMISSION = Admission("root.a", "app", "ana")


def outcome(cluster):
    status = cluster.manifest("p")["status"]
    return status.get("reason", status["phase"])


@pytest.mark.parametrize(("own", "expected"), [(None, 60), (10, 10), (90, 60)])
def test_a_start_writes_the_limit_unless_the_pod_has_a_lower_one(cluster, own, expected):
    gated = pod("gated", activeDeadlineSeconds=own, schedulingGates=[{"name": QUOTA_GATE}])
    cluster.create(pod("p", activeDeadlineSeconds=own), gated)
    cluster.carry_out(
        [
            Bind(cluster.pod("p"), "n1", ADMISSION, 60),
            Admit(cluster.pod("gated"), ADMISSION, (), 60),
        ]
    )

    assert (cluster.pod("p").node, cluster.pod("p").runtime_limit) == ("n1", expected)
    assert (cluster.pod("gated").gates, cluster.pod("gated").runtime_limit) == ((), expected)


@pytest.mark.parametrize(
    ("lifetime", "ends_after", "expected"),
    [(None, 13, "DeadlineExceeded"), (11, 11, "DeadlineExceeded"), (10, 10, "Succeeded")],
)
def test_a_pod_fails_at_its_limit_and_is_gone_within_its_grace_period(
    cluster, after, clock, lifetime, ends_after, expected
):
    limited = {"activeDeadlineSeconds": 10, "terminationGracePeriodSeconds": 3}
    cluster.create(pod("p", lifetime=lifetime, **limited))
    after(100)
    cluster.carry_out([Bind(cluster.pod("p"), "n1", ADMISSION)])

    after(ends_after - 1)
    assert (outcome(cluster), cluster.pod("p").started_at) == ("Running", clock() - ends_after + 1)
    after(1)
    assert outcome(cluster) == expected


def test_a_limit_that_is_set_later_runs_from_the_start(cluster, after):
    cluster.create(pod("p", nodeName="n1", terminationGracePeriodSeconds=0))
    after(8)
    cluster.patch("p", {"spec": {"activeDeadlineSeconds": 10}})

    after(1)
    assert outcome(cluster) == "Running"
    after(1)
    assert outcome(cluster) == "DeadlineExceeded"
