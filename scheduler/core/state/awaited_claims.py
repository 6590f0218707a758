"""A victim's devices are free only once the claim controller has cleared its claims."""

from collections.abc import Mapping

from scheduler.core.state.reservations import Reservation
from scheduler.core.state.state import State
from scheduler.core.state.task import Task

_PATIENCE = 120.0


def awaited_until(state: State, node_by_task: Mapping[Task, str]) -> float:
    """For how long some pods may keep their nodes while claims there are cleared, or else zero."""
    devices, nodes = state.node_cache.devices, state.node_cache.nodes
    if not devices.clearing:
        return 0.0
    wanted = nodes.only(*(node for task, node in node_by_task.items() if task.shape.devices))
    deadlines = (
        since + _PATIENCE
        for key, since in devices.clearing.items()
        if since + _PATIENCE > state.now and (devices.nodes_freed_by(key) & wanted).any()
    )
    return max(deadlines, default=0.0)


def awaits_claims(state: State, reservation: Reservation) -> bool:
    return reservation.nominated and bool(awaited_until(state, reservation.node_by_task))
