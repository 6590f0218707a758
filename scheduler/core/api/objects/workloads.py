"""The objects that make pods or say which pods form a gang."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

from scheduler.core.api.objects.base import Namespaced
from scheduler.core.api.objects.devices import DeviceKind


class Workload(Struct, frozen=True, gc=False):
    """A pod's top controller, such as a Job, a JobSet or a Deployment, in the pod's namespace."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


class Controller(Struct, frozen=True, gc=False):
    """The owner reference that has `controller: true`."""

    api_version: str
    kind: str
    name: str
    uid: str

    @property
    def is_job(self) -> bool:
        """Other API groups, such as Volcano's, have a kind of the same name."""
        return self.kind == "Job" and self.api_version.startswith("batch/")

    @property
    def as_workload(self) -> Workload:
        return Workload(self.kind, self.name)


class Job(Namespaced, frozen=True):
    uid: str
    size: int = 1  # Its parallelism, or its completions if those are fewer.
    succeeded: int = 0
    controller: Controller | None = None
    failed_indexes: int = 0  # Those that are past `backoffLimitPerIndex`.
    # When its `activeDeadlineSeconds` pass, or zero. It can be raised, so only estimates use it.
    deadline: float = 0.0

    @property
    def ended(self) -> int:
        """How many of its completions will get no further pod."""
        return self.succeeded + self.failed_indexes

    @property
    def key(self) -> str:
        return self.uid


class GangKind(StrEnum):
    """The kinds of object that can give a gang's size, as `kubectl get` names them."""

    JOB = "jobs.batch"
    SCHEDULER_PLUGINS = "podgroups.scheduling.x-k8s.io"
    VOLCANO = "podgroups.scheduling.volcano.sh"
    KUBERNETES = "podgroups.scheduling.k8s.io"
    KUBERNETES_1_35 = "workloads.scheduling.k8s.io"


class GangSource(Struct, frozen=True, gc=False):
    """The object in a pod's namespace that gives the size of the pod's gang."""

    kind: GangKind
    name: str
    group: str = ""  # One of the `podGroups` of a Kubernetes 1.35 Workload.


class PodGroup(Namespaced, frozen=True):
    kind: GangKind
    # The minimum of members by `GangSource.group`, which is empty for all kinds but one.
    sizes: Mapping[str, int] = {}
    roles: Mapping[str, int] = {}  # How many of that minimum each `Pod.task_group` must supply.
    queue: str = ""
    problem: str = ""  # Why it cannot be read, naming the field.

    @property
    def key(self) -> str:
        return pod_group_key(self.kind, self.namespace, self.name)


def pod_group_key(kind: GangKind, namespace: str, name: str) -> str:
    return f"{kind}/{namespace}/{name}"


OptionalKind = GangKind | DeviceKind


class UnwatchedKind(Struct, frozen=True):
    """Exists while the cluster does not serve a kind, or does not let us watch it.

    For a `DeviceKind`, it also exists while a failed watch has not recovered.
    """

    kind: OptionalKind
    reason: str  # A clause, such as "the cluster does not serve podgroups.scheduling.x-k8s.io".

    @property
    def key(self) -> str:
        return self.kind


class SucceededMember(Struct, frozen=True, gc=False):
    """A pod in the phase `Succeeded` that was started as a member of a gang."""

    uid: str
    namespace: str
    application: str  # From its admission.
    gang_name: str = ""  # These three are as in `Pod`.
    task_group: str = ""
    run: str = ""
    ended: float = 0.0  # When its last container ended, and at least a second after its binding.

    @property
    def key(self) -> str:
        return self.uid


class Framework(StrEnum):
    SPARK = "spark"
    RAY = "ray"
    OWNER = "owner"  # Any pod that owns other pods.


class DriverKey(Struct, frozen=True, gc=False):
    """Equal for a driver and its executors. A driver is a pod whose job ends with it."""

    framework: Framework
    name: str  # Spark's application id, the name of the Ray cluster, or the owning pod's UID.


WorkloadObject = Job | PodGroup | UnwatchedKind | SucceededMember
