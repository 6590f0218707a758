"""What the wire formats of all kinds have in common."""

from datetime import datetime

from msgspec import Raw, Struct

from scheduler.core.api.objects.workloads import Controller

Json = bytes | Raw
Quantity = str | int | float
Quantities = dict[str, Quantity]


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
        for owner in self.owner_references:
            if owner.controller:
                return Controller(owner.api_version, owner.kind, owner.name, owner.uid)
        return None


class Requirements(Wire, frozen=True):
    requests: Quantities = {}
