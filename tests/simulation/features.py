"""Which optional features a schedule has. Most have only one, to stay quick."""

from random import Random
from typing import NamedTuple

from scheduler.cluster import names

GPU = "nvidia.com/gpu"
# A node can have the labels of both flavors. It then has the first.
FLAVORS = {"fast": {"example.com/model": "fast"}, "spot": {"example.com/capacity": "spot"}}
PRODUCT = "nvidia.com/gpu.product"
ZONE, RACK = names.ZONE, "example.com/rack"
DRIVER, DEVICE = "gpu.example.com", "example.com/gpu"  # The second is what its devices count as.


class Features(NamedTuple):
    flavors: bool
    products: bool  # No flavor is declared, so the nodes' product labels make them.
    racks: bool
    claims: bool
    urgent: bool  # Another scheduler's unmetered pods outrank ours, so it preempts for them.
    time: bool  # Run-time limits, maintenance windows, budgets and fair share with a memory.

    @classmethod
    def of_seed(cls, seed):
        draw = Random(f"features of {seed}").random
        flavors = draw() < 0.3
        products = not flavors and draw() < 0.1
        return cls(flavors, products, draw() < 0.3, draw() < 0.25, draw() < 0.08, draw() < 0.25)

    @property
    def nodes(self):
        """The numbers of nodes to pick from."""
        return [3, 4, 4] if self.racks else [2, 2, 3]


def flavor_labels(stage):
    if stage.features.products:
        return stage.pick([{PRODUCT: "Big"}, {PRODUCT: "Small"}])
    if not stage.features.flavors:
        return {}
    fast, spot = FLAVORS.values()
    return stage.pick([fast, fast, spot, spot, fast | spot, {}])


def topology_labels(stage):
    if not stage.features.racks or stage.chance(0.08):
        return {}
    rack = stage.pick(["a1", "a1", "a2", "b1", "b1"])
    return {ZONE: rack[0], RACK: rack}
