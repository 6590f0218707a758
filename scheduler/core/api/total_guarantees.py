"""What the guarantees of a queue tree add up to, and whether some nodes can meet them."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from scheduler.core.api.resources import Resources, add, in_order


def total_guarantees(by_path: Mapping[str, Resources]) -> dict[str, int]:
    """From the guarantee of every queue in the tree. A parent's includes those below it."""
    below: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for path in sorted(by_path, key=len, reverse=True):  # A child's path is longer.
        own, children = by_path[path], below[path]
        counted = {r: max(children.get(r, 0), own.get(r, 0)) for r in {*children, *own}}
        add(below[path.rpartition(".")[0]], counted)
    return below[""]


def overcommitted(guaranteed: Resources, capacity_of: Callable[[str], int]) -> dict[str, int]:
    """The capacity of each resource that has less of it than is guaranteed."""
    capacities = {resource: capacity_of(resource) for resource in in_order(guaranteed)}
    return {r: capacity for r, capacity in capacities.items() if capacity < guaranteed[r]}
