"""At rest, no queue is under its guarantee with work that fits it waiting, but for an exception.

The search for victims here tries every possibility, which only a tiny cluster allows.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from scheduler.core.api.explanation import Why
from scheduler.core.explain import explain
from tests.simulation.costs import devices_of, flavor_of, shared_claim_of
from tests.simulation.evictions import levels_apart, shields
from tests.simulation.knowledge import (
    Holder,
    free_on,
    gang_of,
    gang_size,
    has_started,
    has_task_groups,
    is_metered,
    is_under,
    lacking,
    path_of,
    requested,
)

# How an explanation names each exception.
EXCEPTIONS = {
    "disabled": "disabled",
    "fence": "fence",
    "minruntime": "minruntime",
    "critical": "system-critical",
    "offset": "offset",
    "priority": "higher priority",
    "budget": "disruption budget",
    "guarantee": "run within the guarantee",
    "never": "Never",
    "reserved": "reserved for",
    "removed queue": r"root\.b",  # It keeps its last settings while it drains.
    "not tested": "it is short of .* has no guarantee|already holds",
    "drivers' share": "drivers' share",
    "limit": "a limit of",
    "nominated": "has already preempted for it",
    "maintenance": "maintenance closes",
    "no room": "would not let it start|no node that could run it",
}


def check(stage, cluster, core):
    admitted = [[pod] for pod in cluster.admitted() if not gang_of(pod)]
    for starters in [*cluster.waiting(), *admitted]:
        pod = starters[0]
        # A DaemonSet's pod has a rule of its own, and task groups are placed singly in the end.
        if pod.daemon or has_task_groups(pod):
            continue
        # A paused queue evicts nothing, even for a pod that was admitted before the pause.
        if cluster.limits.is_paused(pod) or _has_an_uncertain_cost(stage, cluster, pod):
            continue
        claim = Claim(cluster, starters)
        if not (attempts := claim.attempts()):
            continue
        preemption = explain(core, Why(pod.uid)).preemption
        owed = f"{pod.name} waits within the guarantee of {attempts[0].guarantor}"
        said = f"{owed}, and is told: {preemption.message}"
        assert not claim.can_be_met(attempts), f"{said}, but evictions would start it"
        present = claim.exceptions()
        if starters in admitted and pod.nominated_node:
            present.add("nominated")
        named = {name for name in present if re.search(EXCEPTIONS[name], preemption.message)}
        assert named, f"{said}, but the exceptions are {sorted(present)}"
        assert not preemption.possible or "minruntime" in named, f"{said}, but nothing is evicted"
        for name in sorted(named):
            stage.note(f"guarantee excepted: {name}", pod.name)


def _has_an_uncertain_cost(stage, cluster, pod):
    """The search takes each pod's cost to be fixed, and to be freed when that pod is evicted."""
    if stage.features.flavors and any(each.uid != pod.uid for each in cluster.admitted()):
        return True
    return devices_of(pod) and any(map(shared_claim_of, [pod, *cluster.started]))


def _with_flavor(short, flavor):
    """What a pod lacks on a node, it lacks of that node's flavor too."""
    return short | {f"{name}@{flavor}" for name in short if flavor and "@" not in name}


class Attempt(NamedTuple):
    """One way to start: a node for each pod, and the queue whose guarantee they claim."""

    guarantor: str | None  # None if the queue that was tried does not entitle them.
    nodes: tuple
    pods: list  # Each is priced for its node.
    short: set  # The resources that those nodes or a queue's max lack for the pods.


class Claim:
    """What some waiting pods, which start together, can claim under their queues' guarantees."""

    def __init__(self, cluster, starters):
        self._cluster, self._limits = cluster, cluster.limits
        self._starters, self._pod = starters, starters[0]
        self._holders = cluster.holders(self._pod)
        self._charged = [pod for pod in cluster.started if pod.uid != self._pod.uid]
        self._running = [
            pod for pod in cluster.staying if pod.node and is_metered(pod) and not pod.daemon
        ]

    def attempts(self):
        """The attempts whose tested resources fit an unused guarantee."""
        return [attempt for attempt in self._all_attempts() if attempt.guarantor]

    def _all_attempts(self):
        for level in path_of(self._pod):
            if not (guaranteed := self._limits.guaranteed(level)):
                continue
            used = requested(p for p in self._charged if p.node and is_under(p, level))
            for chosen, pods in self._cluster.placements(self._starters):
                wanted = requested(pods)
                short_of_quota = set() if has_started(self._pod) else self._short_of_quota(wanted)
                by_pod = [
                    _with_flavor(short | short_of_quota, flavor_of(node))
                    for node, short in zip(chosen, self._short_on(chosen, pods, ()), strict=True)
                ]
                short = set().union(*by_pod)
                tested = (short or wanted.keys()) & guaranteed.keys()
                # A flavor's guarantee counts for a gang only if all of it would have that flavor.
                if len(set(map(flavor_of, chosen))) > 1:
                    tested = {name for name in tested if "@" not in name}
                is_entitled = (
                    tested
                    and all(each & tested for each in by_pod if each)
                    and all(used[name] + wanted[name] <= guaranteed[name] for name in tested)
                )
                yield Attempt(level if is_entitled else None, chosen, pods, short)

    def can_be_met(self, attempts):
        if self._passes_the_drivers_share() or not self._pod.may_preempt:
            return False
        attempts = [each for each in attempts if not self._passes_a_fixed_limit(each)]
        if self._waits_behind_a_reservation():
            reserved = {node for row in self._reservations_of_others() for node in row.nodes}
            attempts = [
                each
                for each in attempts
                if reserved and reserved.isdisjoint(node.name for node in each.nodes)
                if not self._fits(each, ()) and not self._lacks_reserved_quota(each)
            ]
        return any(self._search(attempt, frozenset(), set()) for attempt in attempts)

    def exceptions(self):
        """The exceptions that apply to the pods, or to any pod that they might evict."""
        found = set()
        within_queue = self._limits.inherited_property(self._pod, "preemption.withinqueue")
        others = [
            pod
            for pod in self._running
            if levels_apart(pod, self._pod) or (within_queue and pod.priority < self._pod.priority)
        ]
        if not all(map(self._limits.has_queue_of, others)):
            found.add("removed queue")
        if self._waits_behind_a_reservation():
            found.add("reserved")
        for victim in others:
            found |= shields(self._limits, self._pod, victim)
            if any(map(self._limits.guaranteed, levels_apart(victim, self._pod))):
                found.add("guarantee")
        if self._cluster.is_protected_by_a_budget(others):
            found.add("budget")
        if not self._pod.may_preempt:
            found.add("never")
        if any(map(self._passes_a_fixed_limit, self._all_attempts())):
            found.add("limit")
        if self._passes_the_drivers_share():
            found.add("drivers' share")
        if any(attempt.guarantor is None for attempt in self._all_attempts()):
            found.add("not tested")
        if not any(self._fits(attempt, self._outside(attempt)) for attempt in self.attempts()):
            found.add("no room")
        if self._cluster.has_a_closed_node(self._pod):
            found.add("maintenance")
        return found

    def _waits_behind_a_reservation(self):
        """Whether there is room, which is reserved for a pod with as good a claim to it."""
        holders = [self._cluster.truth.pod(row.name) for row in self._reservations_of_others()]
        has_room = any(self._fits(attempt, ()) for attempt in self._all_attempts())
        return has_room and any(
            any(map(self._limits.guaranteed, path_of(holder)))
            or not self._limits.has_queue_of(holder)
            for holder in holders
        )

    def _lacks_reserved_quota(self, attempt):
        """No eviction frees the quota that is used or reserved within the guarantor itself."""
        reserved = [
            replace(self._cluster.truth.pod(row.name), requests=row.requests)
            for row in self._reservations_of_others()
        ]
        inside = [pod for pod in [*self._charged, *reserved] if is_under(pod, attempt.guarantor)]
        return not has_started(self._pod) and self._limits.passed_by(attempt.pods, inside)

    def _reservations_of_others(self):
        rows = self._cluster.rows["reservations"].values()
        return [row for row in rows if row.uid != self._pod.uid]

    def _outside(self, attempt):
        return {pod.uid for pod in self._running if not is_under(pod, attempt.guarantor)}

    def _passes_a_fixed_limit(self, attempt):
        """Nothing is evicted for a user's limit or the number of applications."""
        passed = self._limits.passed_by(attempt.pods, self._charged, maxima=False)
        return passed and not has_started(self._pod)

    def _passes_the_drivers_share(self):
        return self._cluster.is_over_drivers_share(self._pod) and not has_started(self._pod)

    def _short_of_quota(self, wanted):
        short = set()
        for level in path_of(self._pod):
            used = requested(pod for pod in self._charged if is_under(pod, level))
            most = self._limits.max(level) if level in self._limits.queues else {}
            short |= {name for name in most if used[name] + wanted[name] > most[name]}
        return short & wanted.keys()

    def _short_on(self, nodes, pods, evicted):
        """Yield the resources that each pod lacks on its node, beside the pods before it."""
        holders = [each for each in self._holders if each.pod.uid not in evicted]
        for node, pod in zip(nodes, pods, strict=True):
            free = free_on(node, holders)
            yield lacking(pod.requests, free)
            holders.append(Holder(pod, node.name))

    def _fits(self, attempt, evicted):
        if any(self._short_on(attempt.nodes, attempt.pods, evicted)):
            return False
        left = [pod for pod in self._charged if pod.uid not in evicted]
        return has_started(self._pod) or not self._limits.passed_by(attempt.pods, left)

    def _search(self, attempt, evicted, tried):
        if self._fits(attempt, evicted):
            return True
        for unit in self._units(attempt, evicted):
            if (more := evicted | {pod.uid for pod in unit}) not in tried:
                tried.add(more)
                if self._search(attempt, more, tried):
                    return True
        return False

    def _units(self, attempt, evicted):
        """Yield the pods and gangs that may be evicted next."""
        left = [pod for pod in self._running if pod.uid not in evicted]
        gone = [pod for pod in self._running if pod.uid in evicted]
        gangs = defaultdict(list)
        for pod in self._cluster.staying:
            if is_metered(pod) and pod.uid not in evicted:
                gangs[gang_of(pod)].append(pod)
        for gang, members in gangs.items():
            units = [members] if gang else []
            placed = [pod for pod in members if pod.node]
            if not gang or len(placed) > gang_size(members[0]):
                units += [[pod] for pod in placed]
            for unit in units:
                if self._may_evict(attempt, unit, left, gone):
                    yield unit

    def _may_evict(self, attempt, unit, left, gone):
        victim = unit[0]
        if victim.daemon or not self._limits.has_queue_of(victim):
            return False
        if is_under(victim, attempt.guarantor) or shields(self._limits, self._pod, victim):
            return False
        for level in levels_apart(victim, self._pod):
            used = requested(pod for pod in left if is_under(pod, level))
            guaranteed = self._limits.guaranteed(level)
            if any(used[name] <= guaranteed[name] for name in attempt.short & guaranteed.keys()):
                return False
        return not self._cluster.is_protected_by_a_budget([*gone, *unit])
