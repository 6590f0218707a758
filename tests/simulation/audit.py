"""Compares the stored rows and history with the pods and nodes."""

from collections import Counter, defaultdict

from scheduler.core.api.rows import CauseKind, LogKind, TaskState
from tests.simulation.devices import node_of
from tests.simulation.features import DEVICE
from tests.simulation.knowledge import Holder, is_metered, requested

WAITING = "waiting"
STARTED = TaskState.BOUND, TaskState.ASSUMED, TaskState.ADMITTED


def check_rows(database, known):
    """For a database that has taken every report so far."""
    rows = database.rows
    holders = _holders(rows["tasks"], known)
    payers = {uid for uid, row in rows["tasks"].items() if DEVICE in row.requests}
    costs = {pod.uid: pod for pod in known.priced(holders, payers)}
    _check_tasks(rows["tasks"], known, {pod.uid: node for pod, node in holders}, costs)

    on_nodes, in_queues, by_users = defaultdict(list), defaultdict(list), defaultdict(list)
    for pod, node in holders:
        on_nodes[node].append(pod)
        if is_metered(pod):
            by_users[pod.submission.user].append(costs[pod.uid])
            path = pod.submission.queue
            while path:
                in_queues[path].append(costs[pod.uid])
                path = path.rpartition(".")[0]
    _check_nodes(rows["nodes"], known, on_nodes)
    _agree(
        "queues",
        {path: row.allocated for path, row in rows["queues"].items() if row.allocated},
        {path: requested(pods) for path, pods in in_queues.items()},
    )
    users = (row for row in rows["trackers"].values() if row.kind is CauseKind.USER)
    _agree(
        "users",
        {row.name: row.levels["root"].used for row in users},
        {user: requested(pods) for user, pods in by_users.items()},
    )
    _agree(
        "applications",
        {name: row.queue for (_, name), row in rows["applications"].items()},
        {row.application: row.queue for row in rows["tasks"].values() if row.queue},
    )
    _agree(
        "open intervals",
        {each.uid: each.requests for each in database.open_intervals()},
        {pod.uid: pod.requests for pod in in_queues["root"] if pod.node},
    )
    for uid, reservation in rows["reservations"].items():
        waits = uid in rows["tasks"] and not rows["tasks"][uid].node
        assert waits, f"a reservation is stored for {reservation.name}, which does not wait"


def _holders(tasks, known):
    """Once a pod's claims are answered, only the leader knows whether it still has its node.

    A pod whose claim an earlier attempt reserved can get that claim's node with no decision at all.
    """
    holders = known.holders()
    held = {pod.uid for pod, _ in holders}
    reserved = {
        consumer.uid: node_of(claim.allocation)
        for claim in known.claims.values()
        for consumer in claim.reserved_for
    }
    return holders + [
        Holder(known.pods[uid], node)
        for uid, node in dict.fromkeys([*known.prepared.items(), *reserved.items()])
        if uid not in held and uid in known.pods and uid in tasks
        if (tasks[uid].state, tasks[uid].node) == (TaskState.ASSUMED, node)
    ]


def _without_devices(amounts):
    return {name: amount for name, amount in amounts.items() if not name.startswith(DEVICE)}


def _check_nodes(rows, known, on_nodes):
    """An admitted pod that is not yet bound may hold room on the one node that is forecast."""
    _agree("nodes", {name: row.node for name, row in rows.items()}, known.nodes)
    unbound, forecast = requested(on_nodes[""]), Counter()
    for name, row in rows.items():
        stored, placed = Counter(_without_devices(row.allocated)), requested(on_nodes[name])
        forecast += stored - placed
        is_right = placed <= stored and forecast <= unbound
        assert is_right, f"the stored nodes say {row.allocated}, not {placed}: {name}"


def _check_tasks(rows, known, held, costs):
    def cost(uid, amounts):
        """What a waiting pod's claim will cost is known only once that claim has been seen."""
        return amounts if uid in held else _without_devices(amounts)

    def state_of(pod):
        if pod.uid not in held:
            return WAITING
        if pod.node:
            return TaskState.BOUND
        return TaskState.ASSUMED if held[pod.uid] else TaskState.ADMITTED

    def stored(row):
        state = row.state if row.state in STARTED else WAITING
        return row.name, state, row.node, cost(row.uid, row.requests)

    def real(pod):
        requests = costs.get(pod.uid, pod).requests
        return pod.name, state_of(pod), held.get(pod.uid, ""), cost(pod.uid, requests)

    _agree(
        "tasks",
        {uid: stored(row) for uid, row in rows.items()},
        {uid: real(pod) for uid, pod in known.pods.items() if is_metered(pod)},
    )


def check_history(database, referee, truth, unbroken_since):
    """`unbroken_since` is the start of the last term. Earlier reports may have been lost."""
    staying = {pod.uid for pod in truth.pods() if not pod.terminating}
    recorded = Counter(row.victim.uid for row in database.evictions)
    assert recorded <= referee.asked_to_evict, "the history has an eviction that nobody asked for"
    assert staying.isdisjoint(recorded), "the history has an eviction of a pod that still runs"
    for interval in database.intervals.values():
        ordered = interval.ended is None or interval.started <= interval.ended
        assert ordered, f"the history has an interval that ends before it starts: {interval}"
    if any(entry.change == "gap" for entry in database.log):
        return
    assert database.evictions_due <= recorded.keys(), "the history lacks an eviction, with no gap"
    last = {
        entry.subject: entry.change
        for entry in database.log
        if entry.kind is LogKind.TASK and entry.at > unbroken_since
    }
    tasks = database.rows["tasks"]
    _agree(
        "last events",
        last,
        {uid: tasks[uid].state if uid in tasks else TaskState.FINISHED for uid in last},
    )


def _agree(what, stored, real):
    if stored != real:
        key = min(key for key in {*stored, *real} if stored.get(key) != real.get(key))
        raise AssertionError(f"the stored {what} say {stored.get(key)}, not {real.get(key)}: {key}")
