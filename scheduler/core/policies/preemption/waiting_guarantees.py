"""Keeps preemption within a queue from trading guaranteed room for room that it cannot keep.

A pod of higher priority may replace a pod that runs within the guarantee, and borrow more. If a
queue that waits for its guarantee then evicts it, the first victim's replacement takes back its own
guarantee again, and the three would evict each other for ever.
"""

from functools import cached_property

from scheduler.core.api.resources import Resources, lacking, total
from scheduler.core.policies.preemption.eligibility import may_have_rules
from scheduler.core.policies.preemption.units import EvictionUnit
from scheduler.core.policies.step_counter import StepCounter
from scheduler.core.state.guarantees import entitlements
from scheduler.core.state.queue import Queue
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


class WaitingGuarantees:
    def __init__(self, state: State, step_counter: StepCounter) -> None:
        self._state = state
        self._step_counter = step_counter

    def would_reclaim(self, members: list[Task], victims: list[EvictionUnit]) -> bool:
        """Whether a waiting pod could evict `members` once they have replaced guaranteed pods."""
        leaf, freed = members[0].app.queue, total(unit.held for unit in victims)
        if not any(_falls_below_its_guarantee(queue, freed) for queue in leaf.path_to_root):
            return False
        growth = lacking(total(task.cost for task in members), freed)
        return any(
            resource in growth
            and entitled not in leaf.path_to_root
            and all(
                queue.held(resource) + growth[resource] > queue.quota.guaranteed.get(resource, 0)
                for queue in leaf.path_not_shared_with(entitled)
            )
            for entitled, resource in self._entitled
        )

    @cached_property
    def _entitled(self) -> set[tuple[Queue, str]]:
        """Each queue and resource whose unused guarantee some blocked pod or gang fits."""
        eq_classes = self._state.scheduling_queue.eq_classes.values()
        self._step_counter.steps += len(eq_classes)
        blocked = (each.next_to_start for each in eq_classes if each.tasks and each.blocked)
        return {
            (entitlement.queue, resource)
            for members in blocked
            if members and may_have_rules(self._state, members)
            for entitlement in entitlements(members[0].app.queue, total(t.cost for t in members))
            for resource in entitlement.within
        }


def _falls_below_its_guarantee(queue: Queue, freed: Resources) -> bool:
    return any(
        queue.held(resource) - freed[resource] < floor
        for resource, floor in queue.quota.guaranteed.items()
        if resource in freed
    )
