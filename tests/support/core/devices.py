"""Builders for device classes, slices and claims, and a world that also writes claims."""

from msgspec.structs import replace

from scheduler.core.api.config import DeviceResource
from scheduler.core.api.events import Gone
from scheduler.core.api.objects.constraints import UNCONSTRAINED
from scheduler.core.api.objects.devices import (
    AllocatedDevice,
    Allocation,
    Attribute,
    ClaimSpec,
    Consumer,
    Device,
    DeviceClaimUse,
    DeviceClass,
    DeviceRequest,
    ExactRequest,
    ExtendedRequest,
    MatchAttribute,
    ResourceClaim,
    ResourceSlice,
)
from scheduler.core.api.objects.selectors import NodeTerm, Requirement
from scheduler.core.playback.claims import after_write, without_consumer
from tests.support.core.world import World, node, pod

DRIVER = "gpu.example.com"
GPU = "example.com/gpu"
ATTRIBUTES, CAPACITY = f"device.attributes['{DRIVER}']", f"device.capacity['{DRIVER}']"
GPU_CLASS = DeviceClass("gpu", (f"device.driver == '{DRIVER}'",))
COUNTED = {"devices": (DeviceResource("gpu", GPU),)}
_TYPES = {int: "int", bool: "bool", str: "string"}


def device(memory="40Gi", compute="8.0.0", taints=(), unsupported=(), **attributes):
    values = {key: Attribute(_TYPES[type(value)], value) for key, value in attributes.items()}
    values["compute"] = Attribute("version", compute)
    qualified = tuple((f"{DRIVER}/{key}", values[key]) for key in sorted(values))
    return Device("", qualified, ((f"{DRIVER}/memory", memory),), taints, unsupported)


def published(host, devices, first=0, **fields):
    """A slice of a node's own pool, with some devices or a number of them, named d0 and so on."""
    devices = [device()] * devices if isinstance(devices, int) else devices
    named = tuple(replace(each, name=f"d{i}") for i, each in enumerate(devices, first))
    fields = {"driver": DRIVER, "pool": host, "node": host, **fields}
    return ResourceSlice(f"{host}-{fields['driver']}-{first}", devices=named, **fields)


def machine(name, devices, cpu=16, **fields):
    return node(name, cpu, **fields), published(name, devices)


def exactly(*selectors, name="gpu", device_class="gpu", **fields):
    return DeviceRequest(name, (ExactRequest(name, device_class, selectors, **fields),))


def first_available(*requests, name="gpu"):
    alternatives = (each.alternatives[0] for each in requests)
    return DeviceRequest(name, tuple(replace(a, name=f"{name}/{a.name}") for a in alternatives))


def claim(name, *requests, same=(), config=(), **fields):
    constraints = tuple(MatchAttribute(f"{DRIVER}/{attribute}") for attribute in same)
    spec = ClaimSpec(requests or (exactly(),), constraints, config)
    return ResourceClaim("default", name, f"uid of {name}", spec=spec, **fields)


def allocated(name, host, *consumers):
    pinned = (NodeTerm(names=(Requirement("metadata.name", "In", (host,)),)),)
    allocation = Allocation((AllocatedDevice("gpu", DRIVER, host, "d0"),), (), pinned)
    return claim(name, allocation=allocation, reserved_for=tuple(Consumer(c, c) for c in consumers))


def using(name, *claims, constraints=UNCONSTRAINED, **fields):
    """A pod that uses some claims: by default the one that is named like itself."""
    uses = tuple(DeviceClaimUse(each, each) for each in claims or (name,))
    return pod(name, constraints=replace(constraints, device_claims=uses), **fields)


def claiming(prefix, pods, *requests, **fields):
    """Some pods of one application, each with a claim of its own."""
    names, fields = [f"{prefix}{i}" for i in range(pods)], {"app": prefix, **fields}
    return [each for name in names for each in (claim(name, *requests), using(name, **fields))]


def requesting(name, count=1, resource=GPU, **fields):
    """A pod that requests an extended resource in the usual way."""
    plain = pod(name, **fields)
    extended = (ExtendedRequest("container-0-request-0", resource, count, ("main",)),)
    return replace(plain, requests={**plain.requests, resource: count}, extended_requests=extended)


class DeviceWorld(World):
    """A claim outlasts its pods until `clear_claims` does what the claim controller would."""

    def claim(self, name):
        return self.objects[ResourceClaim, f"default/{name}"]

    def claims(self):
        return [each for each in self.objects.values() if isinstance(each, ResourceClaim)]

    def held(self, name):
        allocation = self.claim(name).allocation
        return [f"{each.pool}/{each.device}" for each in allocation.devices] if allocation else []

    def gpus(self, name, resource=GPU):
        return self.rows["queues"][f"root.{name}"].allocated.get(resource, 0)

    def clear_claims(self):
        living = {each.uid for each in self.pods()}
        for each in self.claims():
            for consumer in each.reserved_for:
                if consumer.uid not in living:
                    self._put(without_consumer(self.claim(each.name), consumer.uid))
        self.settle()

    def carry_out(self, decision):
        super().carry_out(decision)
        for event in after_write(decision, lambda key: self.objects.get((ResourceClaim, key))):
            if isinstance(event, Gone):
                self._drop(event.kind, event.key)
                continue
            if event.object.for_extended_resources:
                self._change(decision.pod, extended_claim=event.object.name)
            self._put(event.object)
