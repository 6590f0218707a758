"""What every rule of preemption answers, and the two simple rules."""

from collections.abc import Collection, Mapping, Set
from typing import ClassVar

from msgspec import Struct

from scheduler.core.api.resources import Resources
from scheduler.core.api.rows import EvictionRule
from scheduler.core.policies.preemption.units import EvictionUnit
from scheduler.core.state.queue import Queue
from scheduler.core.state.task import Gang

NominatedUsage = Mapping[Queue, Resources]


class PreemptionRule(Struct, frozen=True):
    """Equal rules allow the same victims, so their preemptors can share a search."""

    kind: ClassVar[EvictionRule]
    leaf: Queue
    priority: int

    def concerns(self, leaf: Queue, priority: int) -> bool:
        """Whether the rule is about taking from pods of this leaf and priority."""
        raise NotImplementedError

    def shield(self, leaf: Queue, priority: int) -> str:
        """What protects such pods from it all the same, as a clause for an explanation."""
        return ""

    def entitles(self, short: Set[str]) -> bool:
        """Whether it lets a pod evict others for lack of these resources."""
        return True

    def has_room_for(self, cost: Resources, short: Set[str]) -> bool:
        """Whether it still does so for a pod whose devices on some node give it this cost."""
        return True

    def could_take(self, unit: EvictionUnit, nominated: NominatedUsage) -> bool:
        """False if the rule never allows this unit, whatever the pod is short of."""
        return self.allows_together([unit], frozenset(), nominated)

    def allows_together(
        self, units: Collection[EvictionUnit], short: Set[str], nominated: NominatedUsage
    ) -> bool:
        """Whether it allows all of these units to be evicted for lack of those resources."""
        return True

    @property
    def preference(self) -> int:
        """Plans under a rule with a lower number are preferred, whatever they cost."""
        return 2

    def describe(self) -> str:
        raise NotImplementedError


class DaemonSetNode(PreemptionRule, frozen=True):
    kind = EvictionRule.DAEMONSET

    def concerns(self, leaf: Queue, priority: int) -> bool:
        return priority <= self.priority

    def describe(self) -> str:
        return "a DaemonSet pod that needs this node"


class HigherPriority(PreemptionRule, frozen=True):
    kind = EvictionRule.PRIORITY
    own_gang: Gang | None

    def concerns(self, leaf: Queue, priority: int) -> bool:
        return leaf is self.leaf and priority < self.priority

    def shield(self, leaf: Queue, priority: int) -> str:
        return policy_shield(leaf)

    def allows_together(
        self, units: Collection[EvictionUnit], short: Set[str], nominated: NominatedUsage
    ) -> bool:
        gang = self.own_gang
        return not gang or not any(unit.tasks[0] in gang.started for unit in units)

    def describe(self) -> str:
        return f"which has a higher priority in {self.leaf.path}"


def policy_shield(leaf: Queue) -> str:
    return f"{leaf.path} has preemption.policy: disabled" if leaf.policy.preemption_disabled else ""
