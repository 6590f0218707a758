"""The grounds on which one pod may displace others, and whom each lets it displace."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import ClassVar

from msgspec import Struct

from scheduler.core.policies.effort import Effort
from scheduler.core.quota.queue import Queue
from scheduler.core.resources import Resources, add, excess, total
from scheduler.core.rows import EvictionRule
from scheduler.core.state import State
from scheduler.core.task import Gang, Task


class Ground(Struct, frozen=True):
    """Equal grounds have the same candidates, so a cohort's pods can share a search."""

    rule: ClassVar[EvictionRule]
    leaf: Queue
    priority: int

    def opens(self, queue: Queue) -> bool:
        """Whether victims may come from this leaf."""
        return True

    def admits(self, victim: Task) -> bool:
        raise NotImplementedError

    def tolerates(self, victims: Collection[Task]) -> bool:
        """Whether these, each admitted, may also go together."""
        return True

    def describe(self) -> str:
        raise NotImplementedError


class DaemonSetNode(Ground, frozen=True):
    rule = EvictionRule.DAEMONSET

    def admits(self, victim: Task) -> bool:
        return victim.pod.priority <= self.priority

    def describe(self) -> str:
        return "a DaemonSet pod that needs this node"


class HigherPriority(Ground, frozen=True):
    rule = EvictionRule.PRIORITY
    gang: Gang | None

    def opens(self, queue: Queue) -> bool:
        return queue is self.leaf and not queue.policy.preemption_disabled

    def admits(self, victim: Task) -> bool:
        fellow = self.gang is not None and victim.app.gang is self.gang
        return victim.pod.priority < self.priority and not fellow

    def describe(self) -> str:
        return f"which has a higher priority in {self.leaf.path}"


class Guarantee(Ground, frozen=True):
    """A queue takes back what it lent.

    The asker stays within its guarantee and each victim's queue stays at or above its own, so no
    victim is entitled to strike back, and evictions come to an end.
    """

    rule = EvictionRule.GUARANTEE
    guarantor: Queue
    scope: Queue
    wanted: frozenset[str]

    def opens(self, queue: Queue) -> bool:
        inside = self.scope in queue.lineage and self.guarantor not in queue.lineage
        return inside and not queue.policy.preemption_disabled

    def admits(self, victim: Task) -> bool:
        return self._outranks(victim) and self.tolerates((victim,))

    def tolerates(self, victims: Collection[Task]) -> bool:
        taken: defaultdict[Queue, dict[str, int]] = defaultdict(dict)
        for victim in victims:
            for queue in victim.app.queue.apart_from(self.leaf):
                if queue.quota.guaranteed:
                    add(taken[queue], victim.cost)
        return all(can_spare(queue, amounts, self.wanted) for queue, amounts in taken.items())

    def describe(self) -> str:
        return f"to restore the guarantee of {self.guarantor.path}"

    def _outranks(self, victim: Task) -> bool:
        priority, theirs = self.priority, victim.app.queue
        ours = self.leaf.apart_from(theirs)
        for queue in self.leaf.lineage[: len(ours) + 1]:
            priority = queue.priority_outside(priority)
        for queue in reversed(theirs.apart_from(self.leaf)):
            if queue.policy.priority_fence:
                return queue.policy.priority_offset <= priority
            priority -= queue.policy.priority_offset
        return victim.pod.priority <= priority


def can_spare(queue: Queue, amounts: Resources, wanted: Collection[str]) -> bool:
    """Whether a queue has borrowed what is wanted, and loses no guarantee that it now holds."""
    used = queue.usage.used
    guaranteed = {r: floor for r, floor in queue.quota.guaranteed.items() if r in amounts}
    held = [resource for resource, floor in guaranteed.items() if used.get(resource, 0) >= floor]
    if any(used.get(resource, 0) - amounts[resource] < guaranteed[resource] for resource in held):
        return False
    return not guaranteed or any(resource in wanted for resource in held)


def may_have_grounds(state: State, asker: Task, effort: Effort) -> bool:
    """A cheap test that most waiting pods fail."""
    leaf = asker.app.queue
    if asker.pod.required_node:
        return True
    guaranteed = state.config.preemption and any(queue.quota.guaranteed for queue in leaf.lineage)
    enabled = asker.pod.may_preempt and (guaranteed or leaf.policy.preempt_within_queue)
    return enabled and effort.has_come(asker.arrived + leaf.policy.preemption_delay)


def grounds_for(state: State, asker: Task, cost: Resources) -> Iterator[Ground]:
    leaf, priority = asker.app.queue, asker.pod.priority
    if asker.pod.required_node:
        if not state.ledger.shortfall(asker.app, cost):
            yield DaemonSetNode(leaf, priority)
        return
    if state.config.preemption and (guarantor := leaf.guarantor(cost)):
        scope = next(queue for queue in leaf.lineage if _bounds_the_search(queue, cost))
        yield Guarantee(leaf, priority, guarantor, scope, frozenset(cost))
    if leaf.policy.preempt_within_queue:
        yield HigherPriority(leaf, priority, asker.app.gang)


def _bounds_the_search(queue: Queue, cost: Resources) -> bool:
    over = excess(total((queue.usage.used, cost)), queue.quota.max)
    return not queue.parent or queue.policy.preemption_fence or not over.keys().isdisjoint(cost)
