"""Object builders, and a core whose decisions a fake cluster carries out at once."""

import itertools

from msgspec.structs import replace

from scheduler.core.api import quantity
from scheduler.core.api.budget import Budget, Period
from scheduler.core.api.config import Acl, Config, LimitSpec, QueueSpec, Quota
from scheduler.core.api.decisions import (
    Admit,
    Bind,
    CreateDemandPlaceholder,
    CreatePlaceholder,
    DeletePlaceholder,
    Evict,
    Fail,
    Nominate,
    RecordEvent,
    RecordJobEvent,
    SetCondition,
)
from scheduler.core.api.events import Configured, Gone, Overlaid, Seen
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.objects.constraints import Constraints
from scheduler.core.api.objects.pod import (
    QUOTA_GATE,
    Condition,
    GangSpec,
    Pod,
    Submission,
    TaskGroup,
)
from scheduler.core.api.objects.selectors import Selector
from scheduler.core.api.objects.workloads import Controller, DriverKey, Framework
from scheduler.core.api.options import Options
from scheduler.core.api.overlay import NO_OVERLAY, Grant, Pause
from scheduler.core.scheduler import Scheduler

START = 1000.0
GATE_MODE = {"scheduler_name": "default-scheduler", "gates": (QUOTA_GATE,)}


def amounts(**given):
    return {
        name: quantity.to_amount(name, quantity.parse(str(value)))
        for name, value in given.items()
        if value is not None
    }


def requests(**given):
    return {name: amount for name, amount in amounts(**given, pods=1).items() if amount}


def node(name, cpu=4, *, memory="16Gi", gpu=None, pods=110, labels=None, **fields):
    room = amounts(cpu=cpu, memory=memory, gpu=gpu, pods=pods)
    return Node(name, room, {"host": name, **(labels or {})}, **fields)


def pod(name, cpu=1, *, queue="a", app=None, user="ana", groups=(), memory=0, gpu=0, **fields):
    """By default, a pod is an application of its own."""
    who = Submission(f"root.{queue}" if queue else "", name if app is None else app, user, groups)
    fields = {"namespace": "default", "scheduler_name": "berthline", "uid": name, **fields}
    return Pod(
        name=name, requests=requests(cpu=cpu, memory=memory, gpu=gpu), submission=who, **fields
    )


def pods(prefix, count, *args, **fields):
    return [pod(f"{prefix}{i}", *args, **{"app": prefix, **fields}) for i in range(count)]


def of_job(name):
    """The fields of a pod that the Job of this name and UID controls."""
    controller = Controller("batch/v1", "Job", name, name)
    return {"controller": controller, "workload": controller.as_workload, "run": name}


def spark(application, role):
    """The fields of a Spark `driver` or `executor`."""
    key = DriverKey(Framework.SPARK, application)
    return {"app": application, "drives" if role == "driver" else "driven_by": key}


def on(**labels):
    return Constraints(node_selector=Selector.of(labels))


def gang(size):
    return GangSpec(size=size)


def task_groups(timeout=900.0, hard=False, **groups):
    """`task_groups(workers=(3, 2))` is three workers of two cores each."""
    specs = (TaskGroup(name, n, requests(cpu=cpu)) for name, (n, cpu) in groups.items())
    return GangSpec(groups=tuple(specs), timeout=timeout, hard=hard)


def queue(name, *children, max=None, guaranteed=None, apps=0, properties=None, **fields):
    """A bare number for `max` or `guaranteed` is cores."""
    quota = Quota(_bound(max), _bound(guaranteed), apps)
    fields.setdefault("is_parent", bool(children))
    return QueueSpec(name, quota=quota, properties=properties or {}, children=children, **fields)


def budget(period="month", **hours):
    return Budget(Period(period), hours)


def limit(cores=None, *, apps=0, **names):
    return LimitSpec(max=_bound(cores), max_applications=apps, **names)


def config(*children, properties=None, **fields):
    root = queue("root", *children, properties=properties, submit_acl=Acl(everybody=True))
    return Config(replace(root, is_parent=True), **fields)


def _bound(given):
    return amounts(**given) if isinstance(given, dict) else amounts(cpu=given)


def _narrowed(constraints, narrowing):
    if narrowing and constraints.node_affinity:
        (added,) = narrowing
        narrowing = tuple(
            replace(t, labels=t.labels + added.labels) for t in constraints.node_affinity
        )
    return replace(constraints, node_affinity=narrowing) if narrowing else constraints


def _path(name):
    return f"root.{name}" if name else "root"


class World:
    """Carries each decision out at once, unless its type is `withheld`.

    Evicted pods stay terminating until `reap`. Every settling ends with the two invariants: the
    totals equal a recount, and waking everything starts nothing more.
    """

    def __init__(self, configuration=None, *objects, **options):
        self.config = configuration or config(queue("a"), queue("b"))
        self.options = Options(**options)
        self.overlay = NO_OVERLAY
        self.now = START
        self.objects = {}
        self.decisions = []
        self.withheld, self.held_back = (), []
        self.log, self.evictions = [], []
        self._serial = itertools.count()
        self.restart()
        self.add(*objects)

    def restart(self):
        self.core = Scheduler(self.options)
        self.rows = {}
        self.core.restore(Configured(self.config, self.overlay), self.objects.values(), self.now)
        self.settle()

    def add(self, *objects):
        for each in objects:
            if isinstance(each, Pod) and not each.created:
                each = replace(each, created=self.now - 1e-3 + next(self._serial) * 1e-7)
            self._put(each)
        self.settle()

    def update(self, name, **changes):
        self.add(replace(self.pod(name), **changes))

    def remove(self, *names, kind=Pod):
        for name in names:
            self._drop(kind, name)
        self.settle()

    def reap(self):
        self.remove(*(each.uid for each in self.pods() if each.terminating))

    def configure(self, configuration):
        self.config = configuration
        self.tell(Configured(configuration, self.overlay))

    def grant(self, name, more, seconds=3600):
        """As for a queue's `max`, a bare number is cores."""
        grant = Grant(_path(name), _bound(more), self.now + seconds)
        self.apply_overlay(grants=(*self.overlay.grants, grant))

    def pause(self, name, author="ops", reason="maintenance"):
        self.apply_overlay(pauses=(*self._pauses_but(name), Pause(_path(name), author, reason)))

    def resume(self, name):
        self.apply_overlay(pauses=self._pauses_but(name))

    def apply_overlay(self, **changes):
        self.overlay = replace(self.overlay, **changes)
        self.tell(Overlaid(self.overlay))

    def _pauses_but(self, name):
        return tuple(pause for pause in self.overlay.pauses if pause.queue != _path(name))

    def tell(self, *events):
        self.core.handle(events, self.now)
        self.settle()

    def follow(self, *events, seconds=0):
        """Run as the engine would, so that only events and time requeue pods."""
        for event in events:
            if isinstance(event, Gone):
                self._drop(event.kind, event.key)
            else:
                self._put(event.object)
        self._run()
        for _ in range(seconds):
            self.now += 1
            self._run()
        self._read_report()

    def wait(self, seconds):
        for _ in range(int(seconds)):
            self.now += 1
            self.settle()

    def settle(self):
        self._run()
        assert self.core.recount() == []
        self.core.state.scheduling_queue.activate_all()
        reports = SetCondition | RecordEvent | RecordJobEvent
        assert [each for each in self._cycle() if not isinstance(each, reports)] == []
        self._read_report()

    def _run(self):
        assert any(not (self._cycle() or self.core.busy) for _ in range(500)), "a busy loop"

    def _read_report(self):
        report = self.core.report()
        self.log += report.log
        self.evictions += report.evictions
        for table in ("tasks", "queues", "nodes", "trackers", "applications", "reservations"):
            rows = self.rows.get(table, {}) | getattr(report, table)
            self.rows[table] = {key: row for key, row in rows.items() if row is not None}

    def pod(self, name):
        return self.objects[Pod, name]

    def pods(self):
        return [each for each in self.objects.values() if isinstance(each, Pod)]

    def task(self, name):
        return self.rows["tasks"][name]

    def states(self, prefix=""):
        real = (each.name for each in self.pods() if not each.demand_of)
        names = sorted(name for name in real if name.startswith(prefix))
        return [self.task(name).state for name in names]

    def placed(self, prefix=""):
        running = (each for each in self.pods() if each.node and not each.terminating)
        return {each.name: each.node for each in running if each.name.startswith(prefix)}

    def cores(self, path):
        return self.rows["queues"][path].allocated.get("cpu", 0) / 1000

    def decided(self, kind):
        return [each for each in self.decisions if isinstance(each, kind)]

    def names(self, kind):
        return [each.pod.name for each in self.decided(kind)]

    def events(self, name):
        return [each for each in self.decided(RecordEvent) if each.pod.name == name]

    def _cycle(self):
        decisions = self.core.cycle(self.now)
        self.decisions += decisions
        for decision in decisions:
            if isinstance(decision, self.withheld):
                self.held_back.append(decision)
            else:
                self.carry_out(decision)
        return decisions

    def carry_out(self, decision):
        match decision:
            case Bind(bound, where, admission, limit):
                self._give_runtime_limit(bound, limit)
                started = {"running": True, "ready": True, "bound_at": self.now, "condition": None}
                self._change(bound, node=where, admission=admission, **started)
            case Admit(admitted, admission, narrowing, limit):
                self._give_runtime_limit(admitted, limit)
                constraints = _narrowed(admitted.constraints, narrowing)
                self._change(admitted, gates=(), admission=admission, constraints=constraints)
            case SetCondition(told, reason, message):
                self._change(told, condition=Condition(reason, message))
            case Evict(victim):
                self._change(victim, terminating=True, gone_by=self.now + victim.grace_period)
            case DeletePlaceholder(ended) | Fail(ended):
                self._drop(Pod, ended.uid)
            case CreatePlaceholder():
                self._put(self._placeholder(decision))
            case CreateDemandPlaceholder(name, owner, scheduler):
                fields = {"scheduler_name": scheduler, "demand_of": owner.uid}
                self._put(Pod(name, owner.namespace, name, owner.requests, **fields))
            case Nominate(nominee, where):
                self._change(nominee, nominated_node=where)

    def _give_runtime_limit(self, known, limit):
        if limit:
            self._change(known, runtime_limit=limit)

    def _placeholder(self, order):
        return Pod(
            uid=order.name,
            namespace=order.owner.namespace,
            name=order.name,
            requests=order.group.requests,
            created=self.now,
            scheduler_name=order.owner.scheduler_name,
            gates=(QUOTA_GATE,) if order.gated else (),
            submission=replace(order.owner.submission, application=order.application),
            priority=order.owner.priority,
            gang=order.gang,
            task_group=order.group.name,
            placeholder=True,
        )

    def _change(self, known, **changes):
        if current := self.objects.get((Pod, known.uid)):
            self._put(replace(current, **changes))

    def _put(self, each):
        self.objects[type(each), each.key] = each
        self.core.handle([Seen(each)], self.now)

    def _drop(self, kind, key):
        self.objects.pop((kind, key), None)
        self.core.handle([Gone(kind, key)], self.now)
