"""How little quota a reservation of nodes can hold, and still be sure to have enough.

The pods that must leave its nodes free their quota when they do. Holding that much meanwhile would
only keep the queue's other pods off other nodes.
"""

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.resources import Resources, add, lacking, total
from scheduler.core.state import pricing
from scheduler.core.state.quota import Limit, LimitKey
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.state import State


def freed_anyway(state: State, reservation: Reservation) -> dict[LimitKey, Resources]:
    """For each limit, the least that is freed under it by the time that the nodes have room."""
    nodes, limits = state.node_cache.nodes, state.quota_tracker.limits(reservation.first.app)
    freed: dict[LimitKey, dict[str, int]] = {limit.key: {} for limit in limits}
    for name, room in reservation.requests_by_node.items() if limits else ():
        if nodes.get(name):
            slot = nodes.slots[name]
            gaps = lacking(total([room, nodes.used_on(slot)]), nodes.size_of(slot))
            gaps = {resource: gap for resource, gap in gaps.items() if resource in room}
            pods = [pod for pod in nodes.occupants[slot].values() if not pod.daemon]
            for limit in limits if gaps else ():
                amounts = _freed_under(state, limit, gaps, pods, slot)
                add(freed[limit.key], amounts)
                add(
                    freed[limit.key],
                    pricing.flavored(state, amounts, state.node_cache.flavors.of(name)),
                )
    return {key: amounts for key, amounts in freed.items() if amounts}


def _freed_under(
    state: State, limit: Limit, gaps: Resources, pods: list[Pod], slot: int
) -> Resources:
    """The least that is freed under a limit, whichever of a node's pods leave to close its gaps."""
    nodes, supply = state.node_cache.nodes, total(pod.requests for pod in pods)
    devices = nodes.devices.total_by_slot.get(slot, ())
    supply |= {r: amount for r, amount in nodes.used_on(slot).items() if r in devices}
    inside = [
        task.room
        for pod in pods
        if (task := state.pods.tasks.get(pod.uid)) and limit.covers(task.app)
    ]
    must_leave = total(each for each in inside if lacking(gaps, lacking(supply, each)))
    beyond_the_others = lacking(gaps, lacking(supply, total(inside)))
    return {r: max(must_leave.get(r, 0), beyond_the_others.get(r, 0)) for r in supply}
