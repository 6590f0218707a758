"""Shows autoscalers the gated pods that wait for nodes, since they ignore any pod with a gate.

Each such pod gets a demand placeholder, which is `Unschedulable`, uses no quota and is never bound.
"""

import hashlib
import heapq

from scheduler.core.api.decisions import CreateDemandPlaceholder, DeletePlaceholder, SetCondition
from scheduler.core.api.rows import TaskState
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

# A pod's cause may change for a moment, and a new leader takes a moment to try every pod.
GRACE = 2.0
_CHECK_AGAIN_AFTER = 30.0


class DemandSignaller:
    def __init__(self, state: State) -> None:
        self._state = state
        self._due_at: dict[str, float] = {}  # By the gated pod's UID.
        self._checks: list[tuple[float, str]] = []

    def run(self) -> None:
        state = self._state
        for uid in state.pods.take_gate_mode_changes():
            if self._lacks_nodes(uid) or state.demand_placeholders.of(uid):
                self._check_in(uid, GRACE if self._waiting(uid) else 0.0)
        for uid in state.demand_placeholders.take_changed_owners():
            is_new = self._lacks_nodes(uid) and state.demand_placeholders.of(uid)
            self._check_in(uid, 0.0 if is_new else GRACE)
        while self._checks and self._checks[0][0] <= state.now:
            moment, uid = heapq.heappop(self._checks)
            if self._due_at.get(uid) == moment:
                del self._due_at[uid]
                self._check(uid)

    def _check(self, uid: str) -> None:
        state, owner = self._state, self._lacks_nodes(uid)
        placeholders = sorted(state.demand_placeholders.of(uid), key=lambda pod: pod.name)
        existing = [pod for pod in placeholders if not pod.terminating]
        if not owner:
            state.decisions.add(*map(DeletePlaceholder, existing))
        elif not existing:
            # An earlier one that is still terminating keeps its name, so this needs another.
            seed = "".join([uid, *(pod.uid for pod in placeholders)])
            name = f"demand-{hashlib.sha256(seed.encode()).hexdigest()[:20]}"
            scheduler = state.options.scheduler_names[0]
            state.decisions.add(CreateDemandPlaceholder(name, owner.pod, scheduler))
            self._check_in(uid, _CHECK_AGAIN_AFTER)
        else:
            why = f"It stands for the gated pod {owner.pod.full_name}, which waits for a node"
            kept, *surplus = existing
            state.decisions.add(*map(DeletePlaceholder, surplus))
            if not kept.condition:
                state.decisions.add(SetCondition(kept, "Unschedulable", why))

    def _check_in(self, uid: str, seconds: float) -> None:
        moment = self._state.now + seconds
        if moment < self._due_at.get(uid, float("inf")):
            self._due_at[uid] = moment
            heapq.heappush(self._checks, (moment, uid))

    def _waiting(self, uid: str) -> Task | None:
        task = self._state.pods.tasks.get(uid)
        return task if task and task.waiting and task.gate_mode else None

    def _lacks_nodes(self, uid: str) -> Task | None:
        task = self._waiting(uid)
        return task if task and task.state is TaskState.UNSCHEDULABLE else None
