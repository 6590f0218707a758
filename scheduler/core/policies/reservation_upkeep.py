"""Keeps what a reservation derives from the running pods up to date, before each pass."""

from copy import copy

from scheduler.core.cache import updates
from scheduler.core.framework.fit_checker import FitChecker
from scheduler.core.policies.latest_start import latest_start
from scheduler.core.policies.reserved_quota import freed_anyway
from scheduler.core.state.equivalence_class import EquivalenceClass
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.state import State


def follow_departures(state: State) -> None:
    """Hold what pods have freed, before others can take it.

    A pod that leaves a reserved node frees quota that the reservation had counted on. One that ends
    early brings the latest start forward, and so does quota that becomes free in any other way.
    """
    reservations = state.reservations
    on_vacated_nodes = (reservations.on_node.get(node, ()) for node in reservations.vacated_nodes)
    changed = {each for on_node in on_vacated_nodes for each in on_node}
    everything, reservations.latest_starts_outdated = reservations.latest_starts_outdated, False
    reservations.vacated_nodes.clear()
    for holder, each in list(reservations.items()) if changed or everything else ():
        if not each.nominated and (everything or each in changed):
            update(state, holder, each)


def update(state: State, holder: EquivalenceClass, reservation: Reservation) -> None:
    freed = freed_anyway(state, reservation) if reservation.requests_by_node else {}
    latest = (
        latest_start(state, reservation, FitChecker(state, holder)) if state.end_times else None
    )
    if (freed, latest) != (reservation.freed_anyway, reservation.latest_start):
        updated = copy(reservation)
        updated.freed_anyway, updated.latest_start = freed, latest
        updates.set_reservation(state, holder, updated)
