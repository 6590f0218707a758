"""Which pods a queue may evict to get its guarantee back."""

from collections import defaultdict

from tests.simulation.costs import flavor_of, priced
from tests.simulation.knowledge import app_of, gang_of, is_under, path_of, requested

SYSTEM_CRITICAL = 2_000_000_000
STUCK_AFTER = 60  # So long past its grace period, a pod counts as staying in its queue.


def levels_apart(pod, other):
    """The queues that hold the pod and not the other."""
    return [level for level in path_of(pod) if not is_under(other, level)]


def shields(limits, preemptor, victim):
    """The exceptions that protect a victim from a preemptor, whatever its queue has borrowed."""

    def offset(pod, other):
        levels = levels_apart(pod, other)
        return sum(int(limits.own_property(level, "priority.offset") or 0) for level in levels)

    def policies(levels):
        return [limits.own_property(level, "preemption.policy") for level in levels]

    ahead_by = offset(victim, preemptor) - offset(preemptor, victim)
    outranks = victim.priority + ahead_by > preemptor.priority
    has_guarantee = any(map(limits.guaranteed, path_of(victim)))
    found = {
        "disabled": limits.inherited_property(victim, "preemption.policy") == "disabled",
        "fence": "fence" in policies(levels_apart(preemptor, victim)),
        "minruntime": limits.inherited_property(victim, "preemption.minruntime"),
        "critical": victim.priority >= SYSTEM_CRITICAL > preemptor.priority,
        "offset": outranks and ahead_by > 0,
        "priority": outranks and not has_guarantee,
    }
    return {name for name, applies in found.items() if applies}


def judge_fair_share(limits, preemptor, victim):
    """The shares are not worked out here. That these evictions end is checked at rest."""
    if limits.has_queue_of(preemptor) and limits.has_queue_of(victim):
        is_on = limits.inherited_property(preemptor, "preemption.borrowed") == "fairshare"
        assert is_on, f"{victim.name} is evicted for a fair share, which is off"
        assert levels_apart(victim, preemptor), (
            f"{victim.name} is evicted for its own queue's share"
        )
        shielded = shields(limits, preemptor, victim)
        assert not shielded, f"{victim.name} is evicted for a share despite {sorted(shielded)}"


class Reclaim:
    """Checks what must be true of evictions for a guarantee, whatever the pod was short of."""

    def __init__(self, known, limits, now, preemptor):
        # No decision says on which flavor a gated preemptor will start.
        self._preemptor = priced(preemptor, *map(flavor_of, known.nodes.values()))
        self._limits = limits
        self._costs = {pod.uid: pod for pod in known.priced(known.holders())}
        self._staying = self._priced(known.staying())
        self._stuck = [pod for pod in self._costs.values() if 0 < pod.gone_by <= now - STUCK_AFTER]

    def _priced(self, pods):
        return [self._costs[pod.uid] for pod in pods]

    def judge(self, victims, later_victims):
        name = self._preemptor.name
        victims, later_victims = self._priced(victims), self._priced(later_victims)
        assert self._preemptor.may_preempt, f"{name} preempts, and its policy is Never"
        left = [*self._staying, *self._stuck, *later_victims]
        # A queue that was removed from the configuration keeps settings that are not known here.
        if not self._limits.has_queue_of(self._preemptor):
            return
        for victim in filter(self._limits.has_queue_of, victims):
            shielded = shields(self._limits, self._preemptor, victim)
            assert not shielded, f"{victim.name} is evicted despite {sorted(shielded)}"
            tested = self._within_guarantee(victim)
            assert tested, f"{name} evicts {victim.name}, and fits no unused guarantee"
            for level in levels_apart(victim, self._preemptor):
                borrowed = any(self._had_borrowed(level, each, victims, left) for each in tested)
                lost = requested(each for each in victims if is_under(each, level))
                assert borrowed or tested.isdisjoint(lost), (
                    f"evicting {victim.name} breaks the guarantee of {level}"
                )

    def _within_guarantee(self, victim):
        """The resources in which the pod fits the guarantee of a queue that lacks the victim."""
        pod, found = self._preemptor, set()
        for level in levels_apart(pod, victim):
            used = requested(each for each in self._staying if each.node and is_under(each, level))
            for resource, guaranteed in self._limits.guaranteed(level).items():
                if 0 < pod.requests.get(resource, 0) <= guaranteed - used[resource]:
                    found.add(resource)
        return found

    def _had_borrowed(self, level, resource, victims, left):
        """Whether the queue was above its guarantee until it lost its last pod or gang."""
        if (guaranteed := self._limits.guaranteed(level).get(resource)) is None:
            return True
        drivers = {app_of(victim) for victim in victims if victim.drives}
        units = defaultdict(int)
        for victim in victims:
            if is_under(victim, level):
                together = app_of(victim) if app_of(victim) in drivers else gang_of(victim)
                units[together or victim.uid] += victim.requests.get(resource, 0)
        remaining = requested(pod for pod in left if is_under(pod, level))[resource]
        return remaining + max(units.values()) > guaranteed
