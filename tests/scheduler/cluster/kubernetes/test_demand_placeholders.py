"""The pods that show autoscalers what a gated pod needs."""

from msgspec.structs import replace

from scheduler.cluster.placeholders import as_created
from scheduler.core.api.decisions import CreateDemandPlaceholder
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from tests.support.kube import ApiError
from tests.support.kubernetes.driver import pod
from tests.support.kubernetes.proxy import answer
from tests.support.waiting import until

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
GATED = {"schedulerName": "default-scheduler", "schedulingGates": [{"name": QUOTA_GATE}]}


def demanding_pod():
    size = {"cpu": "1500m", "memory": "3Gi", "nvidia.com/gpu": "2", "hugepages-2Mi": "4Mi"}
    container = {
        "name": "main",
        "image": "trainer",
        "resources": {"limits": size},
        "ports": [{"containerPort": 80, "hostPort": 8080, "protocol": "UDP"}],
    }
    large = {"matchExpressions": [{"key": "cores", "operator": "Gt", "values": ["8"]}]}
    named = {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["n1"]}]}
    peers = {"labelSelector": {"matchLabels": {"job": "train"}}, "topologyKey": "host"}
    cache = {"labelSelector": {}, "namespaceSelector": {}, "topologyKey": "zone"}
    spread = {
        "labelSelector": {"matchExpressions": [{"key": "role", "operator": "Exists"}]},
        "topologyKey": "rack",
        "maxSkew": 2,
        "whenUnsatisfiable": "DoNotSchedule",
        "nodeTaintsPolicy": "Honor",
    }
    return pod(
        "train",
        metadata={"labels": {"job": "train", "role": "worker", "served-by": "a-service"}},
        containers=[container],
        priorityClassName="urgent",
        nodeSelector={"gpu": "h100"},
        tolerations=[{"operator": "Exists"}, {"key": "a", "value": "b", "effect": "NoSchedule"}],
        affinity={
            "nodeAffinity": {
                REQUIRED: {"nodeSelectorTerms": [large, named, {}]},
                PREFERRED: [{"weight": 5, "preference": large}],
            },
            "podAffinity": {REQUIRED: [cache]},
            "podAntiAffinity": {REQUIRED: [peers]},
        },
        topologySpreadConstraints=[spread],
        volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
        **GATED,
    )


def test_it_needs_the_same_node_as_its_owner(kube, leader):
    urgent = {"metadata": {"name": "urgent"}, "value": 1000, "preemptionPolicy": "Never"}
    kube.create({"kind": "PriorityClass", **urgent})
    owner = until(lambda: leader.create(demanding_pod()), ignoring=ApiError)
    decision = CreateDemandPlaceholder("demand", owner, "berthline")
    leader.carry_out(decision)

    stored = until(lambda: leader.known(Pod).get("demand"))
    for made in (stored, as_created(decision)):
        assert (made.requests, made.priority) == (owner.requests, 1000)
        assert replace(made.constraints, tolerations=()) == replace(
            owner.constraints, tolerations=()
        )
        assert set(made.constraints.tolerations) == set(owner.constraints.tolerations)
        assert made.labels == {"job": "train", "role": "worker"}
        assert (made.scheduler_name, made.gates) == ("berthline", ())
        assert made.demand_of == owner.uid
    [reference] = kube.pod("demand")["metadata"]["ownerReferences"]
    assert (reference["uid"], reference["controller"]) == (owner.uid, True)


def test_a_restricted_namespace_accepts_it(kube, leader):
    kube.create({"kind": "Namespace", "metadata": {"name": "strict"}})
    owner = leader.create(pod("train", metadata={"namespace": "strict"}, **GATED))
    restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
    kube.patch("Namespace", "strict", {"metadata": {"labels": restricted}})
    leader.carry_out(CreateDemandPlaceholder("demand", owner, "berthline"))

    assert until(lambda: leader.known(Pod).get("demand")).namespace == "strict"


def test_a_refusal_shows_in_health_and_is_not_reported_to_the_core(proxy, leader):
    proxy.intercept(r"POST .*/pods\?", answer(403, "exceeded quota"))
    owner = leader.create(pod("train", **GATED))
    leader.carry_out(CreateDemandPlaceholder("demand", owner, "berthline"))

    assert leader.problem("demand") == (
        "Cannot create a demand placeholder for pod default/train (exceeded quota)."
    )
    assert not leader.refusals
