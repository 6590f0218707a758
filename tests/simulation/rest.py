"""What must hold once the faults have stopped and the cluster has come to rest."""

from collections import Counter, defaultdict
from itertools import combinations_with_replacement

from msgspec.structs import replace

from scheduler.core.api.objects.cluster import DisruptionBudget
from scheduler.core.api.objects.devices import ResourceClaim, ResourceSlice
from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.core.api.objects.workloads import Job
from scheduler.core.api.rows import ReservationKind, TaskState
from tests.simulation import devices, drivers, runtimes
from tests.simulation.costs import all_priced, claim_keys, flavor_of, priced, shared_claim_of
from tests.simulation.features import DEVICE, FLAVORS
from tests.simulation.knowledge import (
    Holder,
    accepts,
    app_of,
    free_on,
    gang_of,
    gang_size,
    has_started,
    has_task_groups,
    is_metered,
    is_ours,
    lacking,
    nominated_ahead_of,
    path_of,
    requested,
    selects,
)


class ClusterAtRest:
    """The cluster's own pods and nodes. Only reservations and messages come from the scheduler.

    A started pod's requests are its cost here, and a node's devices are one of its resources.
    """

    def __init__(self, truth, referee, rows):
        self.truth, self.limits, self.rows = truth, referee.limits, rows
        known, self._spending, self._now = referee.known, referee.spending, truth.timeline.now()
        self.pods = truth.pods()
        self.claims = {claim.key: claim for claim in truth.server.listed(ResourceClaim)}
        self.nodes = list(map(self._with_devices, truth.nodes()))
        # Only the leader's past says which flavor a pod keeps after its node has gone.
        self.started = known.priced(Holder(p, p.node) for p in self.pods if has_started(p))
        self.staying = [pod for pod in self.started if not pod.terminating]
        self.budgets = truth.server.listed(DisruptionBudget)
        self.jobs = {job.uid: job for job in truth.server.listed(Job)}

    def _with_devices(self, node):
        """A device that is in use still counts after its driver has withdrawn it."""
        slices = (
            each for each in self.truth.server.listed(ResourceSlice) if each.node == node.name
        )
        found = {(each.driver, each.pool, d.name) for each in slices for d in each.devices}
        for claim in self.claims.values():
            found |= {each for each in devices.held_by(claim.allocation) if each[1] == node.name}
        return replace(node, allocatable={**node.allocatable, DEVICE: len(found)})

    def placements(self, starters):
        """Yield each choice of nodes that the pods' own rules allow, with the pods priced on it."""
        first = starters[0]
        nodes = [node for node in self.nodes if accepts(node, first) and self._is_open(node, first)]
        shared = self.claims.get(f"default/{shared_claim_of(first)}")
        if shared and shared.allocation:
            nodes = [node for node in nodes if node.name == devices.node_of(shared.allocation)]
        unpaid = () if shared and shared.allocation else self.claims
        label, domains = first.topology.required, self._domains_of_its_gang(first)
        for chosen in combinations_with_replacement(nodes, len(starters)):
            used = {node.labels.get(label) for node in chosen} | domains
            if len(used) == 1 and not (shared and len({node.name for node in chosen}) > 1):
                yield chosen, all_priced(((first, [flavor_of(node)]) for node in chosen), unpaid)

    def has_a_closed_node(self, pod):
        return not all(self._is_open(node, pod) for node in self.nodes)

    def _is_open(self, node, pod):
        return not runtimes.closing_window(self.limits, node, pod, self._limit_of(pod), self._now)

    def _limit_of(self, pod):
        return pod.runtime_limit or runtimes.due_limit(self.limits, pod)

    def _domains_of_its_gang(self, pod):
        if not (label := pod.topology.required):
            return set()
        peers = [p for p in self.staying if gang_of(p) == gang_of(pod) and p.uid != pod.uid]
        return {
            node.labels.get(label)
            for node in self.nodes
            for peer in peers
            if (peer.node == node.name if peer.node else selects(peer, node))
        }

    def message(self, pod):
        return self.rows["tasks"][pod.uid].message

    def succeeded(self, member):
        job = member.controller and self.jobs.get(member.controller.uid)
        return job.succeeded if job else 0

    def holders(self, pod):
        """What takes room on the nodes, as far as this pod is concerned."""
        placed = [Holder(each, each.node) for each in self.started if each.node]
        return placed + nominated_ahead_of(pod, self.pods)

    def admitted(self):
        """The pods that have lost their gate, and that their own scheduler has yet to bind."""
        return [pod for pod in self.pods if has_started(pod) and not (pod.node or pod.terminating)]

    def waiting(self):
        """Yield each set of pods that may start together and need no other to start with them."""
        gangs = defaultdict(list)
        for pod in filter(self._is_eligible, self.pods):
            gangs[gang_of(pod)].append(pod)
        running = set(map(gang_of, self.staying))
        for gang, members in gangs.items():
            first = max(members, key=lambda pod: pod.requests["cpu"])
            if not gang or gang in running:
                yield from ([pod] for pod in members if not pod.placeholder)
                continue
            needed = max(gang_size(first) - self.succeeded(first), 1)
            # Placeholders make up the numbers of task groups. They are no larger than the members.
            if has_task_groups(first) or len(members) >= needed:
                yield [first] * needed

    def can_start(self, starters):
        """Reserved resources count as used, except for their holder and for pods that backfill."""
        first = starters[0]
        others = [row for row in self.rows["reservations"].values() if self._holds_back(row, first)]
        backfilled = [row for row in others if self._may_backfill(row, first)]
        others = [row for row in others if row not in backfilled]
        reserved = [replace(self.truth.pod(row.name), requests=row.requests) for row in others]
        charged = [*map(_on_any_flavor_if_unbound, self.started), *reserved]
        if self.is_over_drivers_share(first):
            return False
        closed = {node for row in others for node in row.nodes}
        keeps_its_gate = closed or backfilled or self._keeps_its_gate_until_it_fits(first)
        needs_no_room = not (is_ours(first) or keeps_its_gate)
        if needs_no_room and not self.limits.passed_by([priced(first, *FLAVORS)], charged):
            return True
        # A flavor is of use to a pod only if one of its nodes could hold that pod.
        holders = [] if needs_no_room else self.holders(first)
        return any(
            not self.limits.passed_by(pods, charged) and _have_room(nodes, pods, holders)
            for nodes, pods in self.placements(starters)
            if closed.isdisjoint(node.name for node in nodes)
        )

    def is_over_drivers_share(self, pod):
        others = drivers.without_executors([each for each in self.started if each.node])
        others += [each for each in self.started if each.drives and not each.node]
        return pod.drives and drivers.share_passed(self.limits, self.nodes, pod, others)

    def is_protected_by_a_budget(self, pods):
        return any(
            sum(pod.ready and budget.selector.matches(pod.labels) for pod in pods) > budget.allowed
            for budget in self.budgets
        )

    def _is_eligible(self, pod):
        if has_started(pod) or not is_metered(pod) or pod.terminating or pod.problem:
            return False
        claims = map(self.claims.get, claim_keys(pod))
        if not all(claim and not claim.terminating for claim in claims):
            return False
        accepted = self.limits.has_queue_of(pod) and not runtimes.asks_too_much(self.limits, pod)
        if "budget" in self.message(pod) and self._spending.may_be_spent(pod):
            return False
        return accepted and not self.limits.is_paused(pod) and set(pod.gates) <= {QUOTA_GATE}

    def _may_backfill(self, reservation, pod):
        """It must end in time, and leave the holder within the limits on applications."""
        gone_by = runtimes.gone_by(pod, self._limit_of(pod), self._now)
        if not reservation.latest_start or gone_by >= reservation.latest_start:
            return False
        return self.limits.has_room_for_application(
            self.truth.pod(reservation.name), [*self.started, pod]
        )

    def _holds_back(self, reservation, pod):
        holder = self.truth.pod(reservation.name)
        if gang_of(pod):
            return gang_of(holder) != gang_of(pod)
        return app_of(holder) != app_of(pod)

    def _keeps_its_gate_until_it_fits(self, pod):
        def may_take_its_room_back(other):
            shares = self.limits.inherited_property(other, "preemption.borrowed") == "fairshare"
            return is_metered(other) and (
                shares or any(map(self.limits.guaranteed, path_of(other)))
            )

        return (
            gang_of(pod)
            or self.has_a_closed_node(pod)
            or any(gang_of(other) and not other.node for other in self.staying)
            or any(
                other.node and other.priority < pod.priority and may_take_its_room_back(other)
                for other in self.started
            )
        )


def _have_room(nodes, pods, holders):
    for node in nodes:
        wanted = requested(pod for pod, its in zip(pods, nodes, strict=True) if its is node)
        if lacking(wanted, free_on(node, holders)):
            return False
    return True


def _on_any_flavor_if_unbound(pod):
    """An admitted pod may hold quota for every flavor until it is bound."""
    by_flavor = {f"{name}@{flavor}": n for name, n in pod.requests.items() for flavor in FLAVORS}
    return pod if pod.node else replace(pod, requests={**pod.requests, **by_flavor})


def check_nothing_is_held_needlessly(truth, rows):
    for row in rows["reservations"].values():
        assert row.kind is ReservationKind.STARVATION, f"room is kept for {row.name} for ever"
    for pod in truth.pods():
        leaked = pod.placeholder and has_started(pod) and not pod.terminating
        assert not leaked, f"the placeholder {pod.name} holds its room for ever"
        is_nominated = is_ours(pod) and pod.nominated_node and not pod.terminating
        assert not is_nominated, f"{pod.name} is nominated to a node for ever"
    for row in rows["tasks"].values():
        pod = truth.pod(row.name)
        is_leaving = has_started(pod) and pod.terminating
        assert pod.node or is_leaving or row.message, f"{row.name} waits, and is not told why"


def check_jobs_that_fit_have_finished(cluster):
    """Whatever runs of a Job or a Spark application ends, so at rest the others must not fit."""
    unfinished = {pod.drives: pod.name for pod in cluster.pods if pod.drives}
    for uid, job in cluster.jobs.items():
        if not cluster.truth.manifest(job.name, Job).get("status", {}).get("conditions"):
            unfinished[uid] = job.name
    for starters in cluster.waiting():
        pod = starters[0]
        name = unfinished.get(pod.drives or pod.driven_by or pod.run)
        assert not (name and cluster.can_start(starters)), (
            f"the job {name} fits, and never finishes: {cluster.message(pod)}"
        )


def check_all_that_can_start_has(cluster):
    for starters in cluster.waiting():
        assert not cluster.can_start(starters), (
            f"{starters[0].name} could start, and waits for ever: {cluster.message(starters[0])}"
        )


def check_broken_gangs_have_ended(cluster):
    for replacement, *_ in cluster.waiting():
        gang, limits = gang_of(replacement), cluster.limits
        if not gang or has_task_groups(replacement):
            continue
        members = [pod for pod in cluster.staying if gang_of(pod) == gang]
        is_broken = 0 < len(members) < gang_size(replacement) - cluster.truth.succeeded[gang]
        is_exempt = (
            limits.inherited_property(replacement, "gang.recovery.timeout") == "0s"
            or limits.inherited_property(replacement, "preemption.policy") == "disabled"
            or cluster.is_protected_by_a_budget(members)
        )
        assert not is_broken or is_exempt, f"the gang {gang} is broken for ever"


def check_demand_is_shown(cluster):
    """A pod that keeps its gate for lack of nodes has one placeholder, and no other pod has any."""
    placeholders = [pod for pod in cluster.pods if pod.demand_of and not pod.terminating]
    for pod in placeholders:
        assert not pod.node, f"the demand placeholder {pod.name} is bound"
    shown = Counter(pod.demand_of for pod in placeholders)
    for pod in cluster.pods:
        row = cluster.rows["tasks"].get(pod.uid)
        if row and not is_ours(pod) and not pod.terminating:
            due = int(QUOTA_GATE in pod.gates and row.state is TaskState.UNSCHEDULABLE)
            assert shown[pod.uid] == due, f"{pod.name} has {shown[pod.uid]} demand placeholders"
