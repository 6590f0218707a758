"""A pod may use what is reserved for another only if that cannot delay the other's start."""

import math
from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from tests.simulation.costs import devices_of
from tests.simulation.evictions import levels_apart
from tests.simulation.features import GPU
from tests.simulation.knowledge import (
    Holder,
    free_on,
    gang_of,
    is_under,
    lacking,
    requested,
)
from tests.simulation.limits import fits
from tests.simulation.runtimes import gone_by


class Reserved(NamedTuple):
    members: list[Holder]  # Their nodes are empty while only quota is set aside.
    cost: dict
    limits: (
        set  # Where that is set aside: a queue's path, and whether it is the user's limit there.
    )
    has_lasted: bool  # It is still there after the cycle.


class BackfillChecker:
    """Only the core can say what it has reserved, and for whom. All else is worked out here.

    A cycle also makes and drops reservations, so only those that outlast one bind its starts.
    """

    def __init__(self, stage, known, core):
        self._stage, self._known, self._core = stage, known, core
        self._before, self._earlier, self._kept_for_retries = [], [], []
        self._started_gangs = set()
        self._given_limits = {}

    def before_a_cycle(self):
        core = self._core()
        self._before = list(core.state.reservations.values()) if core else []

    def after_a_cycle(self):
        before = self._before
        self.before_a_cycle()
        self._earlier = [
            Reserved(
                [Holder(task.pod, node) for task, node in each.node_by_task.items()],
                each.requests,
                {(path, bool(owner)) for path, owner in each.limits},
                has_lasted=any(
                    each.sequence == now.sequence and each.holds_the_same(now)
                    for now in self._before
                ),
            )
            for each in before
        ]
        # A refused member's node is reserved as the refusal arrives, which is before the pass.
        self._kept_for_retries = [
            Holder(task.pod, node)
            for each in self._before
            for task, node in each.node_by_task.items()
            if task.refusals and each not in before
        ]
        self._started_gangs |= set(filter(None, map(gang_of, self._known.staying())))

    def judge(self, limits, pod, node, given_limit):
        self._given_limits[pod.uid] = given_limit
        for reserved in self._earlier:
            holder = reserved.members[0].pod
            # The devices that a holder needs are not counted here, so its latest start is unknown.
            is_judged = reserved.has_lasted and not devices_of(holder)
            if is_judged and not self._may_go_first(limits, pod, holder):
                self._judge_against(limits, reserved, Holder(pod, node))

    def _judge_against(self, limits, reserved, starter):
        (pod, node), holder = starter, reserved.members[0].pod
        before = self._known.holders()
        after, taken = [*before, starter], f"{pod.name} takes what is reserved for {holder.name}"
        takes_room = self._lacks_room(reserved, after, node, pod.requests)
        if self._latest_start(limits, reserved, before) == math.inf:
            assert not takes_room, f"{taken}, which has no latest start"
            return
        # Any other reservation may be ahead of this one, and keep its room for ever.
        others = [
            each for other in self._earlier if other is not reserved for each in other.members
        ]
        others += (each for each in self._kept_for_retries if each.pod.uid != holder.uid)
        ahead = [Holder(replace(p, uid="", runtime_limit=0), its_node) for p, its_node in others]
        # An admitted pod may be expected on any of its nodes.
        nodes = {its_node for _, its_node in reserved.members if its_node}
        ahead += [Holder(each.pod, name) for each in before if not each.node for name in nodes]
        # The holder does not count on the end of its own gang or driver.
        blockers = [
            Holder(replace(each.pod, uid="", runtime_limit=0), each.node)
            if _may_need(holder, each.pod)
            else each
            for each in before
        ]
        latest = self._latest_start(limits, reserved, blockers + ahead)
        delay = self._latest_start(limits, reserved, after) - latest
        assert delay <= 0 or latest == math.inf, f"{taken}, and may delay it by {delay:g} s"
        if takes_room:
            self._stage.note("backfill by a gang" if gang_of(pod) else "backfill", pod.name)
        elif not levels_apart(pod, holder) and self._lacks_quota(limits, reserved, before):
            self._stage.note("backfill of quota", pod.name)

    def _may_go_first(self, limits, pod, holder):
        """Whether any rule of precedence might apply. Other tests cover the details of those."""
        if not (limits.has_queue_of(pod) and limits.has_queue_of(holder)):
            return True
        ours, theirs = levels_apart(pod, holder), levels_apart(holder, pod)
        is_offset = any(limits.own_property(level, "priority.offset") for level in ours + theirs)
        gang, staying, members = gang_of(pod), self._known.staying(), [pod]
        if gang:  # Its members claim a guarantee together.
            members = [each for each in self._known.pods.values() if gang_of(each) == gang]
            staying = [each for each in staying if gang_of(each) != gang]
        return (
            any(pod.uid == member.uid for each in self._earlier for member, _ in each.members)
            or pod.daemon
            or pod.driven_by
            or pod.priority > holder.priority
            or is_offset
            or gang_of(pod) in self._started_gangs | {gang_of(holder) or None}
            or any(
                _has_unused_guarantee(limits, q, each, staying) for q in ours for each in members
            )
        )

    def _latest_start(self, limits, reserved, holders):
        now = self._stage.clock()
        ends = [max(self._end_of(pod), now) for pod, _ in holders]
        nodes = {node for _, node in reserved.members}
        for moment in sorted({now, *ends} - {math.inf}):
            left = [each for each, end in zip(holders, ends, strict=True) if end > moment]
            if not self._lacks_quota(limits, reserved, left) and not any(
                self._lacks_room(reserved, left, node) for node in nodes
            ):
                return moment
        return math.inf

    def _end_of(self, pod):
        limit = pod.runtime_limit or self._given_limits.get(pod.uid, 0)
        start = pod.started_at or pod.bound_at or self._stage.clock()
        return min(gone_by(pod, limit, start), pod.gone_by if pod.terminating else math.inf)

    def _lacks_room(self, reserved, holders, name, resources=None):
        wanted = requested(pod for pod, node in reserved.members if node == name)
        if not (name and wanted):
            return False
        node = self._known.nodes.get(name)
        short = lacking(wanted, free_on(node, holders) if node else Counter())
        return bool(short & resources.keys() if resources else short)

    def _lacks_quota(self, limits, reserved, holders):
        holder, priced = reserved.members[0].pod, self._known.priced_at_worst(holders)
        for path, spec in limits.queues.items():
            if not is_under(holder, path):
                continue
            inside = [pod for pod in priced if is_under(pod, path)]
            own = [pod for pod in inside if pod.submission.user == holder.submission.user]
            in_use = [(False, inside, limits.max(path))]
            in_use += [(True, own, limit.max) for limit in spec.limits]
            for is_users, pods, most in in_use:
                is_reserved = (path, is_users) in reserved.limits
                if is_reserved and not fits(reserved.cost, requested(pods), most):
                    return True
        return False


def _may_need(holder, pod):
    is_its_driver = holder.driven_by and holder.driven_by == pod.drives
    return is_its_driver or (gang_of(holder) and gang_of(holder) == gang_of(pod))


def _has_unused_guarantee(limits, level, pod, staying):
    used = requested(each for each in staying if each.node and is_under(each, level))
    return any(
        name not in ("cpu", GPU) or 0 < pod.requests.get(name, 0) <= amount - used[name]
        for name, amount in limits.guaranteed(level).items()
    )
