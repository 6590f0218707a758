"""Compares the stored rows and history with the pods and nodes."""

from collections import Counter, defaultdict

from scheduler.core.api.rows import CauseKind, LogKind, TaskState
from tests.simulation.knowledge import is_metered, requested

WAITING = "waiting"
STARTED = TaskState.BOUND, TaskState.ASSUMED, TaskState.ADMITTED


def check_rows(database, known):
    """For a database that has taken every report so far."""
    rows, holders = database.rows, known.holders()
    _check_tasks(rows["tasks"], known, {pod.uid: node for pod, node in holders})

    on_nodes, in_queues, by_users = defaultdict(list), defaultdict(list), defaultdict(list)
    for pod, node in holders:
        on_nodes[node].append(pod)
        if is_metered(pod):
            by_users[pod.submission.user].append(pod)
            path = pod.submission.queue
            while path:
                in_queues[path].append(pod)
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


def _check_nodes(rows, known, on_nodes):
    """An admitted pod that is not yet bound may hold room on the one node that is forecast."""
    _agree("nodes", {name: row.node for name, row in rows.items()}, known.nodes)
    unbound, forecast = requested(on_nodes[""]), Counter()
    for name, row in rows.items():
        stored, placed = Counter(row.allocated), requested(on_nodes[name])
        forecast += stored - placed
        is_right = placed <= stored and forecast <= unbound
        assert is_right, f"the stored nodes say {row.allocated}, not {placed}: {name}"


def _check_tasks(rows, known, held):
    def state_of(pod):
        if pod.uid not in held:
            return WAITING
        if pod.node:
            return TaskState.BOUND
        return TaskState.ASSUMED if held[pod.uid] else TaskState.ADMITTED

    _agree(
        "tasks",
        {
            uid: (row.name, row.state if row.state in STARTED else WAITING, row.node, row.requests)
            for uid, row in rows.items()
        },
        {
            uid: (pod.name, state_of(pod), held.get(uid, ""), pod.requests)
            for uid, pod in known.pods.items()
            if is_metered(pod)
        },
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
