"""Fills in a pod's gang from the PodGroup or the Job that gives its size."""

from msgspec.structs import replace

from scheduler.core.api.objects.pod import GangSpec, Pod
from scheduler.core.api.objects.workloads import GangKind, GangSource, PodGroup, pod_group_key
from scheduler.core.state import waits
from scheduler.core.state.state import State
from scheduler.core.state.wait import Wait


def resolve(state: State, pod: Pod) -> tuple[Pod, Wait | None]:
    """The pod with its gang, and the reason if it must wait to learn of that gang."""
    if pod.gang_problem and pod.gang_name:
        return pod, waits.for_gang("bad gang annotation", pod.gang_problem, needs_user_action=True)
    if not (source := pod.gang_source):
        return pod, None
    if not (group := _find(state, pod, source)):
        return pod, _missing(state, source)
    if group.queue and not pod.submission.queue:
        pod = replace(pod, submission=replace(pod.submission, queue=group.queue))
    if group.problem or source.group not in group.sizes:
        problem = group.problem or f"it has no pod group named {source.group}"
        detail = f"its {_describe(source)} cannot be used: {problem}"
        return pod, waits.for_gang("bad PodGroup", detail, needs_user_action=True)
    if (size := group.sizes[source.group]) < 2:
        return replace(pod, gang=None, gang_name=""), None
    return replace(pod, gang=GangSpec(size, group.roles)), None


def _find(state: State, pod: Pod, source: GangSource) -> PodGroup | None:
    workloads = state.workloads
    if source.kind is not GangKind.JOB:
        return workloads.pod_groups.get(pod_group_key(source.kind, pod.namespace, source.name))
    job = workloads.jobs.get(pod.controller.uid) if pod.controller else None
    return PodGroup(job.namespace, job.name, source.kind, {"": job.size}) if job else None


def _missing(state: State, source: GangSource) -> Wait:
    detail = f"it waits for its {_describe(source)}"
    if unwatched := state.workloads.unwatched.get(source.kind):
        detail += f", but {unwatched.reason}"
        return waits.for_gang("kind not watched", detail, needs_user_action=True)
    # The object may exist already and be on its way to us, so no event is worth sending for a Job.
    wait = waits.for_gang("no PodGroup", f"{detail}, which does not exist yet")
    return replace(wait, detail=detail, silent=True) if source.kind is GangKind.JOB else wait


def _describe(source: GangSource) -> str:
    kinds = {GangKind.JOB: "Job", GangKind.KUBERNETES_1_35: "Workload"}
    return f"{kinds.get(source.kind, 'PodGroup')} {source.name}"
