"""The share of each queue that Spark drivers with no running executor may hold."""

from collections import Counter

from tests.simulation.knowledge import is_under, path_of, requested, room_of

SHARE = 0.5
IDLE_AFTER = 300  # A driver with no waiting executor may stop counting after so many seconds.


def without_executors(pods):
    """The drivers among some started pods that have no executor among them."""
    served = {pod.driven_by for pod in pods}
    return [pod for pod in pods if pod.drives and pod.drives not in served]


def surely_counted(known, holders, now):
    return [
        driver
        for driver in without_executors([pod for pod, _ in holders])
        if not driver.terminating and driver.uid not in known.removing
        if now < driver.created + IDLE_AFTER
    ]


def share_passed(limits, nodes, driver, others):
    """The first level at which the driver would pass the share beside the others, if any."""
    cluster = sum((Counter(room_of(node)) for node in nodes), Counter())
    path = path_of(driver)
    for depth, level in enumerate(path):
        others_hold = requested(other for other in others if is_under(other, level))
        maxima = [limits.max(each) for each in path[depth:] if each in limits.queues]
        # One driver may always start, so a resource that no other holds does not count.
        for resource in driver.requests.keys() & others_hold.keys():
            held = others_hold[resource] + driver.requests[resource]
            named = [most[resource] for most in maxima if resource in most]
            if held > SHARE * min(named, default=cluster[resource]):
                return level
    return None
