"""Gauges by flavor. A cluster that has neither flavors nor accelerators has none."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily, Metric

from scheduler.core.api.quantity import to_number
from scheduler.core.api.resources import flavor_in, with_flavor
from scheduler.models import Node, Queue
from scheduler.services import capacity
from scheduler.services.capacity import Totals

# Undeclared flavors come from node labels, so nothing else limits how many there are.
MAX_FLAVORS = 50
_OTHERS = "(other)"
_STATES = ("used", "reserved", "stranded", "unavailable", "free")


def totals_by_flavor() -> dict[str, Totals]:
    """The flavors that have the fewest nodes share one entry, if there are too many."""
    if not Node.objects.have_flavors_or_accelerators():
        return {}
    groups = capacity.by_flavor(capacity.summarise(Node.objects.all()))
    largest_first = sorted(groups, key=lambda name: -len(groups[name]))
    if rest := [node for name in largest_first[MAX_FLAVORS:] for node in groups.pop(name)]:
        groups[_OTHERS] = rest
    return {name: Totals.of(members) for name, members in groups.items()}


def drop_unwanted_flavors(queues: list[Queue], flavors: Mapping[str, Totals]) -> None:
    """Keep a queue's use by flavor only for accelerators, and for what its quota names.

    Otherwise there would be a series for every queue, resource and flavor.
    """
    models = {
        with_flavor(resource, flavor)
        for flavor, totals in flavors.items()
        for resource in totals.accelerators
    }
    for queue in queues:
        wanted = models.union(queue.effective_max, queue.guaranteed)
        queue.allocated = {
            resource: amount
            for resource, amount in queue.allocated.items()
            if resource in wanted or not flavor_in(resource)
        }


def of_flavors(flavors: Mapping[str, Totals]) -> Iterator[Metric]:
    if not flavors:
        return

    def family(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"berthline_flavor_{name}", meaning, labels=["flavor", *labels])

    nodes = family("nodes", "Nodes.")
    free_nodes = family("free_nodes", "Nodes whose accelerators are all free.")
    allocatable = family("allocatable", "What the nodes offer. Cores, bytes or items.", "resource")
    allocated = family("allocated", "What is requested of them, in the same units.", "resource")
    accelerators = family("accelerators", "Accelerators in each state.", "resource", "state")
    for flavor, totals in flavors.items():
        nodes.add_metric([flavor], totals.nodes)
        if totals.accelerators:
            free_nodes.add_metric([flavor], totals.free_nodes)
        for resource, amount in totals.allocatable.items():
            requested = totals.allocated.get(resource, 0)
            allocatable.add_metric([flavor, resource], to_number(resource, amount))
            allocated.add_metric([flavor, resource], to_number(resource, requested))
        for resource, counts in totals.accelerators.items():
            for state in _STATES:
                accelerators.add_metric([flavor, resource, state], getattr(counts, state))
    yield from (nodes, free_nodes, allocatable, allocated, accelerators)
