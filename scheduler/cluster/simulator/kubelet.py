"""A pod's life on its node: binding, running, resizing, finishing and being deleted."""

import math
from collections.abc import Mapping
from functools import partial

from scheduler.cluster.simulator.manifests import LIFETIME
from scheduler.cluster.simulator.server import ApiServer, RefusalError, Stored
from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.objects.selectors import Labels

_DEADLINE_EXCEEDED = "Pod was active on the node longer than the specified deadline"


class Kubelet:
    """Simulates the kubelets of all nodes, and the garbage collector."""

    def __init__(self, server: ApiServer) -> None:
        self._server = server
        self._dependents: dict[str, dict[str, Pod]] = {}  # By the owning pod's UID, then their own.
        server.watch(Pod, self._changed)

    def bind(self, stored: Stored[Pod], node: str, annotations: Labels) -> None:
        """Bind a pod. Like the real API, this does not check that the node exists or has room."""
        pod = stored.object
        if pod.terminating:
            raise RefusalError(f"pod {pod.name} is being deleted, cannot be assigned to a host")
        if pod.node:
            raise RefusalError(f'pod {pod.name} is already assigned to node "{pod.node}"')
        if pod.gates:
            raise RefusalError(f"pod {pod.name} has non-empty .spec.schedulingGates")
        scheduled = {"type": "PodScheduled", "status": "True"}
        self._server.patch(
            stored,
            {
                "metadata": {"annotations": dict(annotations)},
                "spec": {"nodeName": node},
                "status": {
                    "conditions": self._server.with_conditions(stored, scheduled),
                    "nominatedNodeName": None,
                },
            },
        )

    def resize(self, stored: Stored[Pod], requests: Mapping[str, str]) -> None:
        first, *others = stored.manifest["spec"]["containers"]
        resources = first["resources"] | {"requests": first["resources"]["requests"] | requests}
        containers = [first | {"resources": resources}, *others]
        self._server.patch(stored, {"spec": {"containers": containers}})

    def finish(self, pod: Pod, phase: str = "Succeeded", **status: str) -> None:
        if (stored := self._server.current(pod)) and not stored.finished:
            ended = {"terminated": {"finishedAt": self._server.timeline.timestamp()}}
            containers = [{"name": "main", "state": ended}] if stored.object.node else None
            patch = {"phase": phase, "containerStatuses": containers, **status}
            self._server.patch(stored, {"status": patch})

    def delete(self, pod: Pod, grace: float | None = None) -> None:
        """Delete a pod. A running pod takes its whole grace period, and any other goes at once."""
        if not (stored := self._server.current(pod)):
            return
        if grace is None:
            grace = stored.manifest["spec"]["terminationGracePeriodSeconds"]
        if not grace or not stored.object.node or stored.finished:
            self._server.remove(stored)
            for dependent in self._dependents.pop(pod.uid, {}).values():
                self.delete(dependent)
        elif not stored.object.terminating:
            timeline = self._server.timeline
            deadline = timeline.timestamp(later=grace)
            self._server.patch(stored, {"metadata": {"deletionTimestamp": deadline}})
            timeline.after(grace, partial(self.delete, pod, 0))

    def _changed(self, before: Pod | None, after: Pod | None) -> None:
        if after and after.node and not (before and before.node):
            self._server.timeline.after(0, partial(self._run, after))
        if after and after.started_at and (not before or _deadline(before) > _deadline(after)):
            self._enforce_limit(after)
        if after and not before and (stored := self._server.current(after)):
            for owner in stored.manifest["metadata"].get("ownerReferences", ()):
                if owner["kind"] == "Pod":
                    self._dependents.setdefault(owner["uid"], {})[after.uid] = after

    def _run(self, pod: Pod) -> None:
        if not (stored := self._server.current(pod)) or stored.finished:
            return
        conditions = self._server.with_conditions(stored, {"type": "Ready", "status": "True"})
        timeline = self._server.timeline
        status = {"phase": "Running", "conditions": conditions, "startTime": timeline.timestamp()}
        self._server.patch(stored, {"status": status})
        if lifetime := stored.manifest["metadata"].get("annotations", {}).get(LIFETIME):
            exit_at = timeline.now() + float(lifetime)
            timeline.after(float(lifetime), partial(self._exit, pod, exit_at))

    def _enforce_limit(self, pod: Pod) -> None:
        """As when it is deleted, a pod that reaches its limit takes its whole grace period."""
        if pod.runtime_limit:
            timeline = self._server.timeline
            left = max(_deadline(pod) - timeline.now(), 0) + pod.grace_period
            timeline.after(left, partial(self._exit, pod, math.inf))

    def _exit(self, pod: Pod, at: float) -> None:
        if (stored := self._server.current(pod)) and at > _deadline(stored.object):
            self.finish(pod, "Failed", reason="DeadlineExceeded", message=_DEADLINE_EXCEEDED)
        else:
            self.finish(pod)


def _deadline(pod: Pod) -> float:
    return pod.started_at + pod.runtime_limit if pod.started_at and pod.runtime_limit else math.inf
