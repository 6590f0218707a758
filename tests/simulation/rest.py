"""What must hold once the faults have stopped and the cluster has come to rest."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from scheduler.core.api.objects.cluster import DisruptionBudget
from scheduler.core.api.objects.pod import QUOTA_GATE
from scheduler.core.api.objects.workloads import Job
from scheduler.core.api.rows import ReservationKind, TaskState
from tests.simulation import drivers
from tests.simulation.knowledge import (
    Holder,
    app_of,
    gang_of,
    gang_size,
    has_started,
    has_task_groups,
    is_metered,
    is_ours,
    nominated_ahead_of,
    path_of,
    places,
)


class ClusterAtRest:
    """The cluster's own pods and nodes. Only reservations and messages come from the scheduler."""

    def __init__(self, truth, limits, rows):
        self.truth, self.limits, self.rows = truth, limits, rows
        self.pods, self.nodes = truth.pods(), truth.nodes()
        self.started = [pod for pod in self.pods if has_started(pod)]
        self.staying = [pod for pod in self.started if not pod.terminating]
        self.budgets = truth.server.listed(DisruptionBudget)
        self.jobs = {job.uid: job for job in truth.server.listed(Job)}

    def message(self, pod):
        return self.rows["tasks"][pod.uid].message

    def succeeded(self, member):
        job = member.controller and self.jobs.get(member.controller.uid)
        return job.succeeded if job else 0

    def holders(self, pod):
        """What takes room on the nodes, as far as this pod is concerned."""
        placed = [Holder(each, each.node) for each in self.started if each.node]
        return placed + nominated_ahead_of(pod, self.pods)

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
        """Reserved resources count as used, except for the reservation's own holder."""
        first = starters[0]
        others = [row for row in self.rows["reservations"].values() if self._holds_back(row, first)]
        reserved = [replace(self.truth.pod(row.name), requests=row.requests) for row in others]
        if self.limits.passed_by(starters, [*self.started, *reserved]):
            return False
        if self.is_over_drivers_share(first):
            return False
        closed = {node for row in others for node in row.nodes}
        nodes = [node for node in self.nodes if node.name not in closed]
        if places(first, nodes, self.holders(first)) >= len(starters):
            return True
        return not is_ours(first) and not closed and not self._keeps_its_gate_until_it_fits(first)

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
        accepted = self.limits.has_queue_of(pod)
        return accepted and not self.limits.is_paused(pod) and set(pod.gates) <= {QUOTA_GATE}

    def _holds_back(self, reservation, pod):
        holder = self.truth.pod(reservation.name)
        if gang_of(pod):
            return gang_of(holder) != gang_of(pod)
        return app_of(holder) != app_of(pod)

    def _keeps_its_gate_until_it_fits(self, pod):
        def may_be_within_a_guarantee(other):
            return is_metered(other) and any(map(self.limits.guaranteed, path_of(other)))

        return (
            gang_of(pod)
            or any(gang_of(other) and not other.node for other in self.staying)
            or any(
                other.node and other.priority < pod.priority and may_be_within_a_guarantee(other)
                for other in self.started
            )
        )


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
