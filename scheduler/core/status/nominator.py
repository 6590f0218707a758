"""Keeps `status.nominatedNodeName` on our pods that wait for victims to leave or for volumes.

Autoscalers then keep that node. They buy no node for a nominated pod, so a plain reservation is
never shown this way.
"""

from scheduler.core.api.decisions import Nominate
from scheduler.core.api.rows import ReservationKind
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


class Nominator:
    def __init__(self, state: State) -> None:
        self._state = state
        self._written: dict[Task, str] = {}
        self._seen = -1

    def take_over(self) -> None:
        """Note what an earlier leader wrote, so that it is cleared if this one has no such plan."""
        for task in self._state.pods.tasks.values():
            if task.pod.nominated_node and not task.pod.node and not task.gate_mode:
                self._written[task] = task.pod.nominated_node

    def run(self) -> None:
        state = self._state
        if self._seen == state.scheduling_queue.version:
            return
        self._seen = state.scheduling_queue.version
        wanted = {task: task.node for task in state.pre_binds.slow}
        for reservation in state.reservations.values():
            if reservation.kind is ReservationKind.PREEMPTION:
                ours = reservation.node_by_task.items()
                wanted |= {t: node for t, node in ours if not (t.gate_mode or t.gated)}
        for task in [task for task in self._written if task not in wanted]:
            if task.waiting:
                state.decisions.add(Nominate(task.pod, ""))
            # The nomination of an assumed pod is cleared only if its bind is refused.
            if not task.charged or task.pod.node:
                del self._written[task]
        for task, node in wanted.items():
            if self._written.get(task) != node:
                self._written[task] = node
                state.decisions.add(Nominate(task.pod, node))
