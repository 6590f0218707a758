"""Reads nodes as `kubectl get nodes -o json` or `-o yaml` prints them."""

import re
from collections.abc import Iterator

import msgspec
import yaml
from msgspec import Struct, field

from scheduler.cluster.decode import cluster
from scheduler.cluster.decode.amounts import declared
from scheduler.cluster.decode.wire import Quantities
from scheduler.config import nodes as yaml_tree
from scheduler.config.problems import ConfigError, quoted
from scheduler.core.api.objects.cluster import Node
from scheduler.core.api.resources import PODS

MAX_BYTES = 128 * 2**20
MAX_NODES = 50_000
_NAME = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_.-]{0,252}")
_ADVICE = "Give what `kubectl get nodes -o json` prints."


class _Status(Struct):
    allocatable: Quantities = {}


class _Object(Struct):
    """A node or a list of nodes, with the parts that are checked here."""

    kind: str = "Node"
    items: list[msgspec.Raw] | None = None
    status: _Status = field(default_factory=_Status)


def read_nodes(data: bytes) -> list[Node]:
    """Raises a ValueError."""
    nodes: dict[str, Node] = {}
    for position, raw in enumerate(_objects(data), 1):
        if position > MAX_NODES:
            raise ValueError(f"it has more than {MAX_NODES:,} nodes.")
        try:
            node = _node(raw)
        except ValueError as error:
            raise ValueError(f"item {position}: {error}. {_ADVICE}") from None
        if nodes.setdefault(node.name, node) is not node:
            raise ValueError(f"item {position}: an earlier node is also named {node.name}.")
    if not nodes:
        raise ValueError(f"it has no nodes. {_ADVICE}")
    return list(nodes.values())


def _objects(data: bytes) -> Iterator[bytes]:
    try:
        for document in _as_json(data.decode("utf-8-sig")):
            items = msgspec.json.decode(document, type=_Object).items
            yield from [document] if items is None else map(bytes, items)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8. Save it as UTF-8.") from None
    except ConfigError as error:  # Its own advice is about queue files.
        problem = error.problems[0]
        raise ValueError(f"line {problem.line or 1}: {problem.message}. {_ADVICE}") from None
    except (msgspec.DecodeError, yaml.YAMLError, RecursionError, TypeError) as error:
        raise ValueError(f"{error}. {_ADVICE}") from None


def _as_json(text: str) -> list[bytes]:
    # JSON is also YAML, but a large cluster's nodes would take minutes to parse as that.
    if re.match(r'\s*\{\s*"', text):
        return [text.encode()]
    yaml_tree.parse(text, MAX_BYTES)  # Refuses nesting and aliases that would exhaust the loader.
    return [msgspec.json.encode(each) for each in yaml.load_all(text, yaml.CSafeLoader) if each]


def _node(raw: bytes) -> Node:
    wire = msgspec.json.decode(raw, type=_Object)
    if wire.kind != "Node":
        raise ValueError(f"its kind is {quoted(wire.kind)}, not Node")
    node = cluster.node(raw)
    if not _NAME.fullmatch(node.name):
        raise ValueError(f"{quoted(node.name)} is not a name for a node")
    # The scheduler counts an amount that it cannot read as zero, which would go unnoticed here.
    if PODS not in declared(wire.status.allocatable):
        raise ValueError(f"node {node.name} has no status.allocatable.pods")
    return node
