"""What a waiting pod needs of devices, in a form that is equal for pods that are alike."""

from msgspec import Struct

from scheduler.core.api.objects.devices import ClaimSpec, DeviceRequest


class NamedClaim(Struct, frozen=True):
    """A claim whose identity matters, because it is allocated or other pods use it too."""

    key: str
    is_reserved: bool = False  # Whether it is already reserved for the pod.


class DeviceNeeds(Struct, frozen=True, cache_hash=True):
    # A claim that is the pod's alone, and is not allocated, is given by its spec. So pods whose
    # claims come from one template have equal needs, and are filtered once for all of them.
    claims: tuple[ClaimSpec | NamedClaim, ...] = ()
    # By resource, the requests that stand in for an extended resource on nodes that do not list it.
    extended: tuple[tuple[str, DeviceRequest], ...] = ()
    # The least that its claims take of a node's free devices, by resource.
    room: tuple[tuple[str, int], ...] = ()
    # Another scheduler allocates for it, and may have the features that we lack.
    is_forecast: bool = False
