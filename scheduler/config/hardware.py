"""Reading what a partition says about its nodes: `flavors`, `topology` and `devices`."""

from collections.abc import Iterator, Sequence
from itertools import islice

from scheduler.config.amounts import pods_can_request
from scheduler.config.cursor import Cursor
from scheduler.config.nodes import text_of
from scheduler.config.problems import BadValueError, quoted
from scheduler.core.api.config import DeviceResource, Flavor
from scheduler.core.api.label_syntax import LABEL_KEY, LABEL_VALUE, OBJECT_NAME

MAX_FLAVORS = 64
MAX_FLAVOR_LABELS = 16
MAX_TOPOLOGY_LEVELS = 8
MAX_DEVICE_RESOURCES = 64

_FLAVOR_KEYS = {"name": "name", "nodelabels": "node_labels"}
_DEVICE_KEYS = {"class": "device_class", "resource": "resource"}
_NAME_RULE = "up to 63 letters, digits and -_., with a letter or digit at each end"


def read_flavors(at: Cursor) -> tuple[Flavor, ...]:
    flavors: list[Flavor] = []
    for item in _limited_items(at, "a flavor", MAX_FLAVORS):
        fields = item.fields(_FLAVOR_KEYS)
        if not item.is_mapping:
            continue
        name = _required(fields["name"], "a flavor")
        fields["name"].parsed(_flavor_name)
        if name and any(flavor.name == name for flavor in flavors):
            fields["name"].refuse(
                f"two flavors are named {quoted(name)}",
                "Rename one, or give both kinds of node a label in common",
            )
        flavor = Flavor(name, _node_labels(fields["nodelabels"], name))
        _check_reachable(fields["nodelabels"], flavor, flavors)
        flavors.append(flavor)
    return tuple(flavors)


def read_topology(at: Cursor) -> tuple[str, ...]:
    levels: list[str] = []
    for item in _limited_items(at, "a topology level", MAX_TOPOLOGY_LEVELS):
        if (label := item.parsed(_label_key)) in levels:
            item.refuse(f"{quoted(item.text())} is in topology twice", "Keep one")
        elif label:
            levels.append(label)
    return tuple(levels)


def read_devices(at: Cursor) -> tuple[DeviceResource, ...]:
    devices: list[DeviceResource] = []
    for item in _limited_items(at, "an entry of devices", MAX_DEVICE_RESOURCES):
        fields = item.fields(_DEVICE_KEYS)
        if not item.is_mapping:
            continue
        device_class = _required(fields["class"], item.key)
        fields["class"].parsed(_class_name)
        if device_class and any(device.device_class == device_class for device in devices):
            fields["class"].refuse(
                f"the class {quoted(device_class)} is in devices twice",
                "Keep one, since a device is charged as only one resource",
            )
        _required(fields["resource"], item.key)
        devices.append(
            DeviceResource(device_class, fields["resource"].parsed(_extended_resource) or "")
        )
    return tuple(devices)


def _limited_items(at: Cursor, each: str, most: int) -> Iterator[Cursor]:
    items = at.items(each)
    yield from islice(items, most)
    if (extra := next(items, None)) is not None:
        extra.refuse(f"{at.key} has more than {most} entries", f"Keep to {most}")


def _required(at: Cursor, holder: str) -> str:
    """The value as written, even if it is malformed, so that its uses are not errors too."""
    if not at:
        at.refuse(f"{holder} has no {at.key}", f"Add '{at.key}:'")
    return text_of(at.node)


def _node_labels(at: Cursor, flavor: str) -> dict[str, str]:
    if not at:
        at.refuse(
            f"the flavor {quoted(flavor)} has no node labels",
            "Give those of its nodes, as in nodelabels: {nvidia.com/gpu.product: NVIDIA-L4}",
        )
    labels: dict[str, str] = {}
    for key, entry in at.entries():
        if len(labels) == MAX_FLAVOR_LABELS:
            entry.refuse(
                f"the flavor {quoted(flavor)} has more than {MAX_FLAVOR_LABELS} node labels",
                "Keep those that tell its nodes apart",
            )
            break
        try:
            _label_key(key)
        except BadValueError as error:
            entry.refuse(error.message, error.suggestion)
        entry.parsed(_label_value)
        labels[key] = text_of(entry.node)  # A label's value may be empty.
    return labels


def _check_reachable(at: Cursor, flavor: Flavor, earlier: Sequence[Flavor]) -> None:
    for other in earlier:
        if other.node_labels and other.matches(flavor.node_labels):
            same = other.node_labels == flavor.node_labels
            at.refuse(
                f"no node can have the flavor {quoted(flavor.name)}, "
                f"because {quoted(other.name)} comes first and matches all of its nodes",
                "Give them different labels" if same else f"Move it before {quoted(other.name)}",
            )
            return


def _flavor_name(text: str) -> str:
    # Any automatic flavor's name is valid, so that declaring it continues its history.
    if not LABEL_VALUE.fullmatch(text):
        raise BadValueError(f"{quoted(text)} is not a flavor name", f"Use {_NAME_RULE}")
    if text != text.lower():
        raise BadValueError(f"{quoted(text)} has capitals", f"Write {text.lower()}")
    return text


def _label_key(text: str) -> str:
    if not LABEL_KEY.fullmatch(text):
        raise BadValueError(
            f"{quoted(text)} is not the key of a label",
            "Write it as on the node, such as topology.kubernetes.io/zone",
        )
    return text


def _label_value(text: str) -> str:
    if not LABEL_VALUE.fullmatch(text):
        raise BadValueError(f"{quoted(text)} is not a label value", f"Use {_NAME_RULE}")
    return text


def _class_name(text: str) -> str:
    if not OBJECT_NAME.fullmatch(text):
        raise BadValueError(
            f"{quoted(text)} is not the name of a DeviceClass",
            "Write it as kubectl get deviceclasses lists it",
        )
    return text


def _extended_resource(text: str) -> str:
    if "/" not in text or not pods_can_request(text):
        raise BadValueError(
            f"{quoted(text)} is not an extended resource",
            "Write a name with a domain, such as example.com/gpu",
        )
    return text
