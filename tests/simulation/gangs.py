"""Gangs start whole, are evicted whole, and are given up only after their recovery timeout."""

from collections import Counter, defaultdict
from functools import reduce
from operator import and_

from msgspec.structs import replace

from scheduler.core.api.decisions import Admit, Bind, RecordEvent, ReserveClaims
from scheduler.core.api.events import Gone, Refused, Seen, Write
from scheduler.core.api.objects.pod import Pod
from tests.simulation.knowledge import (
    gang_of,
    gang_size,
    has_started,
    has_task_groups,
    is_ours,
    places,
)


class GangChecker:
    """Checks the gang decisions of one leadership term."""

    def __init__(self, stage, known, truth):
        self._stage, self._known = stage, known
        self._succeeded = truth.succeeded
        self._begun = set()  # Their later members may start singly.
        self._timed_out = set()
        self._reprieved = set()
        self._unseen = {}  # The gang of each member whose start is neither seen nor refused.

    def hear(self, news):
        match news:
            case Seen(Pod() as pod) if gang_of(pod) and has_started(pod):
                self._unseen.pop(pod.uid, None)
                if not pod.terminating and pod.uid not in self._known.removing:
                    self._begun.add(gang_of(pod))
            case Seen(Pod(uid=uid, terminating=True)) if uid in self._unseen:
                self._begun.add(self._unseen.pop(uid))  # It is lost after the gang's decision.
            case Gone(_, uid) if uid in self._unseen:
                self._begun.add(self._unseen.pop(uid))  # A relist may have skipped its whole run.
            case Refused(Write.START | Write.CLAIMS, uid):
                self._unseen.pop(uid, None)
            case Refused(Write.EVICTION, uid) if pod := self._known.pods.get(uid):
                self._reprieved.add(uid)
                self._begun.add(gang_of(pod))

    def judge_starts(self, decisions):
        starters = defaultdict(list)
        for decision in decisions:
            match decision:
                case RecordEvent(pod, "GangTimedOut"):
                    self._stage.note("gang times out", gang_of(pod))
                    self._timed_out.add(gang_of(pod))
                # A pod of our own only passes the gate, and is then decided again.
                case Bind(pod) | Admit(pod) | ReserveClaims(pod) if gang := gang_of(pod):
                    if not isinstance(decision, Admit) or not is_ours(pod):
                        starters[gang].append(pod)
                        self._unseen[pod.uid] = gang
        for gang, pods in starters.items():
            if gang in self._begun or gang in self._timed_out or self._members(gang):
                self._stage.note("gang is made up", gang)
                continue
            needed = gang_size(pods[0]) - self._succeeded[gang]
            starting = {pod.uid for pod in pods} | self._with_reserved_claims(gang)
            assert len(starting) >= needed, f"the gang {gang} starts in part"
            self._stage.note("gang starts", gang)
            if not is_ours(pods[0]):
                self._judge_admission(gang, pods, needed)

    def _with_reserved_claims(self, gang):
        """These need no write, so they show no decision until the others' claims are written."""
        known = self._known
        consumers = {each.uid for claim in known.claims.values() for each in claim.reserved_for}
        return {uid for uid in consumers & known.pods.keys() if gang_of(known.pods[uid]) == gang}

    def _judge_admission(self, gang, pods, needed):
        self._stage.note("gang is admitted", gang)
        # Placeholders can be smaller than members, and need not have their node selector.
        least, known = reduce(and_, (Counter(pod.requests) for pod in pods)), self._known
        nodes, holders = known.nodes.values(), known.holders()
        room = max(places(replace(pod, requests=least), nodes, holders) for pod in pods)
        assert room >= needed, f"the gang {gang} loses its gates, and does not fit"

    def judge_evictions(self, victims):
        for victim in victims:
            gang = gang_of(victim)
            # A victim whose eviction was refused before goes first, so that the rest are not
            # evicted in vain.
            if not gang or victim.uid in self._reprieved or gang in self._timed_out:
                continue
            left = self._members(gang)
            # Such a victim must not count against a surplus member that goes in the same cycle.
            retried = sum(gang_of(each) == gang and each.uid in self._reprieved for each in victims)
            is_whole = not left or left + retried + self._succeeded[gang] >= gang_size(victim)
            assert is_whole, f"the gang {gang} is evicted in part"
            if not left and gang in self._begun:
                self._begun.remove(gang)
                self._stage.note("gang is evicted", gang)

    def judge_recovery(self, victim, limits):
        """Judge an eviction for which the reason given is that the victim's gang is broken."""
        gang, name = gang_of(victim), victim.name
        assert gang, f"{name} is evicted as broken, and is in no gang"
        assert not has_task_groups(victim), f"{name} is evicted as broken, and has task groups"
        members = [pod for pod in self._known.pods.values() if gang_of(pod) == gang]
        has_replacement = any(not pod.node and not pod.terminating for pod in members)
        assert has_replacement, f"{name} is evicted as broken, and no replacement waits"
        placed = sum(gang_of(pod) == gang and bool(pod.node) for pod in self._known.staying())
        assert placed < gang_size(victim), f"{name} is evicted as broken, and its gang is whole"
        if not limits.has_queue_of(victim):
            return  # A queue that was removed keeps settings that are not known here.
        policy = limits.inherited_property(victim, "preemption.policy")
        assert policy != "disabled", f"{name} is evicted as broken, and preemption is disabled"
        timeout = limits.inherited_property(victim, "gang.recovery.timeout")
        assert timeout != "0s", f"{name} is evicted as broken, and its queue has no timeout"

    def _members(self, gang):
        """A pod of our own that has only passed the gate has not started."""
        known = self._known
        members = [pod for pod in known.staying() if gang_of(pod) == gang]
        return sum(bool(known.node_of(pod) or not is_ours(pod)) for pod in members)
