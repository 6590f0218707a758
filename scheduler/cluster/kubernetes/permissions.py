"""The RBAC permissions that the scheduler needs, and a check for missing ones."""

import asyncio
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from scheduler.cluster.decode import KINDS, OPTIONAL_KINDS, Kind
from scheduler.cluster.kubernetes.client.api import Api, Request
from scheduler.cluster.kubernetes.client.connection import PROBE_SECONDS, Connection
from scheduler.cluster.kubernetes.client.credentials import ClusterError
from scheduler.core.api.objects.devices import DeviceKind
from scheduler.core.api.objects.workloads import GangKind

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_TO_WRITE_CLAIMS = (
    ("get", "resourceclaims", "allocate devices"),
    *(
        (verb, resource, "allocate devices")
        # Kubernetes checks `resourceclaims/binding` from 1.36 on.
        for resource in ("resourceclaims", "resourceclaims/status", "resourceclaims/binding")
        for verb in ("patch", "update")
    ),
    ("create", "resourceclaims", "serve extended resources through device classes"),
    ("delete", "resourceclaims", "serve extended resources through device classes"),
)


class Permission(Struct, frozen=True):
    verb: str
    group: str
    resource: str  # With its subresource, as in `pods/binding`.
    purpose: str
    optional: bool = False  # Only some pods need it.
    namespace: str = ""
    name: str = ""

    def __str__(self) -> str:
        group = f" in API group {self.group}" if self.group else ""
        place = f", in namespace {self.namespace}" if self.namespace else ""
        return f"{self.verb} {f'{self.resource} {self.name}'.strip()}{group}{place}"


def to_watch() -> Iterator[Permission]:
    yield from _to_list_and_watch(KINDS, "follow the cluster")
    for kind, versions in OPTIONAL_KINDS.items():
        purpose = f"start gangs whose size is in {kind}"
        if isinstance(kind, DeviceKind):
            purpose = "start pods that claim devices, and count their devices"
        elif kind is GangKind.JOB:
            purpose = "start gangs with `gang-size: all`, and name the workloads that own Jobs"
        yield from _to_list_and_watch(versions, purpose, optional=True)


def _to_list_and_watch(
    kinds: Iterable[Kind], purpose: str, optional: bool = False
) -> Iterator[Permission]:
    for group, resource in dict.fromkeys(map(_group_and_resource, kinds)):
        for verb in ("list", "watch"):
            yield Permission(verb, group, resource, purpose, optional)


def _group_and_resource(kind: Kind) -> tuple[str, str]:
    _, prefix, group, *_, resource = kind.path.split("/")
    return group if prefix == "apis" else "", resource


def to_schedule(lease: str, namespace: str) -> Iterator[Permission]:
    yield from to_watch()
    for resource in ("pods", "persistentvolumeclaims", "persistentvolumes"):
        yield Permission("get", "", resource, "learn whether a write landed")
    for resource in ("persistentvolumeclaims", "persistentvolumes"):
        yield Permission("patch", "", resource, "bind volumes")
    yield Permission("create", "", "pods/binding", "place pods")
    yield Permission("create", "", "pods/eviction", "preempt pods")
    yield Permission("patch", "", "pods/status", "tell pods why they wait")
    yield Permission("create", "events.k8s.io", "events", "tell pods why they wait")
    purpose = (
        "admit pods in gate mode, start pods that get their queue's run-time limit, "
        "and evict a Job's pod without costing the Job a retry"
    )
    yield Permission("patch", "", "pods", purpose, optional=True)
    for verb, resource in (("create", "pods"), ("delete", "pods"), ("update", "pods/finalizers")):
        yield Permission(verb, "", resource, "keep placeholders", optional=True)
    for verb, resource, purpose in _TO_WRITE_CLAIMS:
        yield Permission(verb, "resource.k8s.io", resource, purpose, optional=True)
    for verb, name in (("create", ""), ("get", lease), ("update", lease)):
        yield Permission(verb, "coordination.k8s.io", "leases", "lead", False, namespace, name)


class _ReviewStatus(Struct):
    allowed: bool


class _Review(Struct):
    status: _ReviewStatus


def missing(connection: Connection, wanted: list[Permission]) -> list[Permission]:
    """Return the permissions that we lack. The access reviews store nothing in the cluster."""

    async def ask_all() -> list[bool]:
        async with Api(connection) as api:
            return [await _is_allowed(api, each) for each in wanted]

    return [each for each, ok in zip(wanted, asyncio.run(ask_all()), strict=True) if not ok]


async def _is_allowed(api: Api, wanted: Permission) -> bool:
    resource, _, subresource = wanted.resource.partition("/")
    attributes = {
        "verb": wanted.verb,
        "group": wanted.group,
        "resource": resource,
        "subresource": subresource,
        "namespace": wanted.namespace,
        "name": wanted.name,
    }
    review = {"kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": attributes}}
    answer = await api.send(Request("POST", _REVIEWS, review), PROBE_SECONDS)
    if not answer.ok:
        raise ClusterError(
            f"The API server did not answer the check of our permissions ({answer}). "
            "Check with `kubectl auth can-i --list`."
        )
    return msgspec.json.decode(answer.body, type=_Review).status.allowed
