"""An in-memory API server. It stores manifests, and passes the decoded objects to watchers."""

import itertools
import uuid
from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import Generic, NamedTuple, TypeVar, cast

import msgspec

from scheduler.cluster.decode import KINDS, OPTIONAL_KINDS, Kind
from scheduler.cluster.simulator.manifests import Manifest
from scheduler.cluster.simulator.timeline import Timeline
from scheduler.core.api.events import ClusterObject
from scheduler.core.api.objects.cluster import PriorityClass
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import SucceededMember

T = TypeVar("T", bound=ClusterObject)

_KINDS = (*KINDS, *itertools.chain.from_iterable(OPTIONAL_KINDS.values()))
_SUCCEEDED_MEMBERS = next(kind for kind in KINDS if kind.type is SucceededMember)
TYPES = tuple(dict.fromkeys(kind.type for kind in _KINDS))


class RefusalError(Exception):
    """The server did not carry out a request."""


class Stored(NamedTuple, Generic[T]):
    manifest: Manifest  # A manifest is replaced, never changed in place.
    object: T

    @property
    def finished(self) -> bool:
        """Whether it is a pod that has left the watch of unfinished pods."""
        phase = self.manifest.get("status", {}).get("phase")
        return phase in ("Succeeded", "Failed") and isinstance(self.object, Pod)


# A watcher is given the object before and after a change.
Watcher = Callable[[T | None, T | None], None]


class ApiServer:
    """Objects are addressed by their type and `namespace/name`, or their name alone.

    So the PodGroups of all API groups share one set of names.
    """

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self._stored: dict[type, dict[str, Stored[ClusterObject]]] = {each: {} for each in TYPES}
        self._watchers: dict[type, list[Watcher[ClusterObject]]] = {each: [] for each in TYPES}
        self._versions = itertools.count(1)
        self._random = Random(0)

    def watch(self, kind: type[T], watcher: Watcher[T]) -> None:
        """Register a watcher. A finished pod is reported to it as deleted.

        A watcher must not write at once, but through the timeline.
        """
        self._watchers[kind].append(cast(Watcher[ClusterObject], watcher))

    def get(self, kind: type[T], address: str) -> Stored[T] | None:
        return cast(Stored[T] | None, self._stored[kind].get(address))

    def current(self, pod: Pod) -> Stored[Pod] | None:
        """Return the stored pod with the same UID, and not another that has taken its name."""
        found = self.get(Pod, pod.full_name)
        return found if found and found.object.uid == pod.uid else None

    def all(self, kind: type[T]) -> Iterator[Stored[T]]:
        return cast(Iterator[Stored[T]], iter(tuple(self._stored[kind].values())))

    def listed(self, kind: type[T]) -> list[T]:
        return [stored.object for stored in self.all(kind) if not stored.finished]

    def create(self, manifest: Manifest) -> Manifest:
        kind, address = _kind_of(manifest).type, address_of(manifest)
        if address in self._stored[kind]:
            raise RefusalError(f"{manifest['kind']} {address} already exists")
        assigned = {
            "uid": str(uuid.UUID(int=self._random.getrandbits(128), version=4)),
            "creationTimestamp": self.timeline.timestamp(),
        }
        defaults = self._pod_defaults(manifest) if kind is Pod else {}
        own_copy = msgspec.json.decode(msgspec.json.encode(manifest))
        return self._put(_merged(_merged(defaults, own_copy), {"metadata": assigned}))

    def patch(self, stored: Stored[T], patch: Manifest) -> Stored[T]:
        """Apply a JSON merge patch, in which None removes a key, and return the result."""
        if (patched := _merged(stored.manifest, patch)) != stored.manifest:
            self._put(patched)
        return self.get(type(stored.object), address_of(patched)) or stored

    def remove(self, stored: Stored[T]) -> None:
        kind, address = type(stored.object), address_of(stored.manifest)
        del self._stored[kind][address]
        self._notify(kind, stored, None)
        if kind is Pod:
            self._notify(SucceededMember, self._stored[SucceededMember].pop(address, None), None)

    def with_conditions(self, stored: Stored[Pod], *conditions: dict[str, str]) -> list[Manifest]:
        """The pod's conditions with these merged in by type."""
        merged = {each["type"]: each for each in stored.manifest["status"].get("conditions", ())}
        for condition in conditions:
            earlier = merged.get(condition["type"], {})
            unmoved = earlier.get("status") == condition["status"]
            since = earlier.get("lastTransitionTime") if unmoved else self.timeline.timestamp()
            merged[condition["type"]] = {**condition, "lastTransitionTime": since}
        return list(merged.values())

    def _pod_defaults(self, manifest: Manifest) -> Manifest:
        spec: Manifest = {"terminationGracePeriodSeconds": 30}
        status: Manifest = {"phase": "Pending"}
        if class_name := manifest["spec"].get("priorityClassName"):
            if not (priority_class := self.get(PriorityClass, class_name)):
                raise RefusalError(f"no PriorityClass with name {class_name} was found")
            spec["priority"] = priority_class.manifest["value"]
            spec["preemptionPolicy"] = priority_class.manifest.get("preemptionPolicy")
        if manifest["spec"].get("schedulingGates"):
            gated = {"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}
            status["conditions"] = [gated]
        return _merged({}, {"spec": spec, "status": status})

    def _put(self, manifest: Manifest) -> Manifest:
        kind = _kind_of(manifest)
        manifest = _merged(manifest, {"metadata": {"resourceVersion": str(next(self._versions))}})
        self._store(kind, manifest)
        if kind.type is Pod and manifest["status"]["phase"] == "Succeeded":
            self._store(_SUCCEEDED_MEMBERS, manifest)
        return manifest

    def _store(self, kind: Kind, manifest: Manifest) -> None:
        if (decoded := kind.decode(msgspec.json.encode(manifest))) is None:
            return
        address, after = address_of(manifest), Stored(manifest, decoded)
        before = self._stored[kind.type].get(address)
        self._stored[kind.type][address] = after
        self._notify(kind.type, before, after)

    def _notify(self, kind: type, before: Stored[T] | None, after: Stored[T] | None) -> None:
        old, new = (s.object if s and not s.finished else None for s in (before, after))
        if old or new:
            for watcher in self._watchers[kind]:
                watcher(old, new)


def _kind_of(manifest: Manifest) -> Kind:
    return _find_kind(manifest["kind"], manifest.get("apiVersion", ""))


@cache
def _find_kind(name: str, api_version: str) -> Kind:
    for kind in _KINDS:
        if kind.name == name and f"{api_version}/" in kind.path:
            return kind
    raise RefusalError(f'no matches for kind "{name}" in version "{api_version}"')


def address_of(manifest: Manifest) -> str:
    metadata = manifest["metadata"]
    return "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))


def _merged(target: Manifest, patch: Manifest) -> Manifest:
    result = dict(target)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = _merged(result.get(key) or {}, value)
        else:
            result[key] = value
    return result
