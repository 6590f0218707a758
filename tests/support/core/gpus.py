"""Builders for clusters with GPUs, models and racks."""

from collections import Counter

from msgspec.structs import replace

from scheduler.core.api.config import Flavor
from tests.support.core.world import gang, node, pod

GPU = "nvidia.com/gpu"
H100, L4 = f"{GPU}@h100", f"{GPU}@l4"
MODELS = tuple(Flavor(name, {"model": name}) for name in ("h100", "l4"))
SPOT = Flavor("spot", {"price": "spot"})


def gpu_node(name, gpus=8, cpu=64, **labels):
    made = node(name, cpu, labels=labels)
    return replace(made, allocatable={**made.allocatable, GPU: gpus})


def gpu_pod(name, gpus=1, cpu=1, **fields):
    made = pod(name, cpu, **fields)
    return replace(made, requests={**made.requests, GPU: gpus})


def gpu_pods(prefix, count, *args, **fields):
    return [gpu_pod(f"{prefix}{i}", *args, **{"app": prefix, **fields}) for i in range(count)]


def racks(zone="a", **sizes):
    """`racks(x=2)` is the nodes x0 and x1, in rack x."""
    return [
        gpu_node(f"{rack}{i}", rack=rack, zone=zone)
        for rack, size in sizes.items()
        for i in range(size)
    ]


def racks_of(placed):
    return Counter(name.rstrip("0123456789") for name in placed.values())


def ring(size, name="g", gpus=8, **fields):
    return gpu_pods(name, size, gpus, gang=gang(size), **fields)
