"""What users and administrators do: submit and delete work, edit queues, grant and pause."""

import itertools
import json
from functools import partial

from msgspec.structs import replace

from scheduler.cluster import names
from scheduler.cluster.decode.podspec import REQUIRED
from scheduler.cluster.simulator import device_manifests
from scheduler.cluster.simulator.manifests import budget, job, node, pod, priority_class
from scheduler.cluster.simulator.spark import SparkApplication
from scheduler.core.api.objects.devices import ResourceClaim
from scheduler.core.api.objects.pod import QUOTA_GATE, Pod
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.objects.workloads import Job
from scheduler.core.api.overlay import Grant, MaintenanceWindow, Pause
from tests.simulation import declarations
from tests.simulation.configuration import LEAVES, a_configuration, without_short_limits
from tests.simulation.costs import DEVICES, SHARED_CLAIM
from tests.simulation.features import (
    DRIVER,
    FLAVORS,
    GPU,
    RACK,
    ZONE,
    flavor_labels,
    topology_labels,
)
from tests.simulation.knowledge import GANG, GANG_SIZE
from tests.simulation.runtimes import LONG, SHORT

GATED = {"schedulingGates": [{"name": QUOTA_GATE}]}
FOREIGN = {"schedulerName": "default-scheduler"}
HUGE = ["3Ei", "4Ei", "9223372036854775807", "8Ei", "1e30"]
NOT_SPOT = {"matchExpressions": [{"key": "example.com/capacity", "operator": "DoesNotExist"}]}
NODE_CHOICES = [
    *[{}] * 6,
    *({"nodeSelector": labels} for labels in FLAVORS.values()),
    {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [NOT_SPOT]}}}},
]
TOPOLOGIES = [
    *[{names.TOPOLOGY_REQUIRED: RACK}] * 3,
    {names.TOPOLOGY_REQUIRED: ZONE, names.TOPOLOGY_PREFERRED: RACK},
    {names.TOPOLOGY_PREFERRED: RACK},
    {},
]
PRIORITY_CLASSES = [
    priority_class("high", 10),
    priority_class("polite", 5) | {"preemptionPolicy": "Never"},
    priority_class("system-cluster-critical", 2_000_000_000),
]


class Workload:
    def __init__(self, stage, truth, database):
        self._stage, self._truth, self._database = stage, truth, database
        self._pick = stage.pick
        self._serials = itertools.count()
        self._leaves = stage.random.sample(LEAVES, stage.pick([2, 2, 3]))
        self._modes = [{}, {}, *stage.some_of([GATED | FOREIGN, GATED | FOREIGN, GATED], 0.3)]
        huge = [{"memory": each} for each in HUGE[: stage.pick([0, 0, 0, 0, 0, 2, 5])]]
        gpus = [{"extra": {GPU: count}} for count in stage.pick(["", "112"])]
        self._sizes = [{}] * 4 + huge + gpus
        rare = stage.some_of(["polite", "system-cluster-critical"], 0.1)
        self._classes = ["", "", "high", *rare]
        self._kept = {}  # The templates that controllers keep alive, by name.
        self.arrivals = [
            *(self.service, self.service, self.job, self.gang, self.gang_job),
            *(self.task_groups, self.spark),
        ]
        self.changes = [
            *(self.daemon, self.stranger, self.delete, self.resize, self.scale),
            *(self.fail, self.collect_finished_pods, self.configure, self.grant, self.pause),
        ]
        truth.create(*PRIORITY_CLASSES, budget("keep", {"keep": "yes"}, 2))
        for number in range(self._pick(stage.features.nodes)):
            memory = self._pick(["16Gi", *HUGE[1:]]) if huge else "16Gi"
            extra = {GPU: self._pick(["2", "2", "0"])} if gpus else {}
            name, cores = f"n{number}", self._pick(["2", "4", "4"])
            labels = flavor_labels(stage) | topology_labels(stage)
            stage.note("node", name, cores, memory, extra, labels)
            truth.create(node(name, cores, memory, extra=extra, labels=labels))
            if stage.features.claims:
                truth.create(device_manifests.resource_slice(DRIVER, name, self._pick([2, 2, 3])))
        if stage.features.claims:
            truth.create(device_manifests.device_class(DRIVER))
            self.changes.append(self.delete_claim)
        if stage.features.racks:
            self.arrivals.append(self.gang_job)
        if stage.features.urgent:
            truth.timeline.after(self._pick([6, 10, 14]), self.urgent)
        if stage.features.time:
            self.changes += [self.plan_maintenance, self.cancel_maintenance]
            if stage.chance(0.3):
                self.plan_maintenance()
            if stage.chance(0.5):
                truth.timeline.after(0, self.backlog)

    def service(self):
        self._keep(self._with_claim(self._template("service")), self._pick([1, 2, 3]))

    def job(self):
        template = self._template("job", lifetime=self._pick([3, 12]))
        self._run_job(self._with_claim(template), self._pick([1, 2]))

    def backlog(self):
        """Pods on every node, then a large Job, and then brief ones that meet its reservation."""
        alike = {"priorityClassName": "", "queue": self._pick(self._leaves)}
        self._keep(self._template("service", "1500m", **alike), len(self._truth.nodes()))

        def submit(kind, cpu, **fields):
            template = self._template(kind, cpu, lifetime=3, **alike, **fields)
            if self._stage.chance(0.3):
                self._run_job(self._as_gang(template, 2, declarations.FOR_JOBS), 2)
            else:
                self._run_job(template, self._pick([1, 2]))

        self._truth.timeline.after(2, partial(submit, "large", self._pick(["3", "4"])))
        for seconds in self._stage.some_of([7, 9, 12, 15], 0.7):
            limit = {"activeDeadlineSeconds": self._pick([*SHORT, *LONG])}
            self._truth.timeline.after(seconds, partial(submit, "brief", "1", **limit))

    def gang(self):
        """Keep a gang alive, or now and then two under one application id."""
        template, size = self._with_claim(self._template("gang")), self._pick([2, 2, 3])
        if self._stage.chance(0.2):
            self._stage.note("two gangs under one id")
            for part in "ab":
                self._keep(self._as_gang(template, 2, declarations.NAMED, part), 2)
        else:
            members = self._as_gang(template, size, declarations.FOR_ANY_POD)
            self._keep(members, size + self._pick([0, 0, 1]))

    def gang_job(self):
        template = self._with_claim(self._template("train", lifetime=self._pick([3, 8])))
        size = self._pick([2, 2, 3])
        self._run_job(self._as_gang(template, size, declarations.FOR_JOBS), size)

    def spark(self):
        driver = self._template("spark", self._pick(["1", "1", "2"]))
        container = driver["spec"]["containers"][0]
        requests = container["resources"]["requests"] | {"cpu": self._pick(["500m", "1", "2"])}
        resources = container["resources"] | {"requests": requests}
        executor = driver | {
            "spec": driver["spec"] | {"containers": [container | {"resources": resources}]}
        }
        name, executors = driver["metadata"]["name"], self._pick([1, 2, 3])
        self._stage.note("Spark application", name, executors, requests["cpu"])
        self._truth.spark.submit(
            SparkApplication(name, driver, executor, executors, self._pick([3, 8]))
        )

    def task_groups(self):
        """Submit a driver, and executors that come late enough for placeholders to be created."""
        group = {"name": "w", "minMember": 3, "minResource": {"cpu": "1", "memory": "64Mi"}}
        style = self._pick(["Soft", "Hard"])
        annotations = {
            names.TASK_GROUPS: json.dumps([group]),
            names.TASK_GROUP_NAME: "w",
            names.GANG_PARAMETERS: f"placeholderTimeoutInSeconds=15 gangSchedulingStyle={style}",
        }
        annotations |= self._topology()
        cpu = self._pick(["1", "1", "1500m"])
        template = self._template("grouped", cpu, annotations=annotations, lifetime=20)
        self._create(template, [0])
        self._truth.timeline.after(self._pick([1, 6, 12]), lambda: self._create(template, [1, 2]))

    def daemon(self):
        pin = {"key": "metadata.name", "operator": "In", "values": [self._pick(["n0", "n1"])]}
        required = {"nodeSelectorTerms": [{"matchFields": [pin]}]}
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
        manifest = self._template("daemon", "1", affinity=affinity)
        owner = {"kind": "DaemonSet", "name": "agent", "uid": "agent", "controller": True}
        manifest["metadata"]["ownerReferences"] = [owner]
        self._truth.create(manifest)

    def stranger(self):
        """Another scheduler's pod, put on a node whether or not it fits."""
        name, host = f"stranger{next(self._serials)}", self._pick(["n0", "n1"])
        size = self._pick(self._sizes)
        self._stage.note("stranger", name, host, size)
        self._truth.create(pod(name, "1", nodeName=host, lifetime=10, **size, **FOREIGN))

    def urgent(self):
        """Another scheduler's pod, which needs a whole node or half of one."""
        name, cpu = f"urgent{next(self._serials)}", self._pick(["2", "4"])
        self._stage.note("urgent pod", name, cpu)
        self._truth.create(pod(name, cpu, priorityClassName="high", lifetime=10, **FOREIGN))

    def delete(self):
        if pods := self._truth.pods():
            self._stage.note("deleted", name := self._pick(pods).name)
            self._truth.delete(name, grace=None)

    def delete_claim(self):
        if claims := self._truth.server.listed(ResourceClaim):
            self._stage.note("claim deleted", name := self._pick(claims).name)
            self._truth.delete(name, ResourceClaim)

    def fail(self):
        if placed := list(self._truth.placed()):
            self._stage.note("failed", name := self._pick(placed))
            self._truth.end(name, "Failed")

    def collect_finished_pods(self):
        """Only its Job's status then shows that a member has succeeded."""
        for stored in self._truth.server.all(Pod):
            if stored.finished:
                self._stage.note("finished pod collected", stored.object.name)
                self._truth.kubelet.delete(stored.object)

    def resize(self):
        if placed := [name for name in self._truth.placed() if name.startswith("service")]:
            name, cpu = self._pick(placed), self._pick(["500m", "3"])
            self._stage.note("resized", name, cpu)
            self._truth.resize(name, cpu=cpu)

    def scale(self):
        if self._kept:
            self._keep(self._pick(list(self._kept.values())), self._pick([0, 1, 3]))

    def configure(self):
        self._stage.note("configured")
        self._database.configure(a_configuration(self._stage))

    def grant(self):
        until = self._stage.clock() + self._pick([3, 10])
        grant = Grant(self._pick([*self._leaves, "root.org"]), {"cpu": 2000}, until)
        self._stage.note("granted", grant)
        self._database.lay_over(grants=(*self._database.revision.overlay.grants, grant))

    def pause(self):
        """Pause a queue, or resume one that is paused."""
        pause = Pause(self._pick([*self._leaves, "root.org"]), "ops", "maintenance")
        pauses = () if self._database.revision.overlay.pauses else (pause,)
        self._stage.note("paused" if pauses else "resumed", *pauses)
        self._database.lay_over(pauses=pauses)

    def plan_maintenance(self):
        """A window begins and ends either within the schedule or long after it."""
        labels = self._pick([{names.HOSTNAME: "n0"}, {names.HOSTNAME: "n1"}] * 2 + [{}])
        since = self._stage.clock() + self._pick([0, 5, 12, 25, 12 * 3600])
        until, lead = since + self._pick([6, 20, LONG[-1]]), self._pick([0, 6, LONG[-1]])
        window = MaintenanceWindow(Selector.of(labels), since, until, "new switch", lead)
        self._stage.note(
            "maintenance planned", labels, since - self._stage.clock(), until - since, lead
        )
        self._database.lay_over(windows=(*self._database.revision.overlay.windows, window))

    def cancel_maintenance(self):
        if windows := self._database.revision.overlay.windows:
            self._stage.note("maintenance cancelled")
            self._database.lay_over(windows=windows[1:])

    def calm_down(self):
        config = self._database.revision.config
        if (root := without_short_limits(config.root)) != config.root:
            self._stage.note("short limits lengthened")
            self._database.configure(replace(config, root=root))

    def clear_out(self):
        for template in self._kept.values():
            self._truth.keep_alive(template, 0)
        for each in self._truth.server.listed(Job):
            self._truth.delete(each.name, Job)
        for each in self._truth.pods():
            self._truth.kubelet.finish(each, "Failed")

    def _template(self, kind, cpu=None, queue=None, **fields):
        name, pick = f"{kind}{next(self._serials)}", self._pick
        cpu, queue = cpu or pick(["500m", "1", "1", "2", "3"]), queue or pick(self._leaves)
        traits = {"priorityClassName": pick(self._classes)} | pick(self._modes)
        if self._stage.features.flavors and kind != "daemon":
            traits |= pick(NODE_CHOICES)
        if self._stage.features.time and kind != "daemon":
            is_kept_alive = kind in ("service", "gang")
            limits = [None, *LONG, *LONG, *([] if is_kept_alive else SHORT)]
            traits["activeDeadlineSeconds"] = pick(limits)
        traits |= {key: fields[key] for key in traits.keys() & fields.keys()}
        user, labels = pick(["ana", "raj"]), pick([{}, {}, {"keep": "yes"}])
        size = pick(self._sizes)
        what = "huge pod" if "memory" in size else "pod"
        self._stage.note(what, name, cpu, queue, user, labels, traits | size)
        return pod(
            name,
            cpu,
            app=name,
            queue=queue,
            user=user,
            labels=labels,
            terminationGracePeriodSeconds=pick([0, 3]),
            **traits | size | fields,
        )

    def _with_claim(self, template):
        """Now and then give each pod a claim from a template, or all of them one named claim."""
        if not self._stage.features.claims or self._stage.chance(0.25):
            return template
        metadata, count = template["metadata"], self._pick([1, 1, 2])
        name, labels = metadata["name"], {DEVICES: str(count)}
        if self._stage.chance(0.3):
            claim = device_manifests.resource_claim(name, DRIVER, count)
            labels[SHARED_CLAIM] = name
        else:
            claim = device_manifests.claim_template(name, DRIVER, count)
        self._stage.note(claim["kind"], name, count)
        self._truth.timeline.after(self._pick([0, 0, 2]), lambda: self._truth.create(claim))
        return template | {
            "metadata": metadata | {"labels": metadata["labels"] | labels},
            "spec": template["spec"] | device_manifests.using(claim),
        }

    def _topology(self):
        chosen = self._pick(TOPOLOGIES) if self._stage.features.racks else {}
        for key, label in chosen.items():
            self._stage.note(key, label)
        return chosen

    def _as_gang(self, template, size, forms, part=""):
        """Declare a gang in one of the forms. Its PodGroup can come after its pods."""
        metadata, form = template["metadata"], self._pick(forms)
        name = metadata["name"] + part
        fields, group = form(name, size)
        self._stage.note(f"gang by {form.__name__}", name, size)
        labels = metadata["labels"] | fields.pop("labels", {}) | {GANG: name, GANG_SIZE: str(size)}
        annotations = metadata["annotations"] | fields.pop("annotations", {}) | self._topology()
        if not part and self._stage.chance(0.4):
            del labels[names.APP_ID]
        if group:
            self._truth.timeline.after(self._pick([0, 0, 3]), lambda: self._truth.create(group))
        own = {"name": name, "labels": labels, "annotations": annotations}
        return template | {"metadata": metadata | own, "spec": template["spec"] | fields}

    def _run_job(self, template, parallelism):
        completions = parallelism + self._pick([0, 0, 1, 2])
        spec = {"completionMode": self._pick(["Indexed", "NonIndexed"])}
        spec["backoffLimit"] = self._pick([0, 2, 2])
        self._stage.note("Job", template["metadata"]["name"], parallelism, completions, spec)
        self._truth.create(job(template, parallelism, completions, **spec))

    def _keep(self, template, count):
        self._stage.note("kept alive", name := template["metadata"]["name"], count)
        self._kept[name] = template
        self._truth.keep_alive(template, count)

    def _create(self, template, numbers):
        metadata = template["metadata"]
        for number in numbers:
            name = f"{metadata['name']}-{number}"
            self._truth.create(template | {"metadata": metadata | {"name": name}})
