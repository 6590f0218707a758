"""What the API server asks: who wants to make or change which pod, or which controller's pods."""

import re
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct, field

from scheduler.cluster import names

Json = dict[str, Any]

_TEMPLATE_PATHS = {
    "Pod": (),
    "Binding": (),  # The API server copies its annotations to the pod.
    "CronJob": ("spec", "jobTemplate", "spec", "template"),
}
_USUAL_TEMPLATE_PATH = ("spec", "template")
_DAEMON_OWNERS = {"DaemonSet", "Node"}


class Policy(Struct, frozen=True):
    scheduler_name: str
    scheduler_account: str
    trusted: tuple[re.Pattern[str], ...]  # Users who act for others.
    exempt_namespaces: frozenset[str]


class Caller(Struct, frozen=True):
    username: str = ""
    groups: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        """As the annotation holds it. Sorted, so that a second apply changes no template."""
        return msgspec.json.encode({"user": self.username, "groups": sorted(self.groups)}).decode()


class _Kind(Struct):
    kind: str


class _Metadata(Struct, rename="camel"):
    annotations: dict[str, str] = {}
    owner_references: list[_Kind] = []


class _Gate(Struct):
    name: str


class _Spec(Struct, rename="camel"):
    scheduler_name: str = ""
    node_name: str = ""
    scheduling_gates: list[_Gate] = []


class Template:
    """A pod, or a controller's template for pods. Raises `ValidationError` if it is neither."""

    def __init__(self, whole: Json, path: tuple[str, ...]) -> None:
        for step in path:
            whole = msgspec.convert(whole.get(step) or {}, Json)
        self._whole = whole
        self.has_metadata = bool(whole.get("metadata"))
        metadata = msgspec.convert(whole.get("metadata") or {}, _Metadata)
        self.annotations = metadata.annotations
        self.daemon_owners = {owner.kind for owner in metadata.owner_references} & _DAEMON_OWNERS
        spec = msgspec.convert(whole.get("spec") or {}, _Spec)
        self.scheduler_name, self.node = spec.scheduler_name, spec.node_name
        self.gates = [gate.name for gate in spec.scheduling_gates]
        self.identity = self.annotations.get(names.USER_INFO)
        self.admission = self.annotations.get(names.ADMISSION)

    def but_for_identity(self) -> object:
        others = {key: value for key, value in self.annotations.items() if key != names.USER_INFO}
        return self._whole.get("spec"), (self._whole.get("metadata") or {}).get("labels"), others


class Request(Struct, rename="camel", dict=True):
    uid: str
    kind: _Kind
    namespace: str = ""
    caller: Caller = field(name="userInfo", default_factory=Caller)
    object: Json | None = None
    old_object: Json | None = None

    @property
    def path(self) -> tuple[str, ...]:
        return _TEMPLATE_PATHS.get(self.kind.kind, _USUAL_TEMPLATE_PATH)

    @cached_property
    def new(self) -> Template:
        return Template(self.object or {}, self.path)

    @cached_property
    def old(self) -> Template | None:
        return Template(self.old_object, self.path) if self.old_object else None

    @property
    def rewrites_template(self) -> bool:
        """Whoever changes what a controller's pods run is who they run as from then on."""
        old = self.old
        return bool(self.path and old and old.but_for_identity() != self.new.but_for_identity())

    @property
    def is_mirror(self) -> bool:
        """A kubelet's report of a pod that it runs of its own accord. Anyone can write the mark."""
        by_kubelet = self.caller.username.startswith("system:node:")
        return names.MIRROR in self.new.annotations and by_kubelet

    def is_exempt(self, policy: Policy) -> bool:
        ours = self.caller.username == policy.scheduler_account
        return ours or self.namespace in policy.exempt_namespaces or self.object is None

    def is_trusted(self, policy: Policy) -> bool:
        return any(pattern.fullmatch(self.caller.username) for pattern in policy.trusted)
