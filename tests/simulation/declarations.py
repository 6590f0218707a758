"""The ways in which a schedule's pods declare a gang.

Each returns the fields of the members' pods, and the PodGroup that they need, if any.
"""

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import pod_group


def gang_size(name, size):
    return {"annotations": {names.GANG_SIZE: str(size)}}, None


def whole_job(name, size):
    return {"annotations": {names.GANG_SIZE: "all"}}, None


def scheduler_plugins(name, size):
    return {"labels": {names.SCHEDULER_PLUGINS_GROUP: name}}, pod_group(name, size)


def volcano(name, size):
    group = pod_group(name, size, api_version="scheduling.volcano.sh/v1beta1")
    return {"annotations": {names.VOLCANO_GROUP: name}}, group


def kubernetes(name, size):
    group = pod_group(name, size, api_version="scheduling.k8s.io/v1alpha2")
    group["spec"] = {"schedulingPolicy": {"gang": {"minCount": size}}}
    return {"schedulingGroup": {"podGroupName": name}}, group


def kueue(name, size):
    count = {names.KUEUE_COUNT: str(size)}
    return {"labels": {names.KUEUE_GROUP: name}, "annotations": count}, None


def leader_worker_set(name, size):
    labels = {names.LWS_NAME: name, names.LWS_GROUP_INDEX: "0"}
    return {"labels": labels, "annotations": {names.LWS_SIZE: str(size)}}, None


# These name their gang, so one application can have several.
NAMED = [scheduler_plugins, volcano, kubernetes, kueue, leader_worker_set]
FOR_ANY_POD = [gang_size, gang_size, *NAMED]
FOR_JOBS = [whole_job, whole_job, whole_job, gang_size, scheduler_plugins, volcano, kueue]
