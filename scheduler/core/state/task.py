"""Tasks, applications and gangs. A task is a pod that is charged to a queue when it runs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from scheduler.core.api.objects.pod import QUOTA_GATE, Admission, GangSpec, Pod, TaskGroup
from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.resources import MEMORY, Resources, add, covers, flavor_in, total
from scheduler.core.api.rows import CauseKind, EvictionRow, GangState, TaskState
from scheduler.core.nodes.shape import Shape
from scheduler.core.state.queue import Queue
from scheduler.core.state.wait import Wait

Owner = tuple[CauseKind, str]  # A user or a group.
Rank = tuple[float | str, ...]  # A task's sort key within its queue. The lowest goes first.

# A pod this many seconds past its grace period is stuck, so plans no longer expect it to end.
OVERDUE_AFTER = 60.0


@dataclass(slots=True, eq=False)
class Task:
    pod: Pod
    cost: Resources  # What its queues are charged.
    arrived: float
    since: float
    state: TaskState = TaskState.PENDING
    placed_in: Application | None = None  # None while no queue accepts it.
    # The gang that has its `gang_name`. A gang of the whole application also has pods that are not
    # its members.
    gang: Gang | None = None
    workload: Workload | None = None
    gate_mode: bool = False  # Another scheduler binds it.
    gang_wait: Wait | None = None  # Why the size of its gang is not known.

    # While it waits.
    counted_pending: bool = False
    rank: Rank = ()
    queued_run: float = math.inf  # Its `longest_run`, kept here so that a class is quick to scan.
    wait: Wait | None = None
    refusals: int = 0
    refusal: str = ""
    not_before: float = 0.0
    stalls: int = 0  # How many of its reservations have stalled.
    reserve_after: float = 0.0
    condition_at: float = 0.0  # When its condition was last written.

    # Once it has started.
    charged: bool = False
    node: str = ""  # While it is admitted but not bound, this is the node that we forecast, if any.
    flavor: str = ""  # The flavor that its cost includes.
    # While it is admitted but not bound: the flavors that its scheduler may choose from, the quota
    # that it holds for them, and how what it holds on its forecast node differs from its cost.
    open_flavors: tuple[str, ...] = ()
    provisional: Resources | None = None
    guarantee_offset: Resources | None = None
    first_requests: Resources | None = None
    given_runtime_limit: int = 0  # What was written onto it as it started, if it had no limit.
    eviction: EvictionRow | None = None  # Requested, but not yet seen in the cluster.
    removal_requested: bool = False  # We have asked the cluster to evict, delete or fail it.
    no_eviction_before: float = 0.0

    known_shape: Shape | None = None

    @property
    def app(self) -> Application:
        assert self.placed_in, f"{self.pod.full_name} is in no queue"
        return self.placed_in

    @property
    def shape(self) -> Shape:
        assert self.known_shape, f"{self.pod.full_name} is not in the scheduling queue"
        return self.known_shape

    @property
    def named_application(self) -> tuple[str, str]:
        return self.pod.namespace, self.pod.submission.application

    @property
    def gated(self) -> bool:
        """Whether it still has our scheduling gate."""
        return QUOTA_GATE in self.pod.gates

    @property
    def needs_a_node(self) -> bool:
        """A gated pod of our own does not, because it queues again once its gate is lifted."""
        return self.gate_mode or not self.gated

    @property
    def added_cost(self) -> Resources:
        """What placing it would add to its queues. An admitted pod has already been charged."""
        return {} if self.charged else self.cost

    @property
    def room(self) -> Resources:
        """What it takes of a node, or needs of one: its requests, and the devices of its claims."""
        pod, shape = self.pod, self.known_shape
        if not self.node:
            return dict(shape.requests) if shape and shape.devices else pod.requests
        if not pod.constraints.device_claims and not pod.extended_claim:
            return pod.requests
        # Its cost also has its flavor, and a nominal amount of memory if it asks for none.
        cost = self.cost.items()
        return {r: n for r, n in cost if r in pod.requests or not (flavor_in(r) or r == MEMORY)}

    @property
    def held(self) -> Resources:
        """What it counts for against guarantees. An admitted pod with no node has got nothing."""
        return total([self.cost, self.guarantee_offset]) if self.guarantee_offset else self.cost

    @property
    def runtime_limit(self) -> int:
        """The seconds for which it may run, or will once its queue has given it a limit, or 0."""
        pod, app = self.pod, self.placed_in
        if pod.runtime_limit or self.charged:
            return pod.runtime_limit or self.given_runtime_limit
        return (
            app.queue.policy.default_runtime if app and not (pod.daemon or pod.placeholder) else 0
        )

    @property
    def runs_from(self) -> float:
        """From when the run-time limit of a bound pod counts."""
        return self.pod.started_at or self.pod.bound_at or self.since

    @property
    def longest_run(self) -> float:
        """The seconds from its start until it is sure to have gone. Infinite with no limit."""
        return limit + self.pod.grace_period if (limit := self.runtime_limit) else math.inf

    @property
    def bound_node(self) -> str:
        """Its node, unless that is only a forecast."""
        return "" if self.state is TaskState.ADMITTED else self.node

    @property
    def is_member(self) -> bool:
        """Whether it can be one of the members that its gang needs."""
        return self.gang is not None and self.gang.counts(self.pod)

    @property
    def completes_a_gang(self) -> bool:
        return self.gang is not None and self.gang.incomplete and self.gang.counts(self.pod)

    @property
    def waiting(self) -> bool:
        return not self.charged and self.state is not TaskState.FINISHED

    @property
    def can_be_evicted(self) -> bool:
        """Not while its start is under way, and never if a DaemonSet would only bring it back."""
        return not (self.state is TaskState.ASSUMED or self.gated or self.pod.daemon)

    @property
    def has_grown(self) -> bool:
        requests = self.pod.requests
        return not covers(self.first_requests or requests, requests)

    def admission(self) -> Admission:
        app = self.app
        gang_started = self.gang is not None and not self.gang.undecided
        return Admission(
            app.queue.path, app.name, app.user, app.group, gang_started, self.pod.requests
        )

    @property
    def leaving(self) -> bool:
        return self.removal_requested or self.pod.terminating

    @property
    def overdue_at(self) -> float:
        """From when it counts as stuck, if it is terminating."""
        return self.pod.gone_by + OVERDUE_AFTER if self.pod.terminating else math.inf


@dataclass(slots=True, eq=False)
class Application:
    namespace: str
    name: str
    queue: Queue
    user: str
    groups: tuple[str, ...]
    submitted: float
    originator: str  # The UID of its first pod.
    named_queue: str = ""  # The queue that its first pod named, which the rules may have ignored.
    group: str = ""
    owners: tuple[Owner, ...] = ()
    tasks: dict[str, Task] = field(default_factory=dict)
    used: dict[str, int] = field(default_factory=dict)
    pending: dict[str, int] = field(default_factory=dict)
    has_run: bool = False
    gangs: dict[str, Gang] = field(default_factory=dict)  # By their pods' `gang_name`.
    gang_problems: dict[str, str] = field(default_factory=dict)  # By the UID of the pod at fault.

    @property
    def key(self) -> tuple[str, str]:
        return self.namespace, self.name

    @property
    def running(self) -> bool:
        return bool(self.used)

    @property
    def rank_group(self) -> Hashable:
        """The group within which its tasks are ordered by rank alone.

        An application that has run is a group by itself. All new applications of a queue use
        nothing, so they share one group, or one for each user if the queue orders its users.
        """
        if self.has_run:
            return self
        user = self.user if self.queue.policy.half_life_of_users else None
        return self.queue, "new applications", user

    def charge_to(self, group: str) -> None:
        self.group = group
        user = (CauseKind.USER, self.user)
        self.owners = (user, (CauseKind.GROUP, group)) if group else (user,)


@dataclass(slots=True)
class Breakage:
    """How long a gang has been broken."""

    since: float  # This moves forward by any time for which the timer stood still.
    stopped_at: float | None = None
    deadline: float | None = None  # None while its other members will not be evicted.


@dataclass(slots=True, eq=False)
class Gang:
    app: Application = field(repr=False)
    name: str
    declared: GangSpec
    spec: GangSpec = field(init=False)  # As declared, less the members that have succeeded.
    succeeded: int = 0
    tasks: dict[Task, None] = field(default_factory=dict, repr=False)
    placeholders: dict[str, Task] = field(default_factory=dict, repr=False)
    drivers: set[Task] = field(default_factory=set, repr=False)
    # The members that are charged and not leaving.
    started: dict[Task, None] = field(default_factory=dict, repr=False)

    state: GangState = GangState.GATHERING
    confirmed: bool = False  # Whether the cluster has shown a member started.
    # The pods that its last start or timeout applies to. Other pods form a new gang.
    decided_for: set[Task] = field(default_factory=set, repr=False)
    fitting: int = 0
    deadline: float | None = None
    # Set while the deadline is an earlier leader's, and this one has not tried to preempt for it.
    awaits_post_filter: bool = False
    create_placeholders_at: float | None = None  # When placeholders may next be created.
    refusal: str = ""  # Why the last placeholder could not be created.
    had_bound_placeholder: bool = False  # Only shadow mode sets this.
    breakage: Breakage | None = None

    def __post_init__(self) -> None:
        self.spec = self.declared

    @property
    def size(self) -> int:
        return self.spec.minimum

    @property
    def undecided(self) -> bool:
        return self.state in (GangState.GATHERING, GangState.WAITING)

    @property
    def incomplete(self) -> bool:
        """Whether it has started but lacks members. Those members are scheduled first."""
        if self.state is not GangState.STARTED:
            return False
        return len(self.select(self.started) if self.spec.roles else self.started) < self.size

    def counts(self, pod: Pod) -> bool:
        """Whether the pod can be one of the members that the gang needs."""
        if self.declared.size:
            return pod.gang is not None
        return any(group.name == pod.task_group for group in self.declared.groups)

    def select(self, candidates: Iterable[Task]) -> list[Task]:
        """The first of the candidates that make up the gang, or as much of it as they can."""
        size, vacancies = self.size, Counter(self.spec.minimum_by_group)
        open_to_any = size - vacancies.total()
        members: list[Task] = []
        if self.drivers:  # A gang that started without its driver could do nothing.
            candidates = sorted(candidates, key=lambda task: task not in self.drivers)
        for task in candidates:
            if vacancies[task.pod.task_group]:
                vacancies[task.pod.task_group] -= 1
            elif open_to_any and self.counts(task.pod):
                open_to_any -= 1
            else:
                continue
            members.append(task)
            if len(members) == size:
                break
        return members

    def replacements(self) -> list[Task]:
        """The pods without a node that would bring a running gang back up to its size."""
        if self.state is not GangState.STARTED or not self.declared.size:
            return []
        running = [task for task in self.started if task.node]
        if len(running) >= self.size and not self.spec.roles:
            return []
        # An admitted member holds quota and can be bound alone, even while no member runs.
        if not running and not any(task.gate_mode for task in self.started):
            return []
        spare = (task for task in self.tasks if task.is_member and not (task.node or task.leaving))
        members = self.select([*running, *sorted(spare, key=lambda task: task.rank)])
        return [task for task in members if not task.node]

    def absent(self, members: list[Task]) -> list[tuple[TaskGroup, int]]:
        """The task groups that `members` do not fill, each with the number that it lacks."""
        present = Counter(task.pod.task_group for task in members) if self.spec.groups else {}
        lacking = ((each, each.members - present.get(each.name, 0)) for each in self.spec.groups)
        return [(group, count) for group, count in lacking if count > 0]

    def absent_requests(self, members: list[Task]) -> dict[str, int]:
        requests: dict[str, int] = {}
        for group, count in self.absent(members):
            add(requests, group.requests, count)
        return requests

    def placeholders_for(self, member: Task) -> Iterator[Task]:
        """The placeholders that hold room for the member's task group."""
        for task in self.placeholders.values():
            if not task.leaving and task.charged and task.pod.task_group == member.pod.task_group:
                yield task

    def holds_back(self, pod: Pod) -> bool:
        """Whether the pod must wait for the gang to start.

        A gang with task groups holds back every pod of its application.
        """
        return self.undecided and (bool(self.spec.groups) or self.counts(pod))

    def real_pods(self) -> list[Task]:
        """The pods that declare the gang or belong to it, without its placeholders."""
        return [
            task
            for task in self.tasks
            if not task.pod.placeholder and (task.pod.gang or self.counts(task.pod))
        ]
