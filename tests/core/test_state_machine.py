"""Arbitrary histories, with answers that come late, out of order or not at all.

`World.settle` recounts after every step, and checks that waking everything decides nothing more.
"""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from scheduler.core.config import NodeSort
from scheduler.core.decisions import Admit, Bind, DeletePlaceholder, Evict
from scheduler.core.events import Refused, Write
from scheduler.core.objects.cluster import Node, Taint
from scheduler.core.objects.constraints import Constraints, HostPort, PodTerm, Spread
from scheduler.core.objects.selectors import Selector
from tests.core import world as w

WRITES = {Bind: Write.START, Admit: Write.START, Evict: Write.EVICTION, DeletePlaceholder: None}
RED = Selector.of({"colour": "red"})
NEAR_RED = (PodTerm(RED, "zone", frozenset({"default"})),)

node_names = st.sampled_from(["n0", "n1", "n2", "n3"])
cores = st.sampled_from([0, 0.5, 1, 1, 2, 3])
constraints = st.sampled_from(
    [Constraints()] * 6
    + [
        w.on(zone="x"),
        Constraints(host_ports=(HostPort(80),)),
        Constraints(affinity=NEAR_RED),
        Constraints(anti_affinity=NEAR_RED),
        Constraints(spread=(Spread(RED, "zone"),)),
    ]
)
kinds = st.sampled_from(
    [{}] * 4
    + [
        w.GATE_MODE,
        {"gates": w.GATE_MODE["gates"]},
        {"gates": ("x/hold",)},
        {"scheduler_name": "other", "node": "n0"},
        {"node": "n1"},
        {"problem": "unreadable"},
    ]
)
jobs = st.sampled_from(
    [
        {"app": ""},
        {"app": "etl"},
        {"app": "ray"},
        {"app": "mpi", "gang": w.gang(3)},
        {"app": "soft", "gang": w.task_groups(20, w=(3, 1)), "task_group": "w"},
        {"app": "hard", "gang": w.task_groups(20, hard=True, w=(2, 2)), "task_group": "w"},
    ]
)


@st.composite
def configurations(draw):
    def leaf(name):
        limits = draw(
            st.sampled_from([(), (w.limit(2, users=("*",)),), (w.limit(2, groups=("g",)),)])
        )
        policy = draw(st.sampled_from(["fifo", "fair"]))
        return w.queue(
            name,
            max=draw(st.sampled_from([None, 2, 4])),
            guaranteed=draw(st.sampled_from([None, 2])),
            apps=draw(st.sampled_from([0, 0, 1])),
            limits=limits,
            properties={"application.sort.policy": policy},
        )

    org = draw(st.sampled_from([w.queue("org", leaf("x"), leaf("y"), max=5), leaf("org")]))
    quick = dict.fromkeys(["preemption.delay", "reservation.delay", "quota.preemption.delay"], "2s")
    return w.config(
        org,
        *draw(st.sampled_from([[leaf("a")], [leaf("a")], []])),
        properties={**quick, "preemption.withinqueue": "priority"},
        node_sort=NodeSort(binpacking=draw(st.booleans())),
        quota_preemption=True,
    )


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        tree = w.config(w.queue("a"), w.queue("org", w.queue("x", guaranteed=2), w.queue("y")))
        self.world = w.World(
            tree, w.node("n0", labels={"zone": "x"}), w.node("n1", labels={"zone": "y"})
        )
        self.names = (f"p{number}" for number in itertools.count())

    def any_pod(self, data):
        return data.draw(st.sampled_from(self.world.pods()))

    @rule(
        count=st.integers(1, 3),
        cpu=cores,
        queue=st.sampled_from(["a", "org.x", "org.y", "org"]),
        who=st.sampled_from([{"user": "ana"}, {"user": "raj", "groups": ("g",)}]),
        priority=st.sampled_from([0, 0, 5]),
        colour=st.sampled_from(["red", "blue"]),
        wants=constraints,
        kind=kinds,
        job=jobs,
    )
    def submit(self, count, cpu, queue, who, priority, colour, wants, kind, job):
        fields = {"priority": priority, "labels": {"colour": colour}, "constraints": wants}
        fields |= who | kind | job
        self.world.add(*(w.pod(next(self.names), cpu, queue=queue, **fields) for _ in range(count)))

    @precondition(lambda self: self.world.pods())
    @rule(data=st.data())
    def delete(self, data):
        self.world.remove(self.any_pod(data).uid)

    @precondition(lambda self: self.world.pods())
    @rule(data=st.data(), cpu=cores)
    def change(self, data, cpu):
        pod = self.any_pod(data)
        changes = [
            {"requests": w.requests(cpu=cpu)},
            {"labels": {"colour": "red"}},
            {"gates": ()},
            {"terminating": True, "gone_by": self.world.now + 30},
            {"node": pod.node or "n2", "gates": ()},
        ]
        self.world.update(pod.uid, **data.draw(st.sampled_from(changes)))

    @rule(name=node_names, cpu=st.integers(1, 6), zone=st.sampled_from("xy"), tainted=st.booleans())
    def put_node(self, name, cpu, zone, tainted):
        self.world.add(w.node(name, cpu, labels={"zone": zone}, taints=(Taint("t"),) * tainted))

    @rule(name=node_names)
    def lose_node(self, name):
        self.world.remove(name, kind=Node)

    @rule(configuration=configurations())
    def configure(self, configuration):
        self.world.configure(configuration)

    @rule(seconds=st.sampled_from([1, 3, 25, 100]))
    def wait(self, seconds):
        self.world.now += seconds
        self.world.settle()

    @rule()
    def reap(self):
        self.world.reap()

    @rule(slow=st.booleans())
    def set_pace(self, slow):
        self.world.withheld = tuple(WRITES) if slow else ()

    @precondition(lambda self: self.world.held_back)
    @rule(data=st.data(), lands=st.booleans())
    def answer(self, data, lands):
        pending = self.world.held_back
        decision = pending.pop(data.draw(st.integers(0, len(pending) - 1)))
        if lands or not WRITES[type(decision)]:
            self.world.carry_out(decision)
            self.world.settle()
        else:
            self.world.tell(Refused(WRITES[type(decision)], decision.pod.uid, "no"))

    @rule()
    def crash(self):
        self.world.held_back.clear()
        self.world.restart()

    @invariant()
    def the_rows_show_the_pods(self):
        tasks = self.world.core.state.tasks
        rows = self.world.rows["tasks"]
        assert {uid: rows[uid].state for uid in tasks} == {uid: t.state for uid, t in tasks.items()}
        charged = sum(task.cost.get("cpu", 0) for task in tasks.values() if task.charged)
        assert self.world.cores("root") == charged / 1000

    @invariant()
    def every_waiting_pod_has_a_reason(self):
        for uid, task in self.world.core.state.tasks.items():
            assert task.charged or self.world.task(uid).message


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=120, stateful_step_count=50)
