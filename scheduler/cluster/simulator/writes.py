"""Applies the core's decisions to the simulated cluster, as a real cluster would."""

from collections import deque
from collections.abc import Callable
from typing import assert_never

from scheduler.cluster import encode, names, placeholders
from scheduler.cluster.decode import admission_annotation
from scheduler.cluster.decode.podspec import REQUIRED
from scheduler.cluster.simulator.budgets import Budgets
from scheduler.cluster.simulator.claim_writes import ClaimWrites
from scheduler.cluster.simulator.job_controller import JobController
from scheduler.cluster.simulator.kubelet import Kubelet
from scheduler.cluster.simulator.manifests import Manifest
from scheduler.cluster.simulator.server import ApiServer, RefusalError, Stored
from scheduler.cluster.simulator.volumes import reference_to
from scheduler.core.api import decisions
from scheduler.core.api.decisions import Decision, RecordEvent, RecordJobEvent
from scheduler.core.api.events import Refused, Write
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from scheduler.core.api.objects.selectors import NodeTerm
from scheduler.core.api.objects.storage import Claim, Volume

EVENTS_KEPT = 10_000
REFUSALS: dict[type, Write] = {
    decisions.Bind: Write.START,
    decisions.Admit: Write.START,
    decisions.BindVolumes: Write.VOLUMES,
    decisions.ReserveClaims: Write.CLAIMS,
    decisions.Evict: Write.EVICTION,
    decisions.CreatePlaceholder: Write.PLACEHOLDER,
}
ClaimDecision = decisions.ReserveClaims | decisions.ReleaseClaim | decisions.DeleteExtendedClaim


def subject_of(decision: Decision) -> Pod:
    """Return the pod that a decision is about. For a new placeholder, that is its owner."""
    if isinstance(decision, decisions.CreatePlaceholder | decisions.CreateDemandPlaceholder):
        return decision.owner
    return decision.pod


class Writes:
    def __init__(
        self,
        server: ApiServer,
        kubelet: Kubelet,
        jobs: JobController,
        notify: Callable[[Refused], None],
    ) -> None:
        self._server = server
        self._kubelet = kubelet
        self._jobs = jobs
        self._budgets = Budgets(server)
        self._claims = ClaimWrites(server)
        self._notify = notify
        self.events: deque[RecordEvent] = deque(maxlen=EVENTS_KEPT)
        self.job_events: deque[RecordJobEvent] = deque(maxlen=EVENTS_KEPT)
        self.planned_refusals: dict[Write, deque[str]] = {write: deque() for write in Write}

    def carry_out(self, decision: Decision) -> None:
        pod = subject_of(decision)
        stored = self._server.current(pod)
        if (not stored or stored.finished) and not isinstance(decision, ClaimDecision):
            return  # The watch has already reported that the pod is gone.
        write = REFUSALS.get(type(decision))
        try:
            if write and self.planned_refusals[write]:
                raise RefusalError(self.planned_refusals[write].popleft())
            if stored:
                self._apply(decision, stored)
            elif isinstance(decision, ClaimDecision):
                self._write_claims(decision)
        except RefusalError as refusal:
            assert write
            self._notify(Refused(write, pod.uid, str(refusal)))

    def _write_claims(self, decision: ClaimDecision) -> None:
        """A claim outlasts its pod, so these writes are answered even if the pod has gone."""
        match decision:
            case decisions.ReserveClaims():
                self._claims.reserve(decision)
            case decisions.ReleaseClaim():
                self._claims.release(decision)
            case decisions.DeleteExtendedClaim():
                self._claims.delete(decision)

    def _apply(self, decision: Decision, stored: Stored[Pod]) -> None:
        pod = stored.object
        match decision:
            case decisions.Bind(_, node, admission, limit):
                if not pod.node:  # If the pod is already bound, the watch has reported that.
                    if spec := encode.runtime_limit(pod, limit):
                        stored = self._server.patch(stored, {"spec": spec})
                    recorded = {names.ADMISSION: admission_annotation(admission)}
                    self._kubelet.bind(stored, node, recorded)
                    note = f"Successfully assigned {pod.full_name} to {node}"
                    self.events.append(RecordEvent(pod, "Scheduled", note))
            case decisions.Admit(_, admission, narrowing, limit):
                if QUOTA_GATE in pod.gates:  # Otherwise its affinity can no longer be changed.
                    metadata = {"annotations": {names.ADMISSION: admission_annotation(admission)}}
                    spec = _admitted_spec(stored, narrowing) | encode.runtime_limit(pod, limit)
                    self._server.patch(stored, {"metadata": metadata, "spec": spec})
            case decisions.BindVolumes(_, node, claims):
                for claim, volume in claims:
                    self._bind_claim(claim, volume, node)
            case decisions.SetCondition(_, reason, message):
                if not pod.node:
                    condition = {"type": "PodScheduled", "status": "False"}
                    condition |= {"reason": reason, "message": message}
                    conditions = self._server.with_conditions(stored, condition)
                    self._server.patch(stored, {"status": {"conditions": conditions}})
            case decisions.RecordEvent():
                self.events.append(decision)
            case decisions.RecordJobEvent():
                self.job_events.append(decision)
            case decisions.Nominate(_, node):
                if not pod.node:
                    self._server.patch(stored, {"status": {"nominatedNodeName": node or None}})
            case decisions.Evict(_, message):
                self._budgets.spend(pod)
                self._jobs.untrack(pod)
                self._kubelet.delete(pod)
                self.events.append(RecordEvent(pod, "Preempted", message))
            case decisions.CreatePlaceholder(name):
                if not self._server.get(Pod, f"{pod.namespace}/{name}"):
                    self._server.create(placeholders.manifest(decision, "pause"))
            case decisions.CreateDemandPlaceholder(name):
                if not self._server.get(Pod, f"{pod.namespace}/{name}"):
                    self._server.create(placeholders.demand_manifest(decision, "pause"))
            case decisions.DeletePlaceholder():
                self._kubelet.delete(pod)
            case decisions.Fail(_, reason, message):
                if not pod.node:
                    self._kubelet.finish(pod, "Failed", reason=reason, message=message)
            case (
                decisions.ReserveClaims()
                | decisions.ReleaseClaim()
                | decisions.DeleteExtendedClaim()
            ):
                self._write_claims(decision)
            case _:
                assert_never(decision)

    def _bind_claim(self, claim: Claim, volume: Volume | None, node: str) -> None:
        if volume is None:
            self._patch_if_unchanged(
                claim, {"metadata": {"annotations": {names.SELECTED_NODE: node}}}
            )
        else:
            self._patch_if_unchanged(volume, {"spec": {"claimRef": reference_to(claim)}})

    def _patch_if_unchanged(self, seen: Claim | Volume, patch: Manifest) -> None:
        stored = self._server.get(type(seen), seen.key)
        if not stored or stored.object.version != seen.version:
            raise RefusalError(f"{seen.key} has been modified or deleted")
        self._server.patch(stored, patch)


def _admitted_spec(stored: Stored[Pod], narrowing: tuple[NodeTerm, ...]) -> Manifest:
    gates = [{"name": gate} for gate in stored.object.gates if gate != QUOTA_GATE]
    if not narrowing:
        return {"schedulingGates": gates}
    affinity = stored.manifest["spec"].get("affinity", {}).get("nodeAffinity", {})
    terms = affinity.get(REQUIRED, {}).get("nodeSelectorTerms", ())
    return {"schedulingGates": gates, "affinity": encode.narrowed_affinity(terms, narrowing)}
