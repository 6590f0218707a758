"""Decodes which gang a pod is a member of, in any of the forms in which tools declare one."""

from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct

from scheduler.cluster import names
from scheduler.cluster.decode import gangs
from scheduler.cluster.decode.podspec import WirePod
from scheduler.cluster.decode.problems import Problems, UnreadableError, checked_name
from scheduler.core.api.objects.pod import GangSpec
from scheduler.core.api.objects.workloads import Controller, GangKind, GangSource

# An application can be named after its gang, and this leaves room for the rest of that name.
MAX_GANG_NAME_LENGTH = 400
# No pod shows `startupPolicy: LeaderReady`, under which workers are made only once their leader
# runs. Under the default policy they appear within seconds.
_LWS_LEADER_WAIT = 30.0

_OWN_ANNOTATIONS = frozenset({names.GANG_SIZE, names.TASK_GROUPS, names.TASK_GROUP_NAME})
# A pod that has none of these as a label or an annotation can name a gang only in its spec.
_KEYS = _OWN_ANNOTATIONS | {
    names.SCHEDULER_PLUGINS_GROUP,
    names.VOLCANO_GROUP,
    names.VOLCANO_GROUP_ALIAS,
    names.KUEUE_GROUP,
    names.LWS_SIZE,
}


class Membership(Struct, frozen=True, gc=False):
    """The fields are those of `Pod`."""

    gang: GangSpec | None = None
    gang_source: GangSource | None = None
    gang_name: str = ""
    task_group: str = ""
    problem: str = ""
    gang_problem: str = ""
    warning: str = ""


NO_GANG = Membership()


def membership(pod: WirePod, controller: Controller | None) -> Membership:
    """Read the first form that the pod uses. Berthline's own annotations come before the others."""
    metadata, spec = pod.metadata, pod.spec
    if (
        _KEYS.isdisjoint(metadata.annotations)
        and _KEYS.isdisjoint(metadata.labels)
        and spec.scheduling_group is None
        and spec.workload_ref is None
    ):
        return NO_GANG
    if any(map(metadata.annotations.get, _OWN_ANNOTATIONS)):
        return _by_own_annotations(pod, controller)
    for field, read in _OTHER_FORMS:
        try:
            if found := read(pod):
                return found
        except UnreadableError as error:
            # The gang's name is unusable, so the pod is held as a gang of its own.
            return Membership(gang_name=metadata.uid, gang_problem=f"{field}: {error}")
    return NO_GANG


def _by_own_annotations(pod: WirePod, controller: Controller | None) -> Membership:
    annotations = pod.metadata.annotations
    task_group, problem = gangs.task_group_name(annotations)
    if annotations.get(names.GANG_SIZE) != "all" or annotations.get(names.TASK_GROUPS):
        spec, gang_problem, warning = gangs.gang(annotations)
        return Membership(spec, None, "", task_group, problem, gang_problem, warning)
    if controller and controller.is_job:
        source = GangSource(GangKind.JOB, controller.name)
        return Membership(None, source, controller.uid, task_group, problem)
    no_job = f"{names.GANG_SIZE}: 'all' is only for the pods of a batch Job; give a number instead"
    return Membership(task_group=task_group, problem=problem, gang_problem=no_job)


def _kubernetes(pod: WirePod) -> Membership | None:
    group = pod.spec.scheduling_group
    return _in_pod_group(GangKind.KUBERNETES, group.pod_group_name) if group else None


def _kubernetes_1_35(pod: WirePod) -> Membership | None:
    reference = pod.spec.workload_ref
    if not reference or not reference.name:
        return None
    parts = (reference.name, reference.pod_group, reference.pod_group_replica_key)
    return Membership(
        gang_source=GangSource(GangKind.KUBERNETES_1_35, reference.name, reference.pod_group),
        gang_name=_gang_name(".".join(filter(None, parts))),
    )


def _scheduler_plugins(pod: WirePod) -> Membership | None:
    name = pod.metadata.labels.get(names.SCHEDULER_PLUGINS_GROUP, "")
    return _in_pod_group(GangKind.SCHEDULER_PLUGINS, name)


def _volcano(pod: WirePod) -> Membership | None:
    name = _annotation_or_label(pod, names.VOLCANO_GROUP, names.VOLCANO_GROUP_ALIAS)
    return _in_pod_group(GangKind.VOLCANO, name, _annotation_or_label(pod, names.VOLCANO_ROLE))


def _leader_worker_set(pod: WirePod) -> Membership | None:
    labels, annotations = pod.metadata.labels, pod.metadata.annotations
    name, size = labels.get(names.LWS_NAME), annotations.get(names.LWS_SIZE)
    group = labels.get(names.LWS_GROUP_INDEX) or labels.get(names.LWS_GROUP_KEY)
    if not name or not group or size is None:
        return None
    # In this mode the workers are made only once their leader is bound.
    if names.LWS_EXCLUSIVE_TOPOLOGY in annotations:
        return NO_GANG
    # In a rolling update, a group's new leader can appear while its old workers still run.
    parts = (name, group, labels.get(names.LWS_REVISION))
    wait = _LWS_LEADER_WAIT if labels.get(names.LWS_WORKER_INDEX) == "0" else 0.0
    return _of_size("-".join(filter(None, parts)), names.LWS_SIZE, size, wait)


def _kueue(pod: WirePod) -> Membership | None:
    annotations = pod.metadata.annotations
    name = pod.metadata.labels.get(names.KUEUE_GROUP) or annotations.get(names.KUEUE_GROUP)
    # Fast admission is for controllers that make each pod only once the one before it is ready.
    if not name or annotations.get(names.KUEUE_FAST_ADMISSION) == "true":
        return None
    return _of_size(name, names.KUEUE_COUNT, annotations.get(names.KUEUE_COUNT, ""))


# Kueue comes last, because it also marks the pods of a LeaderWorkerSet, whatever its mode.
_OTHER_FORMS: tuple[tuple[str, Callable[[WirePod], Membership | None]], ...] = (
    ("spec.schedulingGroup", _kubernetes),
    ("spec.workloadRef", _kubernetes_1_35),
    (names.SCHEDULER_PLUGINS_GROUP, _scheduler_plugins),
    (f"{names.VOLCANO_GROUP} or {names.VOLCANO_ROLE}", _volcano),
    (names.LWS_NAME, _leader_worker_set),
    (names.KUEUE_GROUP, _kueue),
)


@lru_cache(maxsize=1024)
def _in_pod_group(kind: GangKind, name: str, role: str = "") -> Membership | None:
    if not name:
        return None
    return Membership(None, GangSource(kind, name), _gang_name(name), checked_name(role))


@lru_cache(maxsize=1024)
def _of_size(name: str, size_key: str, size: str, starts_alone_after: float = 0.0) -> Membership:
    gang_name, problems = _gang_name(name), Problems()
    with problems.reading(size_key):
        if not size:
            raise UnreadableError("is missing; it must give the number of pods in the group")
        members = gangs.gang_size(size)
        spec = GangSpec(size=members, starts_alone_after=starts_alone_after)
        return Membership(spec, gang_name=gang_name) if members > 1 else NO_GANG
    return Membership(gang_name=gang_name, gang_problem=str(problems))


def _gang_name(text: str) -> str:
    return checked_name(text, MAX_GANG_NAME_LENGTH)


def _annotation_or_label(pod: WirePod, *keys: str) -> str:
    places = (pod.metadata.annotations, pod.metadata.labels)
    return next((place[key] for place in places for key in keys if place.get(key)), "")
