"""Decodes what made a pod: its controller, its workload, and the driver whose job it is part of."""

from functools import lru_cache

from msgspec import Struct

from scheduler.cluster import names
from scheduler.cluster.decode.wire import Metadata, Owner, controller_among
from scheduler.core.api.objects.workloads import Controller, DriverKey, Framework, Workload

# Operators write these labels on every pod below their resource, whatever lies between the two.
# The outermost kind comes first.
_WORKLOAD_LABELS = {
    names.JOB_SET_NAME: "JobSet",
    names.LWS_NAME: "LeaderWorkerSet",
    names.SCHEDULED_SPARK_APP_NAME: "ScheduledSparkApplication",
    names.SPARK_APP_NAME: "SparkApplication",
}
# A ReplicaSet is named after its owner, followed by the value of one of these labels.
_TEMPLATE_HASH_LABELS = {names.ROLLOUT_TEMPLATE_HASH: "Rollout", names.TEMPLATE_HASH: "Deployment"}
_LABELS = frozenset(
    {
        *_WORKLOAD_LABELS,
        *_TEMPLATE_HASH_LABELS,
        names.JOB_SET_UID,
        names.LWS_GROUP_KEY,
        names.SPARK_APP_ID,
        names.SPARK_ROLE,
        names.RAY_CLUSTER,
        names.RAY_NODE_TYPE,
    }
)


class Ownership(Struct, frozen=True, gc=False):
    """The fields are those of `Pod`."""

    controller: Controller | None = None
    workload: Workload | None = None
    run: str = ""
    drives: DriverKey | None = None
    driven_by: DriverKey | None = None


class _Roles(Struct, frozen=True):
    """The labels by which a framework tells its driver from the pods that work for it."""

    framework: Framework
    name_label: str
    role_label: str
    driver: str
    executor: str


_FRAMEWORKS = (
    _Roles(Framework.SPARK, names.SPARK_APP_ID, names.SPARK_ROLE, "driver", "executor"),
    _Roles(Framework.RAY, names.RAY_CLUSTER, names.RAY_NODE_TYPE, "head", "worker"),
)
_UNOWNED = Ownership()


def ownership(metadata: Metadata, *, is_placeholder: bool) -> Ownership:
    # A placeholder is owned by a pod and can repeat that pod's labels, but does no work for it.
    if is_placeholder:
        return _UNOWNED
    owners, labels = metadata.owner_references, metadata.labels
    if _LABELS.isdisjoint(labels):
        return _ownership(owners, ()) if owners else _UNOWNED
    return _ownership(owners, tuple([pair for pair in labels.items() if pair[0] in _LABELS]))


@lru_cache(maxsize=4096)
def _ownership(owners: tuple[Owner, ...], pairs: tuple[tuple[str, str], ...]) -> Ownership:
    labels = dict(pairs)
    controller = controller_among(owners)
    drives, driven_by = _driver_keys(owners, labels)
    return Ownership(
        controller, _workload(controller, labels), _run(controller, labels), drives, driven_by
    )


def _workload(controller: Controller | None, labels: dict[str, str]) -> Workload | None:
    for label, kind in _WORKLOAD_LABELS.items():
        if name := labels.get(label):
            return Workload(kind, name)
    if controller is None:
        return None
    if controller.kind == "ReplicaSet":
        for label, kind in _TEMPLATE_HASH_LABELS.items():
            name = controller.name.removesuffix(f"-{labels.get(label, '')}")
            if name and name != controller.name:
                return Workload(kind, name)
    return controller.as_workload


def _run(controller: Controller | None, labels: dict[str, str]) -> str:
    """Each Job of a JobSet, and each half of a LeaderWorkerSet's group, has its own controller."""
    # Older JobSet releases write no UID. The name serves, since the pods go with their JobSet.
    shared = (names.JOB_SET_UID, names.JOB_SET_NAME, names.LWS_GROUP_KEY)
    return next(filter(None, map(labels.get, shared)), controller.uid if controller else "")


def _driver_keys(
    owners: tuple[Owner, ...], labels: dict[str, str]
) -> tuple[DriverKey | None, DriverKey | None]:
    """Return the key under which the pod is a driver, and the key of its own driver."""
    for roles in _FRAMEWORKS:
        if name := labels.get(roles.name_label):
            key, role = DriverKey(roles.framework, name), labels.get(roles.role_label)
            if role == roles.driver:
                return key, None
            if role == roles.executor:
                return None, key
    owning_pods = [owner for owner in owners if (owner.api_version, owner.kind) == ("v1", "Pod")]
    if not owning_pods:
        return None, None
    owner = max(owning_pods, key=lambda each: each.controller)
    return None, DriverKey(Framework.OWNER, owner.uid)
