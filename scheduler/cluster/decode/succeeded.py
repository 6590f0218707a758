"""Decodes the pods that have succeeded, since those that were in a gang count towards its size."""

import msgspec

from scheduler.cluster import names
from scheduler.cluster.decode.pod import pod
from scheduler.cluster.decode.submission import admission
from scheduler.cluster.decode.wire import Json, Wire, seconds
from scheduler.core.api.objects.workloads import SucceededMember


class _Annotated(Wire, frozen=True):
    annotations: dict[str, str] = {}


class _Header(Wire, frozen=True):
    metadata: _Annotated


class _Terminated(Wire, frozen=True):
    finished_at: str | None = None


class _ContainerState(Wire, frozen=True):
    terminated: _Terminated = _Terminated()


class _ContainerStatus(Wire, frozen=True):
    state: _ContainerState = _ContainerState()


class _Status(Wire, frozen=True):
    phase: str = ""
    container_statuses: tuple[_ContainerStatus, ...] = ()


class _WithStatus(Wire, frozen=True):
    status: _Status = _Status()


_HEADER = msgspec.json.Decoder(_Header)


def succeeded_member(raw: Json) -> SucceededMember | None:
    """Return None for any other pod. A cluster can keep many, so little of those is decoded."""
    admitted = admission(_HEADER.decode(raw).metadata.annotations.get(names.ADMISSION, ""))
    if not admitted or not admitted.gang_started:
        return None
    status, member = msgspec.json.decode(raw, type=_WithStatus).status, pod(raw)
    if status.phase != "Succeeded" or member.placeholder:
        return None
    ends = [seconds(each.state.terminated.finished_at) for each in status.container_statuses]
    # Timestamps are whole seconds. Without the added second, a member that ended at once would not
    # seem to have run beside those that were bound with it.
    earliest = (member.bound_at or member.created) + 1
    return SucceededMember(
        uid=member.uid,
        namespace=member.namespace,
        application=admitted.application,
        gang_name=member.gang_name,
        task_group=member.task_group,
        run=member.run,
        ended=max([earliest, *ends]),
    )
