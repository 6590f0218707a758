"""The kinds of job that the demo's teams submit, with the labels that their operators write."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scheduler.cluster import names
from scheduler.cluster.simulator import device_manifests, foreign, manifests
from scheduler.cluster.simulator.cluster import SimulatedCluster
from scheduler.cluster.simulator.demo.machines import GPU, GPU_DRIVER, POOL, RACK
from scheduler.cluster.simulator.manifests import Manifest
from scheduler.cluster.simulator.server import address_of
from scheduler.cluster.simulator.spark import SparkApplication
from scheduler.core.api.events import ClusterObject
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from scheduler.core.api.objects.workloads import Job

GRACE_SECONDS = 3
DRIVER_START_SECONDS = 8
NODE_FAILS_AFTER, NODE_RETURNS_AFTER = 5, 72


class Team(NamedTuple):
    namespace: str
    queue: str
    group: str
    users: tuple[str, ...]


@dataclass
class Run:
    """One run of a recurring job, and the objects that were created for it."""

    cluster: SimulatedCluster
    name: str
    team: Team
    user: str
    size: int
    seconds: float  # For how long its pods run.
    runtime_limit: int | None = None
    _created: list[tuple[type[ClusterObject], str]] = field(default_factory=list)

    def template(self, role: str, cores: int, **fields: Any) -> Manifest:
        usual = {"memory": f"{cores * 4}Gi", "lifetime": self.seconds, "app": self.name}
        given: dict[str, Any] = usual | fields
        return manifests.pod(
            f"{self.name}-{role}" if role else self.name,
            str(cores),
            namespace=self.team.namespace,
            queue=self.team.queue,
            user=self.user,
            groups=[self.team.group],
            terminationGracePeriodSeconds=GRACE_SECONDS,
            activeDeadlineSeconds=self.runtime_limit,
            **given,
        )

    def create(self, kind: type[ClusterObject], manifest: Manifest, owner: str = "") -> None:
        """Create an object. `owner` is the API version and kind of its controller."""
        if owner:
            api_version, _, owner_kind = owner.rpartition("/")
            reference = {"apiVersion": api_version, "kind": owner_kind, "controller": True}
            reference |= {"name": self.name, "uid": self.uid}
            manifest["metadata"]["ownerReferences"] = [reference]
        self.cluster.create(manifest)
        self.own(kind, manifest)

    def own(self, kind: type[ClusterObject], manifest: Manifest) -> None:
        self._created.append((kind, address_of(manifest)))

    @property
    def uid(self) -> str:
        """The UID of the operator's own object, which the simulator does not store."""
        return f"uid-of-{self.name}"

    def remove(self) -> None:
        for kind, address in self._created:
            if self.cluster.server.get(kind, address):
                self.cluster.delete(address, kind, grace=None)


def batch(run: Run) -> None:
    run.create(Job, manifests.job(run.template("", 4), run.size))


def spark(run: Run) -> None:
    """Submit a driver whose executors come later, so that placeholders stand in for them."""
    groups = [
        {"name": "driver", "minMember": 1, "minResource": {"cpu": "2", "memory": "8Gi"}},
        {"name": "executor", "minMember": run.size, "minResource": {"cpu": "4", "memory": "16Gi"}},
    ]
    declaration = {names.TASK_GROUPS: json.dumps(groups), names.TASK_GROUP_NAME: "driver"}
    member = {names.TASK_GROUP_NAME: "executor"}
    from_operator = {"labels": {names.SPARK_APP_NAME: run.name}, "lifetime": None}
    application = SparkApplication(
        run.name,
        driver=run.template("", 2, annotations=declaration, **from_operator),
        executor=run.template("", 4, annotations=member, **from_operator),
        executors=run.size,
        seconds=run.seconds,
        startup_seconds=DRIVER_START_SECONDS,
    )
    run.own(Pod, run.cluster.spark.submit(application))


def ray(run: Run) -> None:
    """Submit a Ray cluster: a head, and workers that spread over the zones."""
    in_cluster = {names.RAY_CLUSTER: run.name}
    spread = {
        "maxSkew": 1,
        "topologyKey": names.ZONE,
        "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": {"matchLabels": in_cluster},
    }
    head = in_cluster | {names.RAY_NODE_TYPE: "head", "ray.io/group": "headgroup"}
    worker = in_cluster | {names.RAY_NODE_TYPE: "worker", "ray.io/group": "workers"}
    pods = [run.template("head", 2, labels=head)] + [
        run.template(f"worker-{index}", 8, labels=worker, topologySpreadConstraints=[spread])
        for index in range(run.size)
    ]
    for pod in pods:
        run.create(Pod, pod, owner="ray.io/v1/RayCluster")


def on_gpus(pool: str, gpus: int) -> dict[str, Any]:
    return {
        "extra": {GPU: str(gpus)},
        "nodeSelector": {POOL: pool},
        "tolerations": [{"key": GPU, "operator": "Exists"}],
    }


def on_claimed_gpus(claim: Manifest) -> dict[str, Any]:
    """The fields of a pod that gets its GPUs through this claim or template."""
    return device_manifests.using(claim) | {"tolerations": [{"key": GPU, "operator": "Exists"}]}


def scoring(run: Run) -> None:
    """Submit a Job whose pods each get a claim of their own, from a template."""
    template = device_manifests.claim_template("two-gpus", GPU_DRIVER, 2, run.team.namespace)
    run.cluster.create(template)
    run.create(Job, manifests.job(run.template("", 8, **on_claimed_gpus(template)), run.size))


def training(pool: str, gpus: int, **fields: Any) -> Callable[[Run], None]:
    """Return a function that submits an Indexed Job whose pods are a gang within one rack."""

    def submit(run: Run) -> None:
        gang = {names.GANG_SIZE: "all", names.TOPOLOGY_REQUIRED: RACK}
        template = run.template("", gpus * 4, annotations=gang, **on_gpus(pool, gpus), **fields)
        run.create(Job, manifests.job(template, run.size, completionMode="Indexed"))

    return submit


def training_on_a_failing_node(run: Run) -> None:
    """Submit a gang with no application id, and soon take one of its nodes out of service."""
    training("tuning", 4, app="")(run)
    cluster, node = run.cluster, "tuning-002"

    def cordon(unschedulable: bool) -> None:
        cluster.patch(node, {"spec": {"unschedulable": unschedulable}}, Node)

    def fail() -> None:
        cordon(True)
        for pod in cluster.pods():
            if pod.node == node:
                cluster.kubelet.finish(pod, "Failed")

    cluster.timeline.after(NODE_FAILS_AFTER, fail)
    cluster.timeline.after(NODE_RETURNS_AFTER, lambda: cordon(False))


def job_set(pool: str, gpus: int) -> Callable[[Run], None]:
    """Return a function that submits a JobSet of two Jobs, whose pods are one gang."""

    def submit(run: Run) -> None:
        gang = {names.GANG_SIZE: str(run.size)}
        for index, size in enumerate((run.size // 2, run.size - run.size // 2)):
            values = {"jobset-name": run.name, "jobset-uid": run.uid}
            values |= {"replicatedjob-name": "node", "job-index": str(index)}
            labels = {f"jobset.sigs.k8s.io/{key}": value for key, value in values.items()}
            template = run.template(
                f"node-{index}", gpus * 4, labels=labels, annotations=gang, **on_gpus(pool, gpus)
            )
            job = manifests.job(template, size, completionMode="Indexed")
            run.create(Job, job, owner="jobset.x-k8s.io/v1alpha2/JobSet")

    return submit


def build(run: Run) -> None:
    """Submit a Job for the default scheduler, whose pods wait behind our gate for their quota."""
    gated = {"schedulerName": foreign.NAME, "schedulingGates": [{"name": QUOTA_GATE}]}
    run.create(Job, manifests.job(run.template("", 4, **gated), run.size))


def notebook(run: Run) -> None:
    """Submit a pod that names no queue, so that a placement rule creates one for its user."""
    run.create(Pod, run.template("lab", 4))
    run.cluster.timeline.after(run.seconds / 2, lambda: _grow(run))


def _grow(run: Run) -> None:
    run.cluster.resize(f"{run.team.namespace}/{run.name}-lab", cpu="6")
