"""The admission request from the API server, and the policy by which it is judged."""

import re
from functools import cached_property

import msgspec
from msgspec import Struct, field

from scheduler.cluster import names
from scheduler.webhook import kinds, paths
from scheduler.webhook.paths import Json, Path

_DAEMON_OWNERS = {"DaemonSet", "Node"}


class Policy(Struct, frozen=True):
    scheduler_name: str
    scheduler_account: str
    trusted: tuple[re.Pattern[str], ...]  # These match the users who may act for others.
    exempt_namespaces: frozenset[str]
    # The scheduler also schedules pods with these names.
    other_scheduler_names: tuple[str, ...] = ()
    # Set on the routes that the API server calls once it has found that the caller is the operator
    # of a stamped custom resource. The condition is `by-operator` in deploy/webhook.yaml.
    by_operator: bool = False


class Caller(Struct, frozen=True):
    username: str = ""
    groups: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        """The annotation's value. Groups are sorted, so that a second apply changes no template."""
        return msgspec.json.encode({"user": self.username, "groups": sorted(self.groups)}).decode()


class _Kind(Struct):
    kind: str
    group: str = ""


class _Metadata(Struct, rename="camel"):
    annotations: dict[str, str] = {}
    owner_references: list[_Kind] = []


class _Gate(Struct):
    name: str


class _Spec(Struct, rename="camel"):
    scheduler_name: str = ""
    node_name: str = ""
    scheduling_gates: list[_Gate] = []


class Pod:
    """A pod, a pod template or a binding. Raises `ValidationError` if it is none of them."""

    def __init__(self, manifest: Json | None, path: Path = ()) -> None:
        metadata = msgspec.convert(paths.get(manifest, (*path, "metadata")) or {}, _Metadata)
        self.annotations = metadata.annotations
        self.daemon_owners = {owner.kind for owner in metadata.owner_references} & _DAEMON_OWNERS
        spec = msgspec.convert(paths.get(manifest, (*path, "spec")) or {}, _Spec)
        self.scheduler_name, self.node = spec.scheduler_name, spec.node_name
        self.gates = [gate.name for gate in spec.scheduling_gates]
        self.identity = self.annotations.get(names.USER_INFO)


class Request(Struct, rename="camel", dict=True):
    uid: str
    kind: _Kind
    namespace: str = ""
    caller: Caller = field(name="userInfo", default_factory=Caller)
    object: Json | None = None
    old_object: Json | None = None

    @property
    def is_pod(self) -> bool:
        return self.kind.kind == "Pod"

    @property
    def is_binding(self) -> bool:
        return self.kind.kind == "Binding"

    @property
    def workload(self) -> kinds.Kind:
        """The kind of an object that is neither a pod nor a binding."""
        return kinds.find(self.kind.group, self.kind.kind)

    @cached_property
    def pod(self) -> Pod:
        return Pod(self.object)

    def templates(self) -> list[tuple[Pod, Pod]]:
        """Return each pod template with its previous version, which is empty for a new template."""
        found = self.workload.template_paths(self.object or {})
        return [(Pod(self.object, path), Pod(self.old_object, path)) for path in found]

    def rewrites(self, *scopes: Path) -> bool:
        """Whether this creates a part of a workload, or changes what the pods of that part run."""
        if self.old_object is None:
            return True
        new, old = self._what_runs
        return any(paths.get(new, scope) != paths.get(old, scope) for scope in scopes)

    @cached_property
    def _what_runs(self) -> list[Json]:
        return [self.workload.what_runs(each or {}) for each in (self.object, self.old_object)]

    @property
    def is_mirror(self) -> bool:
        """Whether this is a kubelet's mirror pod for a static pod.

        The caller is checked too, because anyone can write the mirror annotation.
        """
        by_kubelet = self.caller.username.startswith("system:node:")
        return by_kubelet and self.is_pod and names.MIRROR in self.pod.annotations

    def is_exempt(self, policy: Policy) -> bool:
        ours = self.caller.username == policy.scheduler_account
        return ours or self.namespace in policy.exempt_namespaces or self.object is None

    def is_trusted(self, policy: Policy) -> bool:
        """Whether the caller may name another user."""
        listed = any(pattern.fullmatch(self.caller.username) for pattern in policy.trusted)
        return listed or policy.by_operator

    def may_make_daemons(self, policy: Policy) -> bool:
        """Whether the caller may give a pod a DaemonSet or a Node as its owner.

        An operator may not, because it copies owner references from its users' templates.
        """
        return self.is_trusted(policy) and not policy.by_operator
