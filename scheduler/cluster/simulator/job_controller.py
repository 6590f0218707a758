"""A stand-in for Kubernetes' Job controller."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from scheduler.cluster import names
from scheduler.cluster.simulator.kubelet import Kubelet
from scheduler.cluster.simulator.manifests import Manifest, owner_reference, pod_from
from scheduler.cluster.simulator.server import ApiServer, Stored, address_of
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.workloads import Job

JOB_NAME = "batch.kubernetes.io/job-name"
CONTROLLER_UID = "batch.kubernetes.io/controller-uid"
DEFAULT_BACKOFF_LIMIT = 6
FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 10, 600


@dataclass
class _Progress:
    uid: str
    address: str
    # Completions are numbered in every Job, but only the pods of an Indexed Job show the number.
    active: dict[str, int] = field(default_factory=dict)  # By the pod's UID.
    succeeded: set[int] = field(default_factory=set)
    failures: int = 0
    failures_since_success: int = 0
    no_pod_before: float = 0.0
    pods: dict[str, Pod] = field(default_factory=dict)  # All that it has created, by UID.
    serials: Iterator[int] = field(default_factory=itertools.count)


class JobController:
    """Honours `parallelism`, `completions`, `completionMode` and `backoffLimit`.

    As with the default `podReplacementPolicy`, a pod counts as failed as soon as it is terminating.
    """

    def __init__(self, server: ApiServer, kubelet: Kubelet) -> None:
        self._server = server
        self._kubelet = kubelet
        self._jobs: dict[str, _Progress] = {}
        server.watch(Job, self._job_changed)
        server.watch(Pod, self._pod_changed)

    def untrack(self, pod: Pod) -> None:
        """Replace a pod without counting a failure, as when its job-tracking finalizer is gone."""
        if progress := self._tracking(pod):
            del progress.active[pod.uid]
            self._sync_after(0, progress)

    def _tracking(self, pod: Pod) -> _Progress | None:
        progress = self._jobs.get(pod.controller.uid) if pod.controller else None
        return progress if progress and pod.uid in progress.active else None

    def _job_changed(self, before: Job | None, after: Job | None) -> None:
        if job := after or before:
            new = _Progress(job.uid, f"{job.namespace}/{job.name}")
            self._sync_after(0, self._jobs.setdefault(job.uid, new))

    def _pod_changed(self, before: Pod | None, after: Pod | None) -> None:
        if not before or (after and not after.terminating):
            return
        if not (progress := self._tracking(before)):
            return
        index = progress.active.pop(before.uid)
        stored = self._server.current(before)
        if stored and stored.manifest["status"]["phase"] == "Succeeded":
            progress.succeeded.add(index)
            progress.failures_since_success, progress.no_pod_before = 0, 0.0
        else:
            backoff = FIRST_BACKOFF_SECONDS * 2**progress.failures_since_success
            backoff = min(backoff, MAX_BACKOFF_SECONDS)
            progress.failures += 1
            progress.failures_since_success += 1
            progress.no_pod_before = self._server.timeline.now() + backoff
            self._sync_after(backoff, progress)
        self._sync_after(0, progress)

    def _sync_after(self, seconds: float, progress: _Progress) -> None:
        self._server.timeline.after(seconds, partial(self._sync, progress))

    def _sync(self, progress: _Progress) -> None:
        stored = self._server.get(Job, progress.address)
        if not stored or stored.object.uid != progress.uid:
            self._jobs.pop(progress.uid, None)
            self._delete(progress, list(progress.pods))
        elif not stored.manifest.get("status", {}).get("conditions"):
            self._advance(progress, stored)

    def _advance(self, progress: _Progress, stored: Stored[Job]) -> None:
        spec = stored.manifest["spec"]
        status: Manifest = {
            "succeeded": len(progress.succeeded) or None,
            "failed": progress.failures or None,
        }
        if progress.failures > spec.get("backoffLimit", DEFAULT_BACKOFF_LIMIT):
            failed = {"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded"}
            status["conditions"] = [failed]
            self._delete(progress, list(progress.active))
        elif len(progress.succeeded) >= spec["completions"]:
            status["conditions"] = [{"type": "Complete", "status": "True"}]
        elif self._server.timeline.now() >= progress.no_pod_before:
            taken = {*progress.succeeded, *progress.active.values()}
            missing = [index for index in range(spec["completions"]) if index not in taken]
            for index in missing[: max(spec["parallelism"] - len(progress.active), 0)]:
                self._create(progress, stored.manifest, index)
        self._server.patch(stored, {"status": status})

    def _create(self, progress: _Progress, job: Manifest, index: int) -> None:
        name = job["metadata"]["name"]
        labels = {JOB_NAME: name, CONTROLLER_UID: progress.uid}
        if job["spec"].get("completionMode") == "Indexed":
            labels[names.JOB_COMPLETION_INDEX] = str(index)
            name = f"{name}-{index}"
        manifest = pod_from(
            job["spec"]["template"],
            f"{name}-{next(progress.serials)}",
            labels,
            namespace=job["metadata"]["namespace"],
            ownerReferences=[owner_reference(job)],
        )
        created = self._server.get(Pod, address_of(self._server.create(manifest)))
        assert created
        progress.pods[created.object.uid] = created.object
        progress.active[created.object.uid] = index

    def _delete(self, progress: _Progress, uids: list[str]) -> None:
        progress.active.clear()
        for uid in uids:
            self._kubelet.delete(progress.pods[uid])
