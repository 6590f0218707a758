"""The cluster, its one partition, and its health."""

from importlib.metadata import version

from api.auth.access import Scope
from api.yunikorn import applications, nodes
from api.yunikorn.config import active_revision
from api.yunikorn.outline import PathTree
from api.yunikorn.wire import Json, amounts, nonempty, percents
from scheduler.core.api.config import PARTITION, ROOT, NodeSort
from scheduler.core.api.resources import PODS, total, yunikorn_name
from scheduler.models import Node, Queue


def about() -> Json:
    return {
        "partition": PARTITION,
        "clusterName": "kubernetes",
        "rmBuildInformation": [{"buildVersion": version("berthline")}],
    }


def partition(scope: Scope) -> Json:
    queues = PathTree(scope.filter_visible(Queue.objects.all()).in_bulk())
    capacity, used = nodes.capacity(scope), total(top.allocated for top in queues.tops(ROOT))
    config = active_revision().config
    sort = config.node_sort or NodeSort()  # YuniKorn has no name for our default policy.
    return {
        "name": PARTITION,
        "state": "Active",
        "capacity": nonempty(
            capacity=amounts(capacity),
            usedCapacity=amounts(used),
            utilization=percents(used, capacity),
        ),
        "nodeSortingPolicy": nonempty(
            type="binpacking" if sort.binpacking else "fair",
            resourceWeights={yunikorn_name(name): weight for name, weight in sort.weights.items()},
        ),
        "preemptionEnabled": config.preemption,
        "quotaPreemptionEnabled": config.quota_preemption,
        "applications": applications.counts(scope),
        **nonempty(
            totalNodes=scope.filter_visible(Node.objects.all()).count(),
            totalContainers=used.get(PODS),
        ),
    }


def health_report(scope: Scope) -> Json | None:
    """None until a scheduler has run."""
    now = scope.health()
    if now.revision is None:
        return None
    checks = [
        _check(
            "Scheduling errors",
            "A leader is synced with the cluster and is scheduling",
            " ".join(now.problems),
            succeeded=now.scheduling,
        ),
        _check(
            "Consistency of data",
            "Every total has matched a recount from the pods",
            f"Differences found and repaired since the scheduler started: {now.drift}",
            succeeded=not now.drift,
        ),
    ]
    return {"Healthy": all(check["Succeeded"] for check in checks), "HealthChecks": checks}


def _check(name: str, description: str, diagnosis: str, *, succeeded: bool) -> Json:
    fields = nonempty(Name=name, Description=description, DiagnosisMessage=diagnosis)
    return {**fields, "Succeeded": succeeded}
