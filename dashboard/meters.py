"""Bars of use against a guarantee and a limit."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from scheduler.core.api.quantity import show
from scheduler.core.api.resources import CPU, MEMORY, PODS, Resources, flavor_in, in_order
from scheduler.models import Queue, Usage
from scheduler.models.units import counts_as_gpu
from scheduler.services.capacity import NodeSummary, Totals


@dataclass(frozen=True)
class Meter:
    resource: str
    used: int
    limit: int | None = None
    guaranteed: int = 0
    scale: int = 0  # The amount at which the bar ends if there is no limit.

    @property
    def is_blank(self) -> bool:
        return not (self.used or self.guaranteed) and self.limit is None

    @property
    def is_over(self) -> bool:
        return self.limit is not None and self.used > self.limit

    @property
    def is_full(self) -> bool:
        return 0 < self.used == self.limit

    @property
    def used_percent(self) -> float:
        return self._percent(self.used)

    @property
    def percent_text(self) -> str:
        """Use against the limit. Rounding never makes it read as empty or as full."""
        if not self.limit:
            return "\N{EN DASH}"
        percent = round(100 * self.used / self.limit)
        if percent == 0 and self.used:
            return "< 1%"
        if percent == 100 and not self.is_full:
            return "> 100%" if self.is_over else "> 99%"
        return f"{percent}%"

    @property
    def guaranteed_percent(self) -> float:
        return self._percent(self.guaranteed)

    @property
    def used_text(self) -> str:
        """The amount in use. It omits its unit if the limit has the same one: `2 of 8 cores`."""
        used = show(self.resource, self.used)
        number, _, unit = used.partition(" ")
        if self.limit is not None and (not self.used or self.limit_text.endswith(f" {unit}")):
            return number
        return used

    @property
    def limit_text(self) -> str:
        return "" if self.limit is None else show(self.resource, self.limit)

    def _percent(self, amount: int) -> float:
        end = self.scale if self.limit is None else self.limit
        return round(100 * amount / max(end, self.used, self.guaranteed, 1), 1)


def columns(used: Iterable[Resources], limits: Iterable[Resources] = ()) -> list[str]:
    """The resources that get a bar. `pods` and `resource@flavor` get one only if limited."""
    in_use = {name for amounts in used for name in amounts if not flavor_in(name)} - {PODS}
    return in_order([CPU, MEMORY, *in_use, *(name for each in limits for name in each)])


def flavors_of(queue: Queue, used: Resources, devices: Set[str]) -> list[str]:
    """The flavors in use that a queue's page adds: accelerators, and what an ancestor limits."""
    return [
        name
        for name in used
        if flavor_in(name) and (counts_as_gpu(name, devices) or name in queue.effective_max)
    ]


def queue_columns(queues: Sequence[Queue]) -> list[str]:
    limits = (limit for queue in queues for limit in (queue.max, queue.guaranteed))
    return columns((queue.allocated for queue in queues), limits)


def node_columns(allocatable: Iterable[Resources], allocated: Iterable[Resources]) -> list[str]:
    # Every node lists disk and huge pages, which few pods ask for; devices matter even when idle.
    devices = {name: 1 for offer in allocatable for name in offer if "/" in name and offer[name]}
    return columns([*allocated, devices])


def of_queue(queue: Queue, resources: Iterable[str], capacity: Resources) -> list[Meter]:
    return [
        Meter(
            name,
            queue.allocated.get(name, 0),
            limit=queue.effective_max.get(name) if name in queue.max else None,
            guaranteed=queue.guaranteed.get(name, 0),
            scale=queue.effective_max.get(name, capacity.get(name, 0)),
        )
        for name in resources
    ]


def of_node(node: NodeSummary | Totals, resources: Iterable[str]) -> list[Meter]:
    return [
        Meter(name, node.allocated.get(name, 0), node.allocatable.get(name) or None)
        for name in resources
    ]


def of_usage(usage: Usage, resources: Iterable[str]) -> list[Meter]:
    return [Meter(name, usage.used.get(name, 0), usage.max.get(name)) for name in resources]
