"""Keeps a pod off the particular devices that another pod's reservation needs.

A reservation counts devices as it counts cores. That is not enough if its holder accepts only some
of a node's devices or asks for all of them, or if a pod can get a device by joining a claim. And it
is too much if the two pods select different devices that count as the same resource.
"""

from collections.abc import Iterable

from scheduler.core.api.objects.pod import Pod
from scheduler.core.api.rows import ReservationKind
from scheduler.core.framework.simulation import Simulation
from scheduler.core.nodes.columns import Mask
from scheduler.core.nodes.devices.claims import named_keys
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.state import State
from scheduler.core.state.task import Task


def preemptor_awaiting_claim(state: State, task: Task, ahead: Iterable[Reservation]) -> Pod | None:
    """A preemptor that waits for one of the task's claims to be cleared.

    A victim's replacement may name the victim's claim. If it started, the claim would keep its
    devices, and the replacement would be evicted in turn.
    """
    if not (keys := [key for key in named_keys(task.pod) if _is_being_vacated(state, key)]):
        return None
    devices, nodes = state.node_cache.devices, state.node_cache.nodes
    for other in (each for each in ahead if each.kind is ReservationKind.PREEMPTION):
        wanted = nodes.only(*(node for _, node in _members_with_devices(state, other)))
        if any((devices.nodes_for_claim(key) & wanted).any() for key in keys):
            return other.first.pod
    return None


def without_reserved(
    state: State, task: Task, candidates: Mask, respected: Iterable[Reservation]
) -> tuple[Mask, list[Pod]]:
    """The candidates that have devices for the task beside those of some reservations.

    Also returns the pods that hold devices on the candidates.
    """
    assert task.shape.devices
    slots = state.node_cache.nodes.slots
    holders = [
        (pod, node)
        for other in respected
        for pod, node in _members_with_devices(state, other)
        if candidates[slots[node]]
    ]
    if not holders:
        return candidates, []
    with Simulation(state) as simulation:
        for pod, node in holders:
            simulation.hold_devices(pod, node)
        left = candidates & state.node_cache.devices.fitting(task.shape.devices)
    return left, [pod for pod, _ in holders]


def wants_other_devices(state: State, task: Task, node: str) -> bool:
    """Whether the task can use none of the devices that the pods which hold a node can use."""
    devices = state.node_cache.devices
    if not task.shape.devices or node in state.foreign_nominations.on_node:
        return False
    ours = set(devices.candidates(task.shape.devices, node))
    holders = state.reservations.on_node.get(node, ())
    for other in (each for each in holders if task not in each.node_by_task):
        for shape in {each.shape for each, where in other.node_by_task.items() if where == node}:
            needs = None if not shape.devices or devices.filter.rejection(shape) else shape.devices
            if needs and ours.intersection(devices.candidates(needs, node)):
                return False
    return bool(ours)


def _members_with_devices(state: State, reservation: Reservation) -> list[tuple[Pod, str]]:
    members, nodes = reservation.node_by_task.items(), state.node_cache.nodes
    return [(task.pod, node) for task, node in members if task.shape.devices and nodes.get(node)]


def _is_being_vacated(state: State, key: str) -> bool:
    """Whether the claim has devices, and each of its pods has ended or is about to."""
    claims = state.node_cache.devices.claims
    claim = claims.get(key)
    if not claim.resources or not (consumers := claim.consumers):
        return False
    tasks = (state.pods.tasks.get(uid) for uid in consumers if uid in claims.pods)
    return all(task and task.leaving for task in tasks)
