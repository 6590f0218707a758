"""The events that the core receives."""

from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct

from scheduler.core.api.config import Config
from scheduler.core.api.objects.cluster import DisruptionBudget, Namespace, Node, PriorityClass
from scheduler.core.api.objects.devices import DeviceObject
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.storage import StorageObject
from scheduler.core.api.objects.workloads import WorkloadObject
from scheduler.core.api.overlay import NO_OVERLAY, Overlay
from scheduler.core.api.past_use import PastUse, PastUseOverdue

ClusterObject = (
    Pod
    | Node
    | Namespace
    | PriorityClass
    | DisruptionBudget
    | StorageObject
    | DeviceObject
    | WorkloadObject
)


class Seen(Struct, frozen=True):
    """An object was added or changed."""

    object: ClusterObject


class Gone(Struct, frozen=True):
    """An object was deleted, or a pod finished."""

    kind: type[ClusterObject]
    key: str


class Configured(Struct, frozen=True):
    config: Config
    overlay: Overlay = NO_OVERLAY


class Overlaid(Struct, frozen=True):
    """The grants, pauses or windows have changed, and the configuration has not."""

    overlay: Overlay


class GangTimeouts(Struct, frozen=True):
    """The deadlines that an earlier leader had set for gangs, by namespace and application."""

    deadlines: Mapping[tuple[str, str], float]
    recorded_at: float
    # When each broken gang was to be evicted, by namespace, application and the gang's name.
    recoveries: Mapping[tuple[str, str, str], float] = {}


class Write(Enum):
    START = auto()  # A `Bind` or an `Admit`.
    VOLUMES = auto()
    CLAIMS = auto()  # A `ReserveClaims`, which says what its refusal means.
    EVICTION = auto()
    PLACEHOLDER = auto()


class Refused(Struct, frozen=True):
    """A write for this pod definitely did not happen.

    A write whose outcome is unknown is repeated instead of reported, and one that succeeded shows
    in the watch. So resources are never freed while a binding might still use them.
    """

    write: Write
    uid: str
    message: str


Event = Seen | Gone | Configured | Overlaid | GangTimeouts | PastUse | PastUseOverdue | Refused
