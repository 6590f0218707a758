"""Judges each decision against the simulated cluster's own pods, with none of the core's totals."""

from collections import Counter

from scheduler.cluster.port import Term
from scheduler.cluster.simulator import SimulatedCluster
from scheduler.core.decisions import Admit, Announce, Bind, DeletePlaceholder, Evict
from scheduler.core.events import Refused, Write
from scheduler.core.objects.cluster import Node
from scheduler.core.objects.pod import Pod

RULES = "guarantee", "higher priority", "over its max", "DaemonSet"


def specs_by_path(spec, above=""):
    path = f"{above}{spec.name}"
    yield path, spec
    for child in spec.children:
        yield from specs_by_path(child, f"{path}.")


def is_under(admission, path):
    return f"{admission.queue}.".startswith(f"{path}.")


def cpu(starts):
    return sum(pod.requests["cpu"] for pod, _, _ in starts)


class RefereedCluster(SimulatedCluster):
    def __init__(self, clock, store):
        super().__init__(clock)
        self._store = store
        self._in_flight = {}
        self._evicted = set()
        self._reprieved = set()
        self._swaps = Counter()
        self._gangs_begun = set()
        self.counts = Counter()

    def receive(self, timeout):
        news = super().receive(timeout)
        for each in news:
            if each is Term.DEPOSED:
                self._in_flight.clear()
                self._evicted.clear()
            elif isinstance(each, Refused) and each.write is Write.START:
                self._in_flight.pop(each.uid, None)
            elif isinstance(each, Refused):
                self._evicted.discard(each.uid)
                self._reprieved.add(each.uid)
        return news

    def carry_out(self, decisions):
        starters, victims = [], []
        for decision in decisions:
            self.counts[type(decision)] += 1
            match decision:
                case Bind(pod, node, admission):
                    self._judge_start(pod, node, admission)
                    starters.append(pod)
                case Admit(pod, admission):
                    self._judge_start(pod, "", admission)
                    starters.append(pod)
                case Evict(pod, message):
                    self._judge_eviction(pod, message)
                    victims.append(pod)
                case DeletePlaceholder(pod):
                    self._swaps[pod.submission.application] += 1
                case Announce(pod, "GangTimedOut"):
                    self._gangs_begun.add(pod.submission.application)
        self._judge_gangs(starters)
        self._judge_evicted_gangs(victims)
        super().carry_out(decisions)

    def _starts(self):
        """Every pod that holds room or quota, with its node and admission."""
        for pod in self.pods():
            node, admission = self._in_flight.get(pod.uid, ("", None))
            if pod.node or admission or pod.admission:
                yield pod, pod.node or node, pod.admission or admission

    def _staying(self):
        return [s for s in self._starts() if not s[0].terminating and s[0].uid not in self._evicted]

    def _queues(self):
        return dict(specs_by_path(self._store.revision().config.root))

    def _judge_start(self, pod: Pod, node, admission):
        before = list(self._starts())
        self._in_flight[pod.uid] = node, admission
        after = [*before, (pod, node, admission)]
        if node:
            room = self.server.get(Node, node).object.allocatable["cpu"]
            assert cpu(s for s in after if s[1] == node) <= room, f"{pod.name} overbooks {node}"
        if pod.task_group and not pod.placeholder and self._swaps[admission.application]:
            self._swaps[admission.application] -= 1
            return  # It inherits its placeholder's quota, even if that has been cut since.
        for path, spec in self._queues().items():
            if not is_under(admission, path):
                continue
            inside = [s for s in after if s[2] and is_under(s[2], path)]
            assert cpu(inside) <= spec.quota.max.get("cpu", cpu(inside)), (
                f"{pod.name} passes {path}"
            )
            for limit in spec.limits:
                own = cpu(s for s in inside if s[2].user == admission.user)
                assert own <= limit.max["cpu"], f"{pod.name} passes its user's limit in {path}"
            running = {s[2].application for s in inside[:-1]}
            if spec.quota.max_applications and admission.application not in running:
                assert len(running) < spec.quota.max_applications, f"{pod.name} is one too many"

    def _judge_gangs(self, starters):
        members = Counter(pod.submission.application for pod in starters if pod.gang)
        for pod in starters:
            if pod.gang and (app := pod.submission.application) not in self._gangs_begun:
                size = pod.gang.size or sum(group.members for group in pod.gang.groups)
                # It has begun after all if an eviction was refused, or lost in a restart.
                survivors = self._members(app) - {each.uid for each in starters}
                assert survivors or members[app] >= size, f"{app} starts in part"
                self._gangs_begun.add(app)
                self.counts["gangs"] += 1

    def _judge_evicted_gangs(self, victims):
        for victim in victims:
            if victim.gang and victim.gang.size and victim.uid not in self._reprieved:
                left = self._members(app := victim.submission.application)
                assert not 0 < len(left) < victim.gang.size, f"{app} is evicted in part"
                if not left and app in self._gangs_begun:
                    self._gangs_begun.remove(app)
                    self.counts["gangs evicted"] += 1

    def _members(self, app):
        return {pod.uid for pod, _, _ in self._staying() if pod.submission.application == app}

    def _judge_eviction(self, victim: Pod, message):
        staying = self._staying()
        self._evicted.add(victim.uid)
        self.counts[next(rule for rule in RULES if rule in message)] += 1
        if "guarantee" in message:
            floor = self._queues()[victim.admission.queue].quota.guaranteed.get("cpu", 0)
            used = cpu(s for s in staying if s[2] and s[2].queue == victim.admission.queue)
            assert used - victim.requests["cpu"] >= floor, (
                f"evicting {victim.name} breaks a guarantee"
            )
