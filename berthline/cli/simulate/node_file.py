"""Reads nodes as `kubectl get nodes -o json` or `-o yaml` prints them."""

import msgspec

from scheduler.cluster.decode.cluster import node
from scheduler.core.api.objects.cluster import Node

MAX_BYTES = 128 * 2**20


def read_nodes(data: bytes) -> list[Node]:
    return [node(msgspec.json.encode(item)) for item in msgspec.yaml.decode(data)["items"]]
