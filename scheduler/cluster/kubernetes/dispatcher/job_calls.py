"""Evicts a Job's pod without the Job counting a failure.

The Job controller counts only the pods that have its tracking finalizer. So we remove the finalizer
just before the eviction, as the controller itself does when it scales a Job down. The same patch
marks the pod with a label. If the eviction then does not happen, for whatever reason, the leader
finds the label and puts the finalizer back, so that the pod is counted when it finishes.

Each write requires the resourceVersion that was last read. So a pod that has finished neither loses
its finalizer nor is evicted, and a late write cannot be applied after a newer one.
"""

from collections.abc import Callable
from enum import Enum, auto
from http import HTTPStatus

import msgspec
from msgspec import Struct, field

from scheduler.cluster.decode import Kind
from scheduler.cluster.decode.pod import pod as decode_pod
from scheduler.cluster.kubernetes.client.api import Answer, Request
from scheduler.cluster.kubernetes.dispatcher.api_call import (
    STRATEGIC_MERGE,
    APICall,
    Outcome,
    pod_path,
)
from scheduler.cluster.kubernetes.dispatcher.pod_calls import Eviction
from scheduler.cluster.kubernetes.informer.object_store import ObjectStore
from scheduler.cluster.kubernetes.problems import Problems
from scheduler.core.api.decisions import Evict
from scheduler.core.api.objects.pod import Pod

JOB_TRACKING = "batch.kubernetes.io/job-tracking"
# The mark is a label, so that a watch can select it in every phase. Its value is the pod's UID, so
# that a copy of a marked pod is not marked.
EVICTING = "berthline/evicting"


def marked_pods(problems: Problems) -> ObjectStore:
    """Return a store for the pods that have the label, finished ones included."""
    kind = Kind(Pod, "marked Pod", "/api/v1/pods", decode_pod)
    return ObjectStore(kind, problems, label_selector=EVICTING)


def needs_finalizer(pod: Pod) -> bool:
    """Whether we removed the pod's finalizer, and the pod has not been evicted."""
    return pod.labels.get(EVICTING) == pod.uid and not pod.terminating


class _Metadata(Struct, rename="camel"):
    uid: str
    resource_version: str
    labels: dict[str, str] = {}
    finalizers: list[str] = []
    deletion_timestamp: str = ""


class _Status(Struct):
    phase: str = ""


class _StoredPod(Struct):
    metadata: _Metadata
    status: _Status = field(default_factory=_Status)


class _Step(Enum):
    DRY_RUN = auto()  # If a disruption budget forbids the eviction, the pod is left untouched.
    READ = auto()
    REMOVE_FINALIZER = auto()
    EVICT = auto()


class JobPodEviction(Eviction):
    """After a conflict or a lost answer, it reads the pod again to see which step comes next."""

    def __init__(self, decision: Evict, report: Callable[[str], None]) -> None:
        super().__init__(decision)
        self._report = report
        self._step = _Step.DRY_RUN
        self._version = ""  # The resourceVersion that the next write requires, if any.

    def request(self, current: Pod) -> Request:
        match self._step:
            case _Step.DRY_RUN:
                return self.eviction_request(dry_run=True)
            case _Step.READ:
                return Request("GET", pod_path(self.pod))
            case _Step.REMOVE_FINALIZER:
                metadata = {
                    "resourceVersion": self._version,
                    "labels": {EVICTING: self.pod.uid},
                    "$deleteFromPrimitiveList/finalizers": [JOB_TRACKING],
                }
                return Request("PATCH", pod_path(self.pod), {"metadata": metadata}, STRATEGIC_MERGE)
            case _Step.EVICT:
                return self.eviction_request(version=self._version)

    def classify(self, answer: Answer) -> Outcome:
        outcome = super().classify(answer)
        if self._step is _Step.EVICT:
            self._step = _Step.READ
            return outcome
        if self._step is _Step.DRY_RUN:
            if answer.ok:
                return self._continue_with(_Step.READ)
        elif answer.ok:
            return self._continue_from(answer.body)
        elif outcome is Outcome.REFUSED:
            # A queue must get its guarantee back even if the victim's Job loses a retry.
            self._report(
                f"Cannot remove the finalizer {JOB_TRACKING} from pod {self.pod.full_name} "
                f"({answer.failure.message or answer}), so its Job counts the eviction as a "
                "failure. Allow the scheduler to get and patch pods."
            )
            return self._continue_with(_Step.EVICT)
        else:
            self._step = _Step.READ
        # These steps evict nothing, so a lost answer leaves no doubt about the eviction.
        return Outcome.RETRY if outcome is Outcome.UNKNOWN else outcome

    def _continue_from(self, body: bytes) -> Outcome:
        """Choose the next step from the pod that a read or a patch has returned."""
        try:
            stored = msgspec.json.decode(body, type=_StoredPod)
        except msgspec.DecodeError:
            self._step = _Step.READ
            return Outcome.RETRY
        metadata = stored.metadata
        if metadata.uid != self.pod.uid or stored.status.phase in ("Succeeded", "Failed"):
            return Outcome.OBSOLETE
        if metadata.deletion_timestamp:
            # Either our own unanswered eviction was applied, or someone else has deleted the pod.
            return Outcome.APPLIED if self.outcome_unknown else Outcome.OBSOLETE
        if self._step is _Step.READ and JOB_TRACKING in metadata.finalizers:
            return self._continue_with(_Step.REMOVE_FINALIZER, metadata.resource_version)
        is_marked = metadata.labels.get(EVICTING) == self.pod.uid
        return self._continue_with(_Step.EVICT, metadata.resource_version if is_marked else "")

    def _continue_with(self, step: _Step, version: str = "") -> Outcome:
        self._step, self._version = step, version
        return Outcome.CONTINUE


class FinalizerRestoration(APICall):
    """Puts the finalizer back and removes the mark, in one patch, so that it happens only once."""

    purpose = "restore the Job's finalizer on"
    retry_if_refused = True
    outlives_pod = True  # The main watch of pods does not show one that has finished.

    def __init__(self, pod: Pod, marked: ObjectStore) -> None:
        super().__init__(pod)
        self._marked = marked

    def request(self, current: Pod) -> Request | None:
        pod = self._marked.get((self.pod.namespace, self.pod.name))
        if not isinstance(pod, Pod) or pod.uid != self.pod.uid or not needs_finalizer(pod):
            return None
        metadata = {
            "resourceVersion": pod.version,
            "labels": {EVICTING: None},
            "finalizers": [JOB_TRACKING],
        }
        return Request("PATCH", pod_path(pod), {"metadata": metadata}, STRATEGIC_MERGE)

    def classify(self, answer: Answer) -> Outcome:
        if answer.status == HTTPStatus.NOT_FOUND:
            return Outcome.OBSOLETE
        return super().classify(answer)
