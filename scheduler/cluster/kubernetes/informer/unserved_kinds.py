"""Reports pods that need a kind of PodGroup, or device claims, that the cluster does not serve."""

import asyncio
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from scheduler.cluster.decode import KINDS, OPTIONAL_KINDS
from scheduler.cluster.kubernetes.client.api import Api
from scheduler.cluster.kubernetes.client.connection import Connection
from scheduler.cluster.kubernetes.client.credentials import ClusterError
from scheduler.cluster.kubernetes.informer.discovery import Discovery, DiscoveryError
from scheduler.cluster.kubernetes.informer.object_store import ObjectStore
from scheduler.cluster.kubernetes.informer.optional_watch import OptionalWatch
from scheduler.cluster.kubernetes.informer.reflector import Reflector
from scheduler.cluster.kubernetes.pacing import Pacing
from scheduler.cluster.kubernetes.problems import Problems
from scheduler.core.api.events import ClusterObject
from scheduler.core.api.objects.devices import DeviceKind
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import OptionalKind

_UNBOUND = "spec.nodeName=,status.phase=Pending"


async def report_unserved(
    watches: Sequence[OptionalWatch], pods: ObjectStore, problems: Problems, pacing: Pacing
) -> None:
    """Keep a problem open for each such kind. Runs until cancelled."""
    while True:
        await asyncio.sleep(pacing.discovery_seconds)
        messages = _messages(pods.objects(), {each.kind for each in watches if each.is_unserved})
        for kind in OPTIONAL_KINDS:
            if kind in messages:
                problems.note(f"unserved {kind}", messages[kind])
            else:
                problems.clear(f"unserved {kind}")


def check_unserved(connection: Connection) -> list[str]:
    """Look once, and return a message for each such kind."""

    async def check() -> list[str]:
        async with Api(connection) as api:
            discovery, problems = Discovery(api, cache_seconds=60), Problems()
            unserved = [
                kind
                for kind, versions in OPTIONAL_KINDS.items()
                if not await discovery.first_served(versions)
            ]
            pod_kind = next(kind for kind in KINDS if kind.type is Pod)
            pods = ObjectStore(replace(pod_kind, field_selector=_UNBOUND), problems)
            if failure := await Reflector.in_background(api, pods, problems, Pacing()).list_once():
                raise ClusterError(f"Cannot list the waiting pods ({failure}).")
            return list(_messages(pods.objects(), unserved).values())

    try:
        return asyncio.run(check())
    except DiscoveryError as error:
        raise ClusterError(f"The API server did not say what it serves ({error}).") from error


def _messages(
    pods: Iterable[ClusterObject], unserved: Collection[OptionalKind]
) -> dict[OptionalKind, str]:
    waiting: dict[OptionalKind, list[Pod]] = {}
    for pod in pods:
        if not isinstance(pod, Pod) or pod.node:
            continue
        if pod.gang_source:
            waiting.setdefault(pod.gang_source.kind, []).append(pod)
        if pod.constraints.device_claims:
            waiting.setdefault(DeviceKind.CLAIMS, []).append(pod)
    return {kind: _message(kind, found) for kind, found in waiting.items() if kind in unserved}


def _message(kind: OptionalKind, waiting: list[Pod]) -> str:
    who = f"and {len(waiting) - 1:,} more wait" if len(waiting) > 1 else "waits"
    if kind is DeviceKind.CLAIMS:
        return (
            f"Pod {waiting[0].full_name} {who} for devices, but the cluster does not serve "
            "resource.k8s.io/v1. Device claims need Kubernetes 1.34 or later."
        )
    return (
        f"Pod {waiting[0].full_name} {who} for a group in {kind}, which the cluster does not "
        "serve. Install its CRD or enable its API."
    )
