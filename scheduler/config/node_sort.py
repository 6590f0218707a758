"""Reading and naming a partition's `nodesortpolicy`."""

from contextlib import suppress

from scheduler.config import settings
from scheduler.config.amounts import pods_can_request
from scheduler.config.cursor import Cursor
from scheduler.config.problems import BadValueError, quoted
from scheduler.core.api.config import NodeSort
from scheduler.core.api.quantity import MAX_AMOUNT

DEFAULT_POLICY = "default"

_KEYS = {"type": "binpacking", "resourceweights": "weights"}


def read_node_sort(at: Cursor) -> NodeSort | None:
    """None if the file gives neither a type nor a weight."""
    fields = at.fields(_KEYS)
    kind = fields["type"].choice(("fair", "binpacking"))
    weights = {}
    for resource, entry in settings.by_resource(fields["resourceweights"]):
        weights[resource] = entry.parsed(_weight) or 0.0
        if not pods_can_request(resource):
            message = f"no pod can ask for {quoted(resource)}, so it has no effect"
            entry.warn(message, settings.resource_hint(entry, resource))
    if not (kind or weights):
        return None
    return NodeSort(kind == "binpacking", weights or NodeSort().weights)


def policy_name(sort: NodeSort | None) -> str:
    if sort is None:
        return DEFAULT_POLICY
    return "binpacking" if sort.binpacking else "fair"


def _weight(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (weight := float(text)) <= MAX_AMOUNT:
            return weight
    raise BadValueError(f"{quoted(text)} is not a weight", "Write a number from 0 up, such as 1.5")
