"""The base class of API calls. Each builds its request and classifies the server's answer."""

from abc import ABC, abstractmethod
from enum import Enum, IntEnum, auto
from http import HTTPStatus
from typing import ClassVar

from scheduler.cluster.kubernetes.client.api import NO_ANSWER, Answer, Request
from scheduler.core.api.decisions import Decision
from scheduler.core.api.events import Write
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.storage import Claim

STRATEGIC_MERGE = "application/strategic-merge-patch+json"
MERGE = "application/merge-patch+json"


class CannotApplyError(Exception):
    """Refuses a call while its next request is built. No earlier request can still be applied."""


class Priority(IntEnum):
    """The order in which queued calls are sent. A lower value goes first."""

    ACTION = 0
    CONDITION = 1
    EVENT = 2


class Outcome(Enum):
    APPLIED = auto()
    OBSOLETE = auto()  # The call is no longer needed, and the watch will show why.
    CONTINUE = auto()  # One request of several has succeeded, and the next is sent at once.
    RETRY = auto()  # The call was not applied, and should be retried.
    UNKNOWN = auto()  # The call may have been applied, or may still be.
    # This attempt was refused, but an earlier one of unknown outcome may still be applied.
    REFUSED = auto()
    # This attempt was refused for a reason that also rules out every earlier attempt.
    REFUSED_FINAL = auto()


class APICall(ABC):
    """One write, from when it is queued until its outcome is certain."""

    priority: ClassVar[Priority] = Priority.ACTION
    purpose: str  # This completes the message "Cannot <purpose> pod x".
    # If set, a refusal is reported to the core as this kind of write.
    refusal: ClassVar[Write | None] = None
    retry_if_refused: ClassVar[bool] = False  # For calls that the core assumes will succeed.
    outlives_pod: ClassVar[bool] = False  # It is still sent after its pod has gone.

    attempts = 0
    outcome_unknown = False  # An attempt may have been applied without our seeing the answer.
    may_apply_until = 0.0  # After this time, no attempt of unknown outcome can be applied.
    withdrawn = False
    goes_first = False  # It is sent before the queued calls of its priority.

    def __init__(self, pod: Pod) -> None:
        self.pod = pod

    @abstractmethod
    def request(self, current: Pod) -> Request | None:
        """Build the request for the next attempt, or return None if the call is no longer needed.

        `current` is the pod as the watch last showed it.
        """

    def reason_to_cancel(self) -> str:
        """Return a reason not to send the call, if the cluster has changed since the decision."""
        return ""

    def classify(self, answer: Answer) -> Outcome:
        if answer.ok:
            return Outcome.APPLIED
        if answer.not_processed:
            return Outcome.RETRY
        if answer.status in (NO_ANSWER, HTTPStatus.REQUEST_TIMEOUT) or answer.status >= 500:
            return Outcome.UNKNOWN
        return Outcome.REFUSED

    def object_path(self) -> str:
        """Return the path of the object to read, to learn if an unanswered attempt was applied."""
        return pod_path(self.pod)

    def is_applied_in(self, body: bytes) -> bool:
        return False

    def follow_up(self) -> Decision | None:
        """Return the decision to carry out once this call has been applied, if any."""
        return None


def pod_path(pod: Pod) -> str:
    return f"/api/v1/namespaces/{pod.namespace}/pods/{pod.name}"


def identity_of(subject: Pod | Claim) -> dict[str, str]:
    return {"namespace": subject.namespace, "name": subject.name, "uid": subject.uid}
