"""The API calls that tell a pod's owner about it: status patches and events."""

import random
import time
from abc import abstractmethod
from http import HTTPStatus

from msgspec import Struct

from scheduler.cluster.kubernetes.client.api import Answer, Request
from scheduler.cluster.kubernetes.client.times import format_micro_time, format_time
from scheduler.cluster.kubernetes.dispatcher.api_call import (
    STRATEGIC_MERGE,
    APICall,
    Outcome,
    Priority,
    identity_of,
    pod_path,
)
from scheduler.core.api.decisions import Fail, Nominate, RecordEvent, RecordJobEvent, SetCondition
from scheduler.core.api.objects.pod import Pod

NOTE_BYTES = 1024
ACTIONS = {"Scheduled": "Binding", "Preempted": "Preempting"}


class _StatusPatch(APICall):
    """A patch to the status of a pending pod.

    It carries the resourceVersion at which we saw the pod unbound. So it can never be applied to a
    bound pod, however late it arrives, and a binding does not have to wait for it.
    """

    @abstractmethod
    def status(self, current: Pod) -> dict[str, object]: ...

    def request(self, current: Pod) -> Request | None:
        if current.node:
            return None
        guard = {"uid": current.uid, "resourceVersion": current.version}
        patch = {"metadata": guard, "status": self.status(current)}
        return Request("PATCH", f"{pod_path(current)}/status", patch, STRATEGIC_MERGE)

    def classify(self, answer: Answer) -> Outcome:
        if answer.status == HTTPStatus.NOT_FOUND:
            return Outcome.OBSOLETE
        if answer.status == HTTPStatus.CONFLICT:  # The watch is about to bring a newer version.
            return Outcome.RETRY
        return super().classify(answer)


class StatusUpdate(_StatusPatch):
    """Sets a waiting pod's PodScheduled condition, its nominated node, or both.

    They share a call because two patches from one resourceVersion would conflict with each other.
    """

    priority = Priority.CONDITION

    def __init__(self, decision: SetCondition | Nominate) -> None:
        super().__init__(decision.pod)
        self._condition: SetCondition | None = None
        self._nomination: Nominate | None = None
        self.include(decision)

    def include(self, decision: SetCondition | Nominate) -> None:
        """Add a decision to the unfinished call. It replaces an earlier one of its type."""
        if isinstance(decision, SetCondition):
            self._condition = decision
        else:
            self._nomination = decision
        self.purpose = "set the condition of" if self._condition else "set the nominated node of"
        self._changed_since_sent = True

    def status(self, current: Pod) -> dict[str, object]:
        self._changed_since_sent = False
        status: dict[str, object] = {}
        if self._nomination:
            status["nominatedNodeName"] = self._nomination.node or None
        if self._condition:
            since = current.condition.since if current.condition else ""
            condition = {
                "type": "PodScheduled",
                "status": "False",
                "reason": self._condition.reason,
                "message": self._condition.message,
                "lastTransitionTime": since or format_time(time.time()),
            }
            status["conditions"] = [condition]
        return status

    def classify(self, answer: Answer) -> Outcome:
        outdated = answer.ok and self._changed_since_sent
        return Outcome.RETRY if outdated else super().classify(answer)


class PodFailure(_StatusPatch):
    purpose = "fail"
    retry_if_refused = True

    def __init__(self, decision: Fail) -> None:
        super().__init__(decision.pod)
        self._decision = decision

    def status(self, current: Pod) -> dict[str, object]:
        decision = self._decision
        return {"phase": "Failed", "reason": decision.reason, "message": decision.message}


class Reporter(Struct, frozen=True):
    controller: str
    instance: str


class EventCreation(APICall):
    priority = Priority.EVENT
    purpose = "send an event about"
    outlives_pod = True  # The event may explain why the pod was deleted.

    def __init__(self, decision: RecordEvent | RecordJobEvent, reporter: Reporter) -> None:
        super().__init__(decision.pod)
        self._decision, self._reporter = decision, reporter
        self._time = time.time()
        # The event's name is chosen once, so that a retry cannot create a second event.
        self._serial = f"{random.getrandbits(64):016x}"

    def request(self, current: Pod) -> Request | None:
        decision, pod = self._decision, self.pod
        if isinstance(decision, RecordEvent):
            regarding = {"apiVersion": "v1", "kind": "Pod", **identity_of(pod)}
        elif job := pod.controller:
            # `kubectl describe` finds an object's events by its kind, namespace, name and UID.
            identity = {"namespace": pod.namespace, "name": job.name, "uid": job.uid}
            regarding = {"apiVersion": job.api_version, "kind": job.kind, **identity}
        else:
            return None
        event = {
            "apiVersion": "events.k8s.io/v1",
            "kind": "Event",
            "metadata": {"name": f"{regarding['name'][:200].rstrip('.-')}.{self._serial}"},
            "eventTime": format_micro_time(self._time),
            "type": "Warning" if decision.warning else "Normal",
            "reason": decision.reason,
            "action": ACTIONS.get(decision.reason, "Scheduling"),
            "note": decision.message.encode()[:NOTE_BYTES].decode(errors="ignore"),
            "regarding": regarding,
            "reportingController": self._reporter.controller,
            "reportingInstance": self._reporter.instance,
        }
        return Request("POST", f"/apis/events.k8s.io/v1/namespaces/{pod.namespace}/events", event)

    def classify(self, answer: Answer) -> Outcome:
        outcome = super().classify(answer)
        if outcome is Outcome.REFUSED:
            failure = answer.failure
            closing = any(each.reason == "NamespaceTerminating" for each in failure.details.causes)
            if closing or failure.reason in ("AlreadyExists", "NotFound"):
                return Outcome.OBSOLETE
        return outcome
