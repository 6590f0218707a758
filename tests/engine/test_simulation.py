"""The whole engine on seeded clusters whose controllers bring every victim back."""

import itertools
import json
import random

import pytest

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import budget, node, pod, priority_class
from scheduler.core.decisions import (
    Announce,
    Bind,
    CreatePlaceholder,
    DeletePlaceholder,
    Evict,
    SetCondition,
)
from scheduler.core.events import Write
from scheduler.core.objects.cluster import Node
from scheduler.core.options import Options
from scheduler.core.policies.preemption import grounds
from scheduler.core.quota.ledger import Ledger
from scheduler.engine.engine import Engine
from tests.engine.referee import RULES, RefereedCluster
from tests.support.stepping import FakeClock, MemoryStore

LEAVES = ["root.a", "root.b", "root.org.x", "root.org.y"]
GATED = {"schedulerName": "default-scheduler", "schedulingGates": [{"name": "berthline/quota"}]}
BUSY_STEPS, SETTLING_STEPS, QUIET_STEPS = 60, 40, 12


class Simulation:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.serials = itertools.count()
        self.clock, self.store = FakeClock(), MemoryStore(self.queue_file())
        self.cluster = RefereedCluster(self.clock, self.store)
        self.engine = Engine(self.cluster, self.store, self.clock, Options())
        self.cluster.create(priority_class("high", 10), budget("keep", {"keep": "yes"}, 2))
        for _ in range(4):
            self.add_node()
        self.moves = {
            self.service: 5,
            self.job: 4,
            self.gang: 3,
            self.spark: 5,
            self.daemon: 1,
            self.delete: 3,
            self.resize: 2,
            self.swap_node: 1,
            self.configure: 2,
            self.refuse: 1,
            self.lag: 1,
            self.cluster.restart: 1,
            lambda: None: 12,
        }

    def run(self):
        for _ in range(BUSY_STEPS):
            self.random.choices(list(self.moves), self.moves.values())[0]()
            self.step(1)
        for _ in range(SETTLING_STEPS):
            self.step(6)
        evictions = self.cluster.counts[Evict]
        for _ in range(QUIET_STEPS):
            self.step(60)
        assert self.cluster.counts[Evict] == evictions, "evictions go on after arrivals stopped"
        return self.cluster.counts

    def step(self, seconds):
        self.clock.now += seconds
        for _ in range(200):
            self.engine.step()
            if not (core := self.engine.core).busy:
                break
        assert not core.busy, "a busy loop"
        assert core.recount() == []
        core.state.backlog.wake_all()
        decisions = core.cycle(self.clock.now)
        assert all(isinstance(each, Announce | SetCondition) for each in decisions), decisions
        self.cluster.carry_out(decisions)

    def queue_file(self):
        def leaf(name):
            resources = {
                "guaranteed": {"cpu": self.pick([None, None, 3, 5])},
                "max": {"cpu": self.pick([None, 6, 8])},
            }
            return {
                "name": name,
                "resources": resources,
                "maxapplications": self.pick([0, 0, 3]),
                "limits": self.pick([[], [], [{"users": ["*"], "maxresources": {"cpu": 5}}]]),
                "properties": {
                    "application.sort.policy": self.pick(["fifo", "fair"]),
                    "preemption.withinqueue": self.pick([None, "priority"]),
                },
            }

        org = {"name": "org", "resources": {"max": {"cpu": 10}}, "queues": [leaf("x"), leaf("y")]}
        delays = ["preemption.delay", "quota.preemption.delay", "reservation.delay"]
        root = {"name": "root", "submitacl": "*", "queues": [leaf("a"), leaf("b"), org]}
        root["properties"] = dict.fromkeys(delays, "3s")
        partition = {"queues": [root], "preemption": {"quotapreemptionenabled": True}}
        partition["nodesortpolicy"] = {"type": self.pick(["fair", "binpacking"])}
        return json.dumps({"partitions": [partition]}).encode()

    def template(self, kind, cpu=None, **fields):
        name = f"{kind}{next(self.serials)}"
        return pod(
            name,
            cpu or self.pick(["500m", "1", "1", "2", "3"]),
            app=name,
            queue=self.pick(LEAVES),
            user=self.pick(["ana", "raj"]),
            labels=self.pick([{}, {}, {}, {"keep": "yes"}]),
            terminationGracePeriodSeconds=self.pick([0, 3]),
            **self.pick([{}, {}, {"priorityClassName": "high"}]),
            **self.pick([{}, {}, {}, {}, GATED]),
            **fields,
        )

    def create_copies(self, template, numbers):
        metadata = template["metadata"]
        for number in numbers:
            self.cluster.create(
                template | {"metadata": metadata | {"name": f"{metadata['name']}-{number}"}}
            )

    def service(self):
        self.cluster.keep_alive(self.template("service"), self.random.randint(1, 4))

    def job(self):
        self.create_copies(self.template("job", lifetime=self.pick([3, 20])), range(3))

    def gang(self):
        size = self.random.randint(2, 4)
        self.cluster.keep_alive(
            self.template("gang", annotations={names.GANG_SIZE: str(size)}),
            size + self.pick([0, 0, 1]),
        )

    def spark(self):
        group = {"name": "w", "minMember": 3, "minResource": {"cpu": "1", "memory": "64Mi"}}
        style = self.pick(["Soft", "Hard"])
        annotations = {
            names.TASK_GROUPS: json.dumps([group]),
            names.TASK_GROUP_NAME: "w",
            names.GANG_PARAMETERS: f"placeholderTimeoutInSeconds=30 gangSchedulingStyle={style}",
        }
        template = self.template(
            "spark", self.pick(["1", "1", "1500m"]), annotations=annotations, lifetime=25
        )
        self.create_copies(template, [0])
        self.cluster.timeline.after(
            self.pick([1, 6, 15]), lambda: self.create_copies(template, [1, 2])
        )

    def daemon(self):
        host = self.pick(self.cluster.server.listed(Node)).name
        pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [host]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [pin]}}
        manifest = self.template("daemon", "1", affinity={"nodeAffinity": required})
        owner = {"kind": "DaemonSet", "name": "agent", "uid": "agent", "controller": True}
        manifest["metadata"]["ownerReferences"] = [owner]
        self.cluster.create(manifest)

    def delete(self):
        if pods := self.cluster.pods():
            self.cluster.delete(self.pick(pods).name, grace=None)

    def resize(self):
        if placed := [name for name in self.cluster.placed() if name.startswith("service")]:
            self.cluster.resize(self.pick(placed), cpu=self.pick(["500m", "3"]))

    def add_node(self):
        self.cluster.create(node(f"n{next(self.serials)}", self.pick(["2", "4", "6"])))

    def swap_node(self):
        lost = self.pick(self.cluster.server.listed(Node)).name
        self.cluster.delete(lost, Node)
        for name, where in self.cluster.placed().items():
            if where == lost and name in self.cluster.placed():
                self.cluster.delete(name)
        self.add_node()

    def configure(self):
        self.store.configure(self.queue_file())

    def refuse(self):
        self.cluster.refuse(self.pick([1, 3]), self.pick(list(Write)))

    def lag(self):
        self.cluster.write_delay = self.pick([0, 0, 1.5])


@pytest.mark.parametrize(
    "seed", [*range(5, 9), *(pytest.param(n, marks=pytest.mark.slow) for n in range(9, 60))]
)
def test_every_invariant_holds_after_every_step(seed):
    assert Simulation(seed).run()[Bind]


def test_a_seed_replays_exactly_and_the_seeds_reach_the_hard_parts():
    counts = [Simulation(seed).run() for seed in (3, 4, 4)]
    assert counts[-1] == counts[-2]
    reached = counts[0] + counts[1]
    assert {*RULES, CreatePlaceholder, DeletePlaceholder, "gangs evicted"} <= reached.keys()


@pytest.mark.parametrize(
    ("owner", "name", "fault", "complaint"),
    [
        (Ledger, "shortfall", lambda *_: None, "passes|one too many"),
        (grounds, "can_spare", lambda *_: True, "breaks a guarantee|evictions go on"),
    ],
    ids=["limits-ignored", "guarantees-ignored"],
)
def test_the_simulation_finds_a_planted_fault(monkeypatch, owner, name, fault, complaint):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError, match=complaint):
        [Simulation(seed).run() for seed in range(3, 23)]
