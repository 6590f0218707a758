import json

from scheduler.cluster import names
from scheduler.cluster.decode import KINDS, OPTIONAL_KINDS
from scheduler.cluster.simulator import manifests
from scheduler.core.api.objects.devices import DeviceKind

DEVICE_KINDS = [OPTIONAL_KINDS[each][0] for each in DeviceKind]
_DECODERS = {kind.name: kind.decode for kind in (*KINDS, *DEVICE_KINDS)}


def read(manifest):
    metadata = {"uid": "uid-1", **manifest["metadata"]}
    return _DECODERS[manifest["kind"]](json.dumps(manifest | {"metadata": metadata}).encode())


def read_pod(status=None, metadata=None, **fields):
    manifest = manifests.pod("p", **fields)
    manifest["metadata"] |= metadata or {}
    return read(manifest | {"status": status or {}})


def read_object(kind, metadata=None, **fields):
    return read({"kind": kind, "metadata": {"name": "x", **(metadata or {})}, **fields})


def expression(key, operator, *values):
    return {"key": key, "operator": operator, "values": values}


def group(**fields):
    return {"name": "workers", "minMember": 2, "minResource": {"cpu": "1"}, **fields}


def task_groups(*groups):
    return {names.TASK_GROUPS: json.dumps(groups)}


def owner(reference, controller=True, **fields):
    """An owner reference for `Kind/name`."""
    kind, name = reference.split("/")
    version = {"Pod": "v1", "Job": "batch/v1", "CronJob": "batch/v1"}.get(kind, "apps/v1")
    known = {"apiVersion": version, "kind": kind, "name": name, "uid": f"{name}-uid"}
    return {**known, "controller": controller, **fields}
