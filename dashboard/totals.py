"""The rows of the tables of totals by flavor and by domain."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.urls import reverse

from dashboard import meters, wording
from dashboard.meters import Meter
from scheduler.core.api.resources import CPU, MEMORY
from scheduler.services import capacity
from scheduler.services.capacity import AcceleratorCounts, NodeSummary, Totals


@dataclass(frozen=True)
class TotalsRow:
    title: str
    url: str  # Of the nodes page, narrowed to these nodes. Empty if no filter does that.
    totals: Totals

    @property
    def cpu_and_memory(self) -> list[Meter]:
        return meters.of_node(self.totals, (CPU, MEMORY))

    @property
    def accelerators(self) -> list[tuple[Meter, AcceleratorCounts]]:
        return [
            (Meter(resource, counts.used, counts.total), counts)
            for resource, counts in self.totals.accelerators.items()
        ]


def flavor_rows(nodes: Sequence[NodeSummary]) -> list[TotalsRow]:
    return [
        TotalsRow(
            flavor or wording.NO_FLAVOR,
            reverse("nodes", query={"flavor": flavor}) if flavor else "",
            Totals.of(members),
        )
        for flavor, members in capacity.by_flavor(nodes).items()
    ]
