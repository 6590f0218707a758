"""The queue tree."""

from django.db.models import Max

from api.auth.access import Scope
from api.yunikorn import config, nodes
from api.yunikorn.outline import PathTree, parent
from api.yunikorn.wire import NO_PRIORITY, Json, amounts, duration, limits, nonempty, percents
from scheduler.core.api.config import PARTITION, ROOT, Template
from scheduler.core.api.properties import Policy
from scheduler.core.api.resources import Resources, tightest, total
from scheduler.models import Queue
from scheduler.models.base import paths_from_root
from scheduler.models.workload import UNCHARGED


class Tree(PathTree[Queue]):
    """The queues that one reader sees.

    The levels above those have only a name, and the totals of what the user sees below them.
    """

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope.filter_visible(Queue.objects.all()).in_bulk())
        self._cluster = nodes.capacity(scope)
        specs = config.visible_revision(scope).config.root.walk()
        self._templates = {path: spec.template for path, spec in specs}
        waiting = scope.tasks().filter(state__in=UNCHARGED).order_by()
        self._priorities = dict(waiting.values_list("queue").annotate(Max("priority")))

    def whole(self) -> Json:
        return self.queue(ROOT, subtree=True) | {"partition": PARTITION}

    def queue(self, path: str, *, subtree: bool) -> Json:
        children = self.children[path]
        row = self.rows.get(path)
        tops = self.tops(path)
        limited = {*row.max, *row.guaranteed} if row else set()
        return {
            "queuename": path,
            "partition": "",
            "isLeaf": bool(row and not row.is_parent),
            **(self._details(row) if row else {}),
            **nonempty(
                parent=parent(path),
                allocatedResource=amounts(total(top.allocated for top in tops), limited),
                pendingResource=amounts(total(top.pending for top in tops)),
                runningApps=sum(top.running_applications for top in tops),
                childNames=children,
                children=subtree and [self.queue(child, subtree=True) for child in children],
            ),
        }

    def _details(self, row: Queue) -> Json:
        policy, most = Policy.of(row.properties), self._max(row)
        priority = self._priority(row)
        template = self._template(row) if row.is_parent else None
        return {
            "status": "Draining" if row.draining else "Active",
            "isManaged": not row.dynamic,
            "currentPriority": NO_PRIORITY if priority is None else priority,
            "sortingPolicy": "fair" if policy.fair or row.is_parent else "fifo",
            "prioritySorting": policy.by_priority,
            "isPriorityFence": policy.priority_fence,
            "preemptionEnabled": not policy.preemption_disabled,
            "isPreemptionFence": policy.preemption_fence,
            "preemptionDelay": duration(policy.preemption_delay),
            "quotaPreemptionDelay": duration(policy.quota_preemption_delay),
            **nonempty(
                maxResource=limits(most),
                guaranteedResource=limits(row.guaranteed),
                headroom=limits(self._headroom(row)),
                absUsedCapacity=percents(row.allocated, most),
                maxRunningApps=row.max_applications,
                priorityOffset=policy.priority_offset,
                properties=row.properties,
                template=template
                and nonempty(
                    maxApplications=template.quota.max_applications,
                    maxResource=limits(template.quota.max),
                    guaranteedResource=limits(template.quota.guaranteed),
                    properties=template.properties,
                ),
            ),
        }

    def _max(self, row: Queue) -> Resources:
        own = row.max_in_force
        return tightest([own, self._cluster]) if row.path == ROOT else own

    def _headroom(self, row: Queue) -> Resources:
        levels = [self.rows.get(path) for path in paths_from_root(row.path)]
        if not all(levels):  # An ancestor's headroom would reveal other teams' usage.
            return {}
        return tightest(
            {name: most - level.allocated.get(name, 0) for name, most in self._max(level).items()}
            for level in filter(None, levels)
        )

    def _template(self, row: Queue) -> Template | None:
        return next(
            filter(None, map(self._templates.get, reversed(paths_from_root(row.path)))), None
        )

    def _priority(self, row: Queue) -> int | None:
        """The priority that the queue's highest waiting pod has in the parent queue."""
        below = (self.rows[path] for path in self.children[row.path] if path in self.rows)
        waiting = [self._priorities.get(row.path), *map(self._priority, below)]
        if (inside := max((p for p in waiting if p is not None), default=None)) is None:
            return None
        policy = Policy.of(row.properties)
        outside = policy.priority_offset + (0 if policy.priority_fence else inside)
        return max(NO_PRIORITY, min(outside, -NO_PRIORITY - 1))
