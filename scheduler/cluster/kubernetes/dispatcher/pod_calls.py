"""The API calls that start and remove pods, and bind their volumes."""

from collections.abc import Callable
from http import HTTPStatus

import msgspec
from msgspec import Struct, field

from scheduler.cluster import encode, names, placeholders
from scheduler.cluster.decode import admission_annotation
from scheduler.cluster.decode.podspec import REQUIRED
from scheduler.cluster.kubernetes.client.api import Answer, Request
from scheduler.cluster.kubernetes.dispatcher.api_call import (
    STRATEGIC_MERGE,
    APICall,
    Outcome,
    Priority,
    identity_of,
    pod_path,
)
from scheduler.core.api.decisions import (
    Admit,
    Bind,
    BindVolumes,
    CreateDemandPlaceholder,
    CreatePlaceholder,
    Evict,
    RecordEvent,
)
from scheduler.core.api.events import Write
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from scheduler.core.api.resources import covers


class _Metadata(Struct, rename="camel"):
    name: str = ""
    uid: str = ""
    annotations: dict[str, str] = {}
    deletion_timestamp: str = ""


class _NodeSelector(Struct, rename="camel"):
    node_selector_terms: list[encode.StoredTerm] = []


class _NodeAffinity(Struct):
    required: _NodeSelector = field(name=REQUIRED, default_factory=_NodeSelector)


class _Affinity(Struct, rename="camel"):
    node_affinity: _NodeAffinity = field(default_factory=_NodeAffinity)


class _Spec(Struct, rename="camel"):
    affinity: _Affinity = field(default_factory=_Affinity)
    node_name: str = ""
    scheduling_gates: list[_Metadata] = []
    claim_ref: _Metadata = field(default_factory=_Metadata)


class _Stored(Struct):
    """The fields of a pod, a PVC or a volume that show whether one of our calls was applied."""

    metadata: _Metadata
    spec: _Spec


_stored = msgspec.json.Decoder(_Stored).decode


def _is_gone(answer: Answer) -> bool:
    """Whether the answer says that the pod was deleted, or replaced by one of the same name."""
    failure = answer.failure
    return failure.reason == "NotFound" or (
        failure.reason == "Conflict" and "UID" in failure.message
    )


def _has_a_lower_limit(answer: Answer) -> bool:
    """Whether a patch was refused because it would raise the pod's run-time limit."""
    message = "" if answer.ok else answer.failure.message
    return "spec.activeDeadlineSeconds" in message and "equal to previous value" in message


class Binding(APICall):
    """Binds a pod. A Binding cannot carry a run-time limit, so a patch writes that first."""

    purpose = "bind"
    refusal = Write.START

    def __init__(self, decision: Bind, find_node: Callable[[str], Node | None]) -> None:
        super().__init__(decision.pod)
        self._node, self._admission = decision.node, decision.admission
        self._unwritten_limit = decision.runtime_limit
        self._find_node, self._chosen = find_node, find_node(decision.node)
        # The pod has already waited its turn to write its claims. If it waited again, no pod of a
        # backlog would start until the claims of all had been written.
        self.goes_first = bool(self.pod.constraints.device_claims or self.pod.extended_claim)

    def request(self, current: Pod) -> Request:
        if spec := encode.runtime_limit(current, self._unwritten_limit):
            patch = {"metadata": {"uid": self.pod.uid}, "spec": spec}
            return Request("PATCH", pod_path(self.pod), patch, STRATEGIC_MERGE)
        self._unwritten_limit = 0
        annotations = {names.ADMISSION: admission_annotation(self._admission)}
        # The kind and the namespace are left out: the URL gives them, and each field costs the API
        # server time.
        binding = {
            "metadata": {"name": self.pod.name, "uid": self.pod.uid, "annotations": annotations},
            "target": {"kind": "Node", "name": self._node},
        }
        return Request("POST", f"{pod_path(self.pod)}/binding", binding)

    def reason_to_cancel(self) -> str:
        # The API server does not check that the node exists or has room, and a binding may have
        # been queued for a long time while the server was failing.
        if not self._chosen or (node := self._find_node(self._node)) is self._chosen:
            return ""
        if not node:
            return f"node {self._node} has gone"
        shrunk = not covers(node.allocatable, self._chosen.allocatable)
        return f"node {self._node} has shrunk" if shrunk else ""

    def classify(self, answer: Answer) -> Outcome:
        outcome = super().classify(answer)
        if self._unwritten_limit:
            if answer.ok or _has_a_lower_limit(answer):
                self._unwritten_limit = 0
                return Outcome.CONTINUE
            # The patch starts nothing, so a lost answer leaves no doubt about the binding.
            return Outcome.RETRY if outcome is Outcome.UNKNOWN else outcome
        if outcome is not Outcome.REFUSED:
            return outcome
        message = answer.failure.message
        if "is already assigned to node" in message:
            return Outcome.APPLIED if message.endswith(f'"{self._node}"') else Outcome.OBSOLETE
        return (
            Outcome.REFUSED_FINAL if _is_gone(answer) or "is being deleted" in message else outcome
        )

    def is_applied_in(self, body: bytes) -> bool:
        pod = _stored(body)
        return pod.metadata.uid == self.pod.uid and pod.spec.node_name == self._node

    def follow_up(self) -> RecordEvent:
        note = f"Successfully assigned {self.pod.full_name} to {self._node}"
        return RecordEvent(self.pod, "Scheduled", note)


class GateRemoval(APICall):
    """Lifts our gate, and in the same patch writes the admission, narrowing and run-time limit.

    To narrow terms that the pod already has, it first reads them as they are stored. If they change
    after that, the API server refuses the patch.
    """

    purpose = "admit"
    refusal = Write.START

    def __init__(self, decision: Admit) -> None:
        super().__init__(decision.pod)
        self._annotation = admission_annotation(decision.admission)
        self._narrowing, self._runtime_limit = decision.narrowing, decision.runtime_limit
        self._must_read_terms = bool(decision.narrowing and decision.pod.constraints.node_affinity)
        self._stored_terms: list[encode.StoredTerm] = []

    def request(self, current: Pod) -> Request:
        if self._must_read_terms:
            return Request("GET", pod_path(self.pod))
        spec: encode.Fields = {"schedulingGates": [{"name": QUOTA_GATE, "$patch": "delete"}]}
        spec |= encode.runtime_limit(current, self._runtime_limit)
        if self._narrowing:
            spec["affinity"] = encode.narrowed_affinity(self._stored_terms, self._narrowing)
        patch = {
            "metadata": {"uid": self.pod.uid, "annotations": {names.ADMISSION: self._annotation}},
            "spec": spec,
        }
        return Request("PATCH", pod_path(self.pod), patch, STRATEGIC_MERGE)

    def classify(self, answer: Answer) -> Outcome:
        outcome = super().classify(answer)
        if self._runtime_limit and _has_a_lower_limit(answer):
            self._runtime_limit = 0
            return Outcome.CONTINUE
        if not self._must_read_terms:
            return outcome
        if outcome is not Outcome.APPLIED:
            return Outcome.RETRY if outcome is Outcome.UNKNOWN else outcome
        try:
            required = _stored(answer.body).spec.affinity.node_affinity.required
        except msgspec.DecodeError:
            return Outcome.RETRY
        self._stored_terms, self._must_read_terms = required.node_selector_terms, False
        return Outcome.CONTINUE

    def is_applied_in(self, body: bytes) -> bool:
        # Check the gate and not the annotation, because the pod's author could have written that.
        pod = _stored(body)
        gates = [gate.name for gate in pod.spec.scheduling_gates]
        return pod.metadata.uid == self.pod.uid and QUOTA_GATE not in gates


class VolumeBinding(APICall):
    """Binds the first PVC of a decision. The remaining ones follow in calls of their own.

    It sets the chosen volume's `claimRef`, or else selects the node on which to provision one.
    """

    purpose = "bind the volumes of"
    refusal = Write.VOLUMES

    def __init__(self, decision: BindVolumes) -> None:
        super().__init__(decision.pod)
        self._node = decision.node
        (self._claim, self._volume), self._rest = decision.claims[0], decision.claims[1:]

    def request(self, current: Pod) -> Request:
        claim, volume = self._claim, self._volume
        patch: dict[str, object]
        if volume is None:
            selected = {names.SELECTED_NODE: self._node}
            patch = {"metadata": {"resourceVersion": claim.version, "annotations": selected}}
        else:
            # This annotation lets the volume controller undo our choice. It is left off a volume
            # that its owner had already reserved for the PVC.
            mark = {} if volume.claim == claim.key else {names.BOUND_BY_CONTROLLER: "yes"}
            reference = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", **identity_of(claim)}
            patch = {
                "metadata": {"resourceVersion": volume.version, "annotations": mark},
                "spec": {"claimRef": reference},
            }
        return Request("PATCH", self.object_path(), patch, STRATEGIC_MERGE)

    def classify(self, answer: Answer) -> Outcome:
        if answer.status in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
            return Outcome.REFUSED_FINAL
        return super().classify(answer)

    def object_path(self) -> str:
        claim = self._claim
        if self._volume is None:
            return f"/api/v1/namespaces/{claim.namespace}/persistentvolumeclaims/{claim.name}"
        return f"/api/v1/persistentvolumes/{self._volume.name}"

    def is_applied_in(self, body: bytes) -> bool:
        stored = _stored(body)
        if self._volume is None:
            return stored.metadata.annotations.get(names.SELECTED_NODE) == self._node
        return stored.spec.claim_ref.uid == self._claim.uid

    def follow_up(self) -> BindVolumes | None:
        return BindVolumes(self.pod, self._node, self._rest) if self._rest else None


class Eviction(APICall):
    purpose = "evict"
    refusal = Write.EVICTION

    def __init__(self, decision: Evict) -> None:
        super().__init__(decision.pod)
        self._message = decision.message

    def request(self, current: Pod) -> Request:
        return self.eviction_request()

    def eviction_request(self, *, dry_run: bool = False, version: str = "") -> Request:
        preconditions = {"uid": self.pod.uid, "resourceVersion": version or None}
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": self.pod.namespace, "name": self.pod.name},
            "deleteOptions": {"preconditions": preconditions, "dryRun": ["All"] if dry_run else []},
        }
        return Request("POST", f"{pod_path(self.pod)}/eviction", eviction)

    def classify(self, answer: Answer) -> Outcome:
        if answer.ok:
            return Outcome.APPLIED
        if _is_gone(answer):
            return Outcome.OBSOLETE
        failure = answer.failure
        # A disruption budget refuses with a 429, and a pod with two budgets gives a 500. Neither
        # should be retried.
        vetoed = any(cause.reason == "DisruptionBudget" for cause in failure.details.causes)
        if vetoed or "more than one PodDisruptionBudget" in failure.message:
            return Outcome.REFUSED
        return Outcome.RETRY if failure.reason == "Conflict" else super().classify(answer)

    def is_applied_in(self, body: bytes) -> bool:
        metadata = _stored(body).metadata
        return metadata.uid == self.pod.uid and bool(metadata.deletion_timestamp)

    def follow_up(self) -> RecordEvent:
        return RecordEvent(self.pod, "Preempted", self._message)


class _PodCreation(APICall):
    def __init__(self, owner: Pod, image: str) -> None:
        super().__init__(owner)
        self._image = image
        self._pods = f"/api/v1/namespaces/{owner.namespace}/pods"

    def classify(self, answer: Answer) -> Outcome:
        if answer.status == HTTPStatus.CONFLICT:
            # Any other conflict is a race to update the namespace's ResourceQuota.
            return Outcome.OBSOLETE if answer.failure.reason == "AlreadyExists" else Outcome.RETRY
        return super().classify(answer)


class DemandPlaceholderCreation(_PodCreation):
    priority = Priority.CONDITION  # Like a condition, it only informs autoscalers.
    purpose = "create a demand placeholder for"

    def __init__(self, decision: CreateDemandPlaceholder, image: str) -> None:
        super().__init__(decision.owner, image)
        self._decision = decision

    def request(self, current: Pod) -> Request:
        manifest = placeholders.demand_manifest(self._decision, self._image)
        return Request("POST", self._pods, manifest)


class PlaceholderCreation(_PodCreation):
    purpose = "create a placeholder for"
    refusal = Write.PLACEHOLDER
    # An earlier leader may have created the placeholder already. A full ResourceQuota then answers
    # Forbidden instead of AlreadyExists, so a refusal is always checked with a read.
    outcome_unknown = True

    def __init__(self, decision: CreatePlaceholder, image: str) -> None:
        super().__init__(decision.owner, image)
        self._decision = decision

    def request(self, current: Pod) -> Request:
        return Request("POST", self._pods, placeholders.manifest(self._decision, self._image))

    def object_path(self) -> str:
        return f"{self._pods}/{self._decision.name}"

    def is_applied_in(self, body: bytes) -> bool:
        return True


class PlaceholderDeletion(APICall):
    purpose = "delete the placeholder"
    retry_if_refused = True

    def request(self, current: Pod) -> Request:
        return Request("DELETE", pod_path(self.pod), {"preconditions": {"uid": self.pod.uid}})

    def classify(self, answer: Answer) -> Outcome:
        return Outcome.OBSOLETE if not answer.ok and _is_gone(answer) else super().classify(answer)
