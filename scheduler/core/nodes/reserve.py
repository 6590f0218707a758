"""The protocol for what must be written to the cluster before a pod's Binding."""

from collections.abc import Iterable
from typing import Protocol

from msgspec import Struct

from scheduler.core.api.decisions import Decision
from scheduler.core.api.objects.pod import Pod
from scheduler.core.nodes.cluster_events import ClusterEvent


class PreBindStatus(Struct, frozen=True):
    done: bool = False
    failure: str = ""  # If set, the pod gives up its node and reports this as the reason.


class ReservePlugin(Protocol):
    """The steps are those of kube-scheduler's Reserve and PreBind, except that none may block."""

    subject: str  # What it binds, for messages such as "waiting for its volumes to be bound".
    timeout: float  # Seconds after which a pod stops waiting for it.
    is_slow: bool  # Whether the wait may be so long that autoscalers must be told of the node.

    def reserve(self, pod: Pod, node: str) -> Iterable[Decision]:
        """Choose for a pod on a feasible node, and keep the choice from other pods.

        Returns the writes that carry the choice out. A simulation drops them.
        """

    def unreserve(self, pod: Pod) -> Iterable[ClusterEvent]:
        """Forget those of the pod's choices that the cluster has not confirmed."""

    def pre_bind(self, pod: Pod, node: str) -> PreBindStatus:
        """Whether the writes have taken effect. It is asked again when that may have changed."""
