"""The demo's nodes, and the devices that some of them publish."""

from collections.abc import Iterator
from typing import NamedTuple

from scheduler.cluster import names
from scheduler.cluster.simulator.device_manifests import device_class, resource_slice
from scheduler.cluster.simulator.manifests import Manifest, node

GPU = "nvidia.com/gpu"
GPU_DRIVER = "gpu.nvidia.com"  # Its DeviceClass has the same name.
POOL = "example.com/pool"
RACK = "example.com/rack"
ZONES = ("north-a", "north-b", "north-c")
A100, H100 = "a100", "h100"  # The flavors of queues.yaml.
_PRODUCTS = {A100: "NVIDIA-A100-SXM4-80GB", H100: "NVIDIA-H100-80GB-HBM3"}
RACK_DUE_FOR_MAINTENANCE = "rack-09"  # One of the pool highmem.
_CORDONED = ("general-017", "general-102")


class _Pool(NamedTuple):
    name: str
    size: int
    nodes_per_rack: int
    cpu: int
    gibibytes: int
    gpus: int = 0
    flavor: str = ""
    by_claims: bool = False  # Its GPUs are in ResourceSlices, and not in the nodes' status.

    def node_name(self, index: int) -> str:
        return f"{self.name}-{index:03}"


_POOLS = (
    _Pool("general", 186, 31, 16, 64),
    _Pool("highmem", 12, 4, 32, 256),
    _Pool("a100", 24, 6, 48, 384, 8, A100),
    _Pool("h100", 8, 4, 48, 512, 8, H100),
    _Pool("tuning", 4, 4, 32, 256, 4, A100),
    _Pool("render", 2, 2, 32, 256, 4, A100),
    _Pool("serving", 4, 4, 32, 256, 4, H100, by_claims=True),
)
GPUS_BY_FLAVOR = {
    flavor: sum(pool.size * pool.gpus for pool in _POOLS if pool.flavor == flavor)
    for flavor in _PRODUCTS
}


def nodes() -> Iterator[Manifest]:
    racks = 0
    for pool in _POOLS:
        for index in range(pool.size):
            yield _node(pool.node_name(index), pool, racks + index // pool.nodes_per_rack)
        racks += pool.size // pool.nodes_per_rack


def devices() -> Iterator[Manifest]:
    yield device_class(GPU_DRIVER)
    for pool in _POOLS:
        for index in range(pool.size if pool.by_claims else 0):
            yield resource_slice(GPU_DRIVER, pool.node_name(index), pool.gpus)


def _node(name: str, pool: _Pool, rack: int) -> Manifest:
    labels = {POOL: pool.name, names.ZONE: ZONES[rack % len(ZONES)], RACK: f"rack-{rack + 1:02}"}
    if pool.flavor:
        labels["nvidia.com/gpu.product"] = _PRODUCTS[pool.flavor]
    return node(
        name,
        str(pool.cpu),
        f"{pool.gibibytes}Gi",
        extra={GPU: str(pool.gpus)} if pool.gpus and not pool.by_claims else {},
        labels=labels,
        taints=[{"key": GPU, "effect": "NoSchedule"}] if pool.gpus else [],
        unschedulable=name in _CORDONED,
    )
