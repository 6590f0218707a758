"""Decodes where a gang's member must be in relation to the others: its topology and its rank."""

import re
from functools import lru_cache

from scheduler.cluster import names
from scheduler.cluster.decode.problems import Problems, UnreadableError, quoted
from scheduler.core.api.label_syntax import LABEL_KEY
from scheduler.core.api.objects.pod import NO_TOPOLOGY, Topology
from scheduler.core.api.objects.selectors import Labels

# Of each pair, Berthline's own annotation has precedence.
_REQUIRED = (names.TOPOLOGY_REQUIRED, names.KUEUE_TOPOLOGY_REQUIRED)
_PREFERRED = (names.TOPOLOGY_PREFERRED, names.KUEUE_TOPOLOGY_PREFERRED)
_NOT_HONOURED = (
    "kueue.x-k8s.io/podset-slice-required-topology",
    "kueue.x-k8s.io/podset-slice-required-topology-constraints",
    "kueue.x-k8s.io/podset-slice-size",
    "kueue.x-k8s.io/podset-group-name",
)
_ANNOTATIONS = frozenset({*_REQUIRED, *_PREFERRED, *_NOT_HONOURED})
_ABSENT = NO_TOPOLOGY, "", ""

# Each entry has the labels that give a rank, most significant first. A pod can have the labels of
# several controllers, so those that build on another come before it.
_RANK_LABELS = (
    (names.KUEUE_POD_INDEX,),
    (names.LWS_GROUP_INDEX, names.LWS_WORKER_INDEX),
    (names.JOB_SET_GLOBAL_INDEX, names.JOB_COMPLETION_INDEX),
    (names.JOB_SET_JOB_INDEX, names.JOB_COMPLETION_INDEX),
    (names.JOB_SET_GLOBAL_INDEX,),
    (names.JOB_SET_JOB_INDEX,),
    (names.JOB_COMPLETION_INDEX,),
    (names.STATEFUL_SET_INDEX,),
)
_KUBEFLOW_FIRST_ROLES = ("master", "chief", "launcher")
_INDEX = re.compile(r"[0-9]{1,9}")


def topology(annotations: Labels, declares_gang: bool) -> tuple[Topology, str, str]:
    """Return the pod's topology, any problem that blocks its scheduling, and any warning."""
    if _ANNOTATIONS.isdisjoint(annotations):
        return _ABSENT
    given = [(key, value) for key, value in annotations.items() if value and key in _ANNOTATIONS]
    return _topology(tuple(given), declares_gang)


def gang_rank(labels: Labels) -> tuple[int, ...]:
    """Return no rank for a pod whose index is missing or is not a number."""
    if _INDEX.fullmatch(index := labels.get(names.KUBEFLOW_REPLICA_INDEX, "")):
        # Each role counts from 0, and the master has the rank before that of the first worker.
        role = labels.get(names.KUBEFLOW_REPLICA_TYPE, "").lower()
        return int(role not in _KUBEFLOW_FIRST_ROLES), int(index)
    for keys in _RANK_LABELS:
        if keys[0] in labels:
            indexes = [labels.get(key, "") for key in keys]
            if all(map(_INDEX.fullmatch, indexes)):
                return tuple(map(int, indexes))
    return ()


@lru_cache(maxsize=256)
def _topology(given: tuple[tuple[str, str], ...], declares_gang: bool) -> tuple[Topology, str, str]:
    annotations, problems, warnings = dict(given), Problems(), Problems()

    def node_label(own: str, kueues: str) -> str:
        key = own if own in annotations else kueues
        if not (value := annotations.get(key)):
            return ""
        if annotations.get(kueues, value) != value:
            warnings.append(f"{kueues} is ignored, because {own} names another label")
        if not declares_gang:
            warnings.append(f"{key} applies only to gangs, and this pod declares none")
        with problems.reading(key):
            if not LABEL_KEY.fullmatch(value):
                raise UnreadableError(f"{quoted(value)} is not the key of a node label")
            return value
        return ""

    found = Topology(node_label(*_REQUIRED), node_label(*_PREFERRED))
    if ignored := [key for key in _NOT_HONOURED if key in annotations]:
        warnings.append(f"Kueue's slices and groups of pod sets are ignored: {', '.join(ignored)}")
    return found, str(problems), str(warnings)
