"""Acts when a budget runs out, is renewed or is raised."""

from scheduler.core.api.past_use import PastUse
from scheduler.core.api.resources import total
from scheduler.core.cache import updates
from scheduler.core.framework.budget_limits import check_budget
from scheduler.core.state import pricing
from scheduler.core.state.reservations import Reservation
from scheduler.core.state.state import State


def add_past_use(state: State, past: PastUse) -> None:
    if state.meters.spends.overdue:
        state.scheduling_queue.activate_all()
    state.meters.add_past(past)
    state.journal.queues.update(state.queues.by_path)
    reconcile(state)


def hold_unread_budgets(state: State) -> None:
    """A budget whose earlier spend is not known may be spent, so no pod may start on it yet."""
    spends = state.meters.spends
    if spends.overdue != spends.unread.keys():
        spends.overdue = set(spends.unread)
        state.scheduling_queue.activate_all()


def reconcile(state: State) -> None:
    """Try the waiting pods again in each subtree for which a resource has closed or opened."""
    if not state.meters.spends.by_queue:
        return
    if not (changed := list(state.meters.spends.take_changed(state.meters.now))):
        return
    state.quota_tracker.limits_changed()
    for top in changed:
        state.journal.queues.add(top.path)
        for queue in state.queues.below(top):
            for eq_class in state.scheduling_queue.by_queue.get(queue, ()):
                state.scheduling_queue.activate(eq_class)
    for holder, reservation in list(state.reservations.items()):
        if _is_over_budget(state, reservation):
            updates.set_reservation(state, holder, None)
    state.scheduling_queue.notify()


def _is_over_budget(state: State, reservation: Reservation) -> bool:
    if reservation.within_quota:
        return False
    cost = total(pricing.cost_on(state, *each) for each in reservation.node_by_task.items())
    return check_budget(reservation.first, cost) is not None
