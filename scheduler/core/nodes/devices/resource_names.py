"""Which resource a device is charged as, and which extended resources it can serve."""

from collections.abc import Mapping

from scheduler.core.api.config import DeviceResource
from scheduler.core.api.objects.devices import CLASS_RESOURCE_PREFIX, Device, DeviceClass
from scheduler.core.nodes.devices.selectors import select

_NVIDIA = DeviceResource("gpu.nvidia.com", "nvidia.com/gpu")


class ResourceNames:
    """Valid until a class or the configuration changes."""

    def __init__(
        self,
        classes: Mapping[str, DeviceClass],
        configured: tuple[DeviceResource, ...],
        requested_by_class_name: frozenset[str],
    ) -> None:
        newest_first = sorted(classes.values(), key=lambda each: (-each.created, each.name))
        extended = [
            DeviceResource(each.name, each.extended_resource)
            for each in newest_first
            if each.extended_resource
        ]
        self._classes = classes
        self._in_order = (*configured, *extended, _NVIDIA)
        # By extended resource, the class that serves it on nodes that do not list it.
        self.serving = {each.resource: classes[each.device_class] for each in reversed(extended)}
        for resource in sorted(requested_by_class_name):
            if found := classes.get(resource.removeprefix(CLASS_RESOURCE_PREFIX)):
                self.serving[resource] = found

    def of_device(self, driver: str, device: Device) -> tuple[str, ...]:
        """The resource that the device is charged as, and then the others that it can serve."""
        charged = next(
            (
                entry.resource
                for entry in self._in_order
                if (found := self._classes.get(entry.device_class))
                and select(found.selectors, driver, device)[0]
            ),
            by_driver(driver),
        )
        others = (
            resource
            for resource, serving in self.serving.items()
            if resource != charged and select(serving.selectors, driver, device)[0]
        )
        return charged, *others

    def of_class(self, name: str) -> str:
        """The likely resource of a device that no slice describes, or "" if there is none."""
        return next((each.resource for each in self._in_order if each.device_class == name), "")


def by_driver(driver: str) -> str:
    return f"{driver}/device"
