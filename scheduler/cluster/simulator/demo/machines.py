"""The demo's nodes."""

from collections.abc import Iterator
from typing import NamedTuple

from scheduler.cluster import names
from scheduler.cluster.simulator.manifests import Manifest, node

GPU = "nvidia.com/gpu"
POOL = "example.com/pool"
ZONES = ("north-a", "north-b", "north-c")
_CORDONED = ("general-017", "general-102")


class _Pool(NamedTuple):
    name: str
    size: int
    cpu: int
    gibibytes: int
    gpus: int = 0


_POOLS = (
    _Pool("general", 192, 16, 64),
    _Pool("highmem", 12, 32, 256),
    _Pool("a100", 24, 48, 384, gpus=8),
    _Pool("h100", 8, 48, 512, gpus=8),
    _Pool("l40", 4, 32, 256, gpus=4),
)
GPUS = sum(pool.size * pool.gpus for pool in _POOLS)


def nodes() -> Iterator[Manifest]:
    for pool in _POOLS:
        for index in range(pool.size):
            name = f"{pool.name}-{index:03}"
            yield node(
                name,
                str(pool.cpu),
                f"{pool.gibibytes}Gi",
                extra={GPU: str(pool.gpus)} if pool.gpus else {},
                labels={POOL: pool.name, names.ZONE: ZONES[index % len(ZONES)]},
                taints=[{"key": GPU, "effect": "NoSchedule"}] if pool.gpus else [],
                unschedulable=name in _CORDONED,
            )
