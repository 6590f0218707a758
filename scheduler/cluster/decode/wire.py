"""What the wire formats of all kinds have in common."""

from datetime import datetime

from msgspec import Raw, Struct

from scheduler.core.api.objects.workloads import Controller

Json = bytes | Raw
Quantity = str | int | float
Quantities = dict[str, Quantity]
_MAX_OBJECT_NAME = 253


class Wire(Struct, rename="camel", omit_defaults=True, frozen=True, gc=False):
    """A part of a Kubernetes object. Fields that are not declared are skipped unparsed."""


class Named(Wire, frozen=True):
    name: str = ""


class Owner(Wire, frozen=True):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool = False


class Metadata(Wire, frozen=True):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: str | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[Owner, ...] = ()

    @property
    def controller(self) -> Controller | None:
        return controller_among(self.owner_references)


class Requirements(Wire, frozen=True):
    requests: Quantities = {}


def controller_among(owners: tuple[Owner, ...]) -> Controller | None:
    """The API server accepts any text in a reference, so one that names no object is ignored."""
    for owner in owners:
        parts = (owner.api_version, owner.kind, owner.name, owner.uid)
        if owner.controller and all(len(p) <= _MAX_OBJECT_NAME and p.isprintable() for p in parts):
            return Controller(*parts)
    return None


def seconds(timestamp: str | None) -> float:
    """The Unix time of a timestamp, or 0 if it is missing or malformed."""
    try:
        return datetime.fromisoformat(timestamp or "").timestamp()
    except ValueError:
        return 0.0
