"""Checks each decision against what its leader could know, and the outcome against the cluster."""

import re
from collections import Counter, defaultdict

from scheduler.cluster.port import Term
from scheduler.cluster.simulator.writes import subject_of
from scheduler.core.api.decisions import (
    Admit,
    Bind,
    DeletePlaceholder,
    Evict,
    Fail,
    Nominate,
    RecordEvent,
    RecordJobEvent,
    ReserveClaims,
    SetCondition,
)
from scheduler.core.api.events import Gone, Refused, Seen, Write
from scheduler.core.api.objects.pod import Pod
from tests.simulation import devices, drivers, evictions, runtimes, topology
from tests.simulation.backfill import BackfillChecker
from tests.simulation.gangs import GangChecker
from tests.simulation.knowledge import (
    Holder,
    Knowledge,
    app_of,
    gang_of,
    gang_size,
    is_ours,
    nominated_ahead_of,
    requested,
    room_of,
)
from tests.simulation.limits import Limits, fits
from tests.simulation.overbooking import Overbooking
from tests.simulation.spending import Spending

RULES = "guarantee", "higher priority", "over its max", "DaemonSet", "lacked a member", "fair share"
REPORTS = RecordEvent, RecordJobEvent, SetCondition  # These decisions only say what is happening.


class Referee:
    def __init__(self, stage, truth, core):
        self._stage, self._truth, self._core = stage, truth, core
        self.overbooking = Overbooking(truth)
        self.split_gangs = topology.SplitGangs(truth)
        self.devices_in_use = devices.DevicesInUse(truth)
        self.limits = None
        self.actions = 0
        self.asked_to_evict = Counter()
        self._begin_term()

    def excuse(self, pod):
        """A Lease does not fence writes, so one may be applied after the next leader's list."""
        for check in (self.overbooking, self.split_gangs, self.devices_in_use):
            check.excuse(pod)

    def check_the_cluster(self):
        self.overbooking.check()
        if self._stage.features.racks:
            self.split_gangs.check()
        if self._stage.features.claims:
            self.devices_in_use.check()

    def follow_windows(self):
        """A pod that waits for its claims gives up its node once a window closes that to it."""
        known = self.known
        for uid in known.awaiting_claims & known.pods.keys() if self._stage.features.time else ():
            pod, node = known.pods[uid], known.nodes.get(known.prepared.get(uid))
            limit = pod.runtime_limit or runtimes.due_limit(self._limits_when_prepared[uid], pod)
            if node and runtimes.closing_window(self.limits, node, pod, limit, self._stage.clock()):
                known.awaiting_claims.discard(uid)

    def _begin_term(self):
        self.known = Knowledge()
        self._devices = devices.DeviceChecker(self._stage, self.known)
        self._gangs = GangChecker(self._stage, self.known, self._truth)
        self._backfill = BackfillChecker(self._stage, self.known, self._core)
        self.spending = Spending(self._stage.clock, self.known)
        self._evicting = set()
        self._preemptors = set()
        self._limits_when_prepared = {}  # By the UID of each pod whose claims have been reserved.
        self.seen_evicted = set()  # Since the last report.
        self._deleted_placeholders = []  # Deleted placeholders, whose quota a member may inherit.

    def put_in_force(self, revision):
        self.limits = Limits(revision, self._stage.clock)
        self.overbooking.allow(self.limits)
        self.spending.follow(self.limits)

    def hear(self, news):
        self.spending.count()
        self._backfill.before_a_cycle()
        for each in news:
            if each in (Term.ELECTED, Term.DEPOSED):
                self._begin_term()
            elif each is Term.SYNCED:
                self.spending = Spending(self._stage.clock, self.known)
                self.spending.follow(self.limits)
            self.known.hear(each)
            self._gangs.hear(each)
            self._devices.hear(each)
            self.actions += isinstance(each, Refused)  # A refusal starts a back-off.
            match each:
                case Seen(Pod(uid=uid, terminating=True)) if uid in self._evicting:
                    self._see_evicted(uid)
                case Gone(kind, uid) if kind is Pod and uid in self._evicting:
                    self._see_evicted(uid)
                case Refused(Write.EVICTION, uid):
                    self._evicting.discard(uid)

    def _see_evicted(self, uid):
        self._evicting.remove(uid)
        self.seen_evicted.add(uid)

    def judge(self, decisions):
        assert not (decisions and self.known.is_stale), "a decision is made on stale news"
        self._backfill.after_a_cycle()
        self.follow_windows()
        prepared = self._take_prepared_binds(decisions)
        self._gangs.judge_starts([each for each in decisions if each not in prepared])
        for decision in decisions:
            # The core's copy of a pod has its reading of the PodGroup filled in.
            pod = self.known.pods.get(subject_of(decision).uid, subject_of(decision))
            detail = getattr(decision, "node", "") or getattr(decision, "message", "")
            self._stage.note(type(decision).__name__, pod.name, detail)
            self.actions += not isinstance(decision, REPORTS)
            match decision:
                case Bind(_, node, admission, limit):
                    self._judge_admission(pod, admission)
                    self._devices.judge_bind(pod, node)
                    self._judge_runtime(pod, node, limit, is_prepared=decision in prepared)
                    if decision not in prepared:
                        self._judge_start(pod, node, limit)
                        self.known.starting[pod.uid] = node
                case Admit(_, admission, narrowing, limit):
                    self._judge_admission(pod, admission)
                    self.known.narrowings[pod.uid] = narrowing
                    if narrowing:
                        self._stage.note("affinity is narrowed", pod.name)
                    self._judge_runtime(pod, "", limit)
                    self._judge_start(pod, "", limit)
                    self.known.starting[pod.uid] = ""
                case ReserveClaims(_, ((claim, chosen),)):
                    self._devices.judge_reservation(decision)
                    node = devices.node_of(chosen or claim.allocation)
                    self._limits_when_prepared[pod.uid] = self.limits
                    self._judge_start(pod, node, runtimes.due_limit(self.limits, pod))
                    self.known.prepared[pod.uid] = node
                    self.known.awaiting_claims.add(pod.uid)
                case Evict(_, message):
                    self._judge_eviction(pod, message)
                case Nominate(_, node):
                    assert is_ours(pod), f"{pod.name} is nominated, and is another scheduler's"
                    if node:
                        self._preemptors.add(pod.uid)
                case DeletePlaceholder():
                    is_placeholder = pod.placeholder or pod.demand_of
                    assert is_placeholder, f"{pod.name} is deleted, and is no placeholder"
                    if pod in self.known.staying():
                        self._deleted_placeholders.append(pod)
                    self.known.removing.add(pod.uid)
                case Fail():
                    assert pod.gang, f"{pod.name} is failed, and is in no gang"
                    assert pod.gang.hard, f"{pod.name} is failed, and its gang is Soft"
        victims = [each.pod for each in decisions if isinstance(each, Evict)]
        self._judge_disruption_budgets(victims)
        self._gangs.judge_evictions(victims)
        self.split_gangs.expect_to_go(victims)
        self._judge_reclaims([each for each in decisions if isinstance(each, Evict)])

    def _take_prepared_binds(self, decisions):
        """The Binds of pods whose start was judged when their claims were reserved."""
        known = self.known
        binds = [each for each in decisions if isinstance(each, Bind)]
        binds = [each for each in binds if known.prepared.pop(each.pod.uid, None) == each.node]
        known.starting |= {each.pod.uid: each.node for each in binds}
        return binds

    def _judge_admission(self, pod, admission):
        who, charged = pod.submission, (admission.queue, admission.application, admission.user)
        assert charged == (who.queue, app_of(pod), who.user), f"{pod.name} is charged amiss"

    def _judge_runtime(self, pod, node, given, *, is_prepared=False):
        """A pod's limit is decided with its node, which is before its claims are written."""
        if self._stage.features.time:
            limits = self._limits_when_prepared[pod.uid] if is_prepared else self.limits
            runtimes.judge_limit(limits, pod, given)
            runtimes.judge_windows(self._stage, self.known, self.limits, pod, node, given)
            if given:
                self._stage.note("limit is given", pod.name, given)

    def _judge_spending(self, pod):
        """A DaemonSet's pod and a running gang's replacement are exempt."""
        if (queue := self.spending.surely_spent(pod)) and not pod.daemon:
            gang = gang_of(pod)
            members = sum(gang_of(each) == gang for each in self.known.staying())
            is_replacement = gang and 0 < members < gang_size(pod)
            assert is_replacement, f"{pod.name} starts, and the budget of {queue} is spent"
            self._stage.note("replacement on a spent budget", pod.name)

    def _judge_start(self, pod, node, given_limit):
        known = self.known
        holders = known.holders()
        assert not pod.demand_of, f"the demand placeholder {pod.name} is started"
        assert all(pod.uid != each.pod.uid for each in holders), f"{pod.name} is started twice"
        assert gang_of(pod) or not self.limits.is_paused(pod), (
            f"{pod.name} starts in a paused queue"
        )
        if node:
            assert node in known.nodes, f"{pod.name} is sent to {node}, which has gone"
            used = requested(each.pod for each in holders if each.node == node)
            room = room_of(known.nodes[node])
            assert fits(pod.requests, used, room), f"{pod.name} overbooks {node}"
        topology.judge_start(known, pod, node)
        if not self._inherits(pod):
            self._judge_nominations(pod, node, holders)
            self._judge_drivers_share(pod, holders)
            *others, starter = known.priced_at_worst([*holders, Holder(pod, node)])
            self._judge_quota(starter, others)
            if self._stage.features.time:
                self._judge_spending(pod)
                self._backfill.judge(self.limits, pod, node, given_limit)

    def _judge_nominations(self, pod, node, holders):
        ahead = nominated_ahead_of(pod, self.known.pods.values())
        if node and any(each.node == node for each in ahead):
            self._stage.note("bind beside a nominated pod")
            used = requested(each.pod for each in holders + ahead if each.node == node)
            room = room_of(self.known.nodes[node])
            assert fits(pod.requests, used, room), f"{pod.name} takes a nominated pod's room"

    def _judge_drivers_share(self, pod, holders):
        """A preemptor keeps the share that it had, even if its victims were executors."""
        if pod.drives and pod.uid not in self._preemptors and not pod.nominated_node:
            others = drivers.surely_counted(self.known, holders, self._stage.clock())
            level = drivers.share_passed(self.limits, self.known.nodes.values(), pod, others)
            assert not level, f"{pod.name} passes the drivers' share of {level}"

    def _inherits(self, pod):
        """A member takes over its placeholder's quota, even if the limit has been cut since."""
        for bequest in self._deleted_placeholders:
            heir = app_of(bequest) == app_of(pod) and not pod.placeholder
            if heir and fits(pod.requests, Counter(), bequest.requests):
                self._deleted_placeholders.remove(bequest)
                self._stage.note("member replaces placeholder", pod.name)
                return True
        return False

    def _judge_quota(self, pod, holders):
        passed = self.limits.passed_by([pod], holders)
        assert not passed, f"{pod.name} passes {passed}"
        # Quota that has now been given to another can no longer be inherited.
        self._deleted_placeholders = [
            bequest
            for bequest in self._deleted_placeholders
            if bequest.uid in self.known.pods
            or not self.limits.passed_by([pod], [*holders, bequest])
        ]

    def _judge_eviction(self, victim, message):
        rule = next(rule for rule in RULES if rule in message)
        self._stage.note(f"eviction: {rule}")
        is_staying = victim in self.known.staying()
        assert is_staying, f"{victim.name} is evicted, and holds nothing or is leaving"
        assert not victim.daemon, f"{victim.name} is evicted, and belongs to a DaemonSet"
        if rule == "lacked a member":
            self._gangs.judge_recovery(victim, self.limits)
        elif rule == "fair share":
            name = re.match(r"Preempted by \S+/(\S+),", message)[1]
            preemptor = next(pod for pod in self.known.pods.values() if pod.name == name)
            self._preemptors.add(preemptor.uid)
            evictions.judge_fair_share(self.limits, preemptor, victim)
        self.known.removing.add(victim.uid)
        self._evicting.add(victim.uid)
        self.asked_to_evict[victim.uid] += 1

    def _judge_reclaims(self, evicts):
        """Judge the victims of each preemptor together, as they were before they were chosen."""
        plans = defaultdict(list)
        for evict in evicts:
            if named := re.match(r"Preempted by \S+/(\S+), .*guarantee", evict.message):
                plans[named[1]].append(evict.pod)
        chosen = [victim for victims in plans.values() for victim in victims]
        for name, victims in plans.items():
            preemptor = next(pod for pod in self.known.pods.values() if pod.name == name)
            self._preemptors.add(preemptor.uid)
            chosen = chosen[len(victims) :]
            reclaim = evictions.Reclaim(self.known, self.limits, self._stage.clock(), preemptor)
            reclaim.judge(victims, later_victims=chosen)

    def _judge_disruption_budgets(self, victims):
        """The Eviction API would refuse the excess, but the other victims would go in vain."""
        for budget in self.known.budgets.values() if victims else ():
            guarded = [pod for pod in victims if pod.ready and budget.selector.matches(pod.labels)]
            if guarded:
                self._stage.note("eviction under a budget")
                assert len(guarded) <= budget.allowed, f"evictions break the budget {budget.name}"
