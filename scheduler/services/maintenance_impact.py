"""What a maintenance window would cost: running work, and guarantees that could not be met.

This reads the stored rows, so it needs no running scheduler.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.utils import timezone

from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.properties import MAX_RUNTIME_LIMIT
from scheduler.core.api.quantity import show
from scheduler.core.api.resources import Resources, flavor_in, in_order, plain, total
from scheduler.core.api.total_guarantees import overcommitted, total_guarantees
from scheduler.models import MaintenanceWindow, Node, Queue, Task
from scheduler.models.workload import POD
from scheduler.services import capacity
from scheduler.services.capacity import NodeSummary
from scheduler.services.maintenance_nodes import NodeSelection
from scheduler.services.rights import Rights

NO_NODE_WARNING = "The selector matches no node now. It applies to any node that matches later."
_DAEMON_OWNERS = ("DaemonSet", "Node")
_TASK_COLUMNS = (
    *("namespace", "name", "queue", "node", "requests", "workload_kind", "workload_name"),
    *("runtime_deadline", "grace_period"),
)


@dataclass(frozen=True)
class AffectedWorkload:
    """Its pods that could still be on the window's nodes. A pod with no controller is its own."""

    namespace: str
    workload: Workload
    queue: str
    pods: int
    nodes: list[str]
    requests: Resources
    ends: datetime | None  # When the last of them is gone. None if one has no run-time limit.


@dataclass(frozen=True)
class UnmetGuarantee:
    resource: str
    guaranteed: int
    capacity: int  # Of the whole cluster.
    available: int  # The least that is left during the window.
    since: datetime  # When that is first so.
    queues: list[str]  # Those that guarantee the resource.

    def __str__(self) -> str:
        guaranteed, left = (show(self.resource, n) for n in (self.guaranteed, self.available))
        return (
            f"The guarantees of {self.resource} add up to {guaranteed}, but from "
            f"{self.since:%Y-%m-%d %H:%M} UTC the nodes outside maintenance have {left}. "
            "They cannot all be met at once."
        )


class Impact:
    """The impact of a window, saved or not, as far as one reader may see it."""

    def __init__(self, window: MaintenanceWindow, rights: Rights) -> None:
        self._window, self._rights = window, rights
        self._selection = NodeSelection()
        self._now = timezone.now()

    @cached_property
    def nodes(self) -> list[str]:
        return sorted(self._selection.of(self._window))

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.guarantees)) if self.nodes else [NO_NODE_WARNING]

    @property
    def pods(self) -> int:
        return sum(each.pods for each in self.workloads)

    @cached_property
    def workloads(self) -> list[AffectedWorkload]:
        """Those with the most pods come first."""
        groups: defaultdict[tuple[str, Workload, str], list[Task]] = defaultdict(list)
        for task in self._affected_tasks():
            workload = task.workload or Workload(POD, task.name)
            groups[task.namespace, workload, task.queue].append(task)
        found = (_affected_workload(*key, tasks) for key, tasks in groups.items())
        return sorted(found, key=lambda each: (-each.pods, each.namespace, str(each.workload)))

    @cached_property
    def guarantees(self) -> list[UnmetGuarantee]:
        """Only for the resources that the window's own nodes have."""
        if not self._rights.sees_all:  # The sums include the guarantees of every team.
            return []
        by_queue = dict(Queue.objects.values_list("path", "guaranteed"))
        if not (guaranteed := total_guarantees(by_queue)):
            return []
        summaries, outages = capacity.summarise(Node.objects.all()), self._outages()
        offers = {resource: _offers(summaries, resource) for resource in in_order(guaranteed)}
        lowest = {
            resource: min((_sum_without(offered, out), since) for since, out in outages.items())
            for resource, offered in offers.items()
            if not offered.keys().isdisjoint(self.nodes)
        }
        unmet = overcommitted({r: guaranteed[r] for r in lowest}, lambda r: lowest[r][0])
        return [
            UnmetGuarantee(
                resource,
                guaranteed[resource],
                sum(offers[resource].values()),
                *lowest[resource],
                sorted(path for path, own in by_queue.items() if own.get(resource)),
            )
            for resource in unmet
        ]

    def _affected_tasks(self) -> Iterator[Task]:
        since = self._window.since
        tasks = Task.objects.running().filter(node__in=self.nodes, placeholder=False)
        tasks = tasks.exclude(workload_kind__in=_DAEMON_OWNERS).only(*_TASK_COLUMNS, "message")
        for task in self._rights.filter_visible(tasks):
            if since <= self._now or (end := _end_of(task)) is None or end > since:
                yield task

    def _outages(self) -> dict[datetime, set[str]]:
        """The nodes that are out as the window begins, and as each overlapping window does."""
        window = self._window
        begins = max(window.since, self._now)
        others = MaintenanceWindow.objects.in_force().filter(
            since__lt=window.until, until__gt=begins
        )
        spans = [(each.since, each.until, self._selection.of(each)) for each in (window, *others)]
        return {
            moment: {n for since, until, nodes in spans if since <= moment < until for n in nodes}
            for moment in {max(since, begins) for since, _, _ in spans}
        }


def _end_of(task: Task) -> datetime | None:
    # Kubernetes accepts a grace period that no date can hold.
    grace = timedelta(seconds=min(task.grace_period or 0, MAX_RUNTIME_LIMIT))
    return task.runtime_deadline and task.runtime_deadline + grace


def _affected_workload(
    namespace: str, workload: Workload, queue: str, tasks: Sequence[Task]
) -> AffectedWorkload:
    ends = [end for task in tasks if (end := _end_of(task))]
    return AffectedWorkload(
        namespace,
        workload,
        queue,
        len(tasks),
        sorted({task.node for task in tasks}),
        total(task.requests for task in tasks),
        max(ends) if len(ends) == len(tasks) else None,
    )


def _offers(nodes: Sequence[NodeSummary], resource: str) -> dict[str, int]:
    """The amount on each node that has some. `resource@flavor` is only on nodes of that flavor."""
    flavor, name = flavor_in(resource), plain(resource)
    return {
        node.name: amount
        for node in nodes
        if (not flavor or node.flavor == flavor) and (amount := node.allocatable.get(name))
    }


def _sum_without(offers: dict[str, int], out: set[str]) -> int:
    return sum(amount for name, amount in offers.items() if name not in out)
