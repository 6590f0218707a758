"""Reading a queue file from the top: its partitions, of which only the default one is used."""

from msgspec.structs import replace

from scheduler.config import checks, hardware, settings
from scheduler.config.cursor import Cursor
from scheduler.config.node_sort import read_node_sort
from scheduler.config.nodes import Items, Node
from scheduler.config.problems import Problem, join_names, quoted
from scheduler.config.queues import read_tree
from scheduler.config.report import FieldLocations, Report
from scheduler.config.rules import read_rules
from scheduler.core.api.config import PARTITION, ROOT, Config, QueueSpec

_FILE_KEYS = {"partitions": "", "checksum": ""}
_PARTITION_KEYS = {
    "name": "",
    "queues": "",
    "placementrules": "rules",
    "limits": "limits",
    "preemption": "",
    "nodesortpolicy": "node_sort",
    "usergroupresolver": "",
    "flavors": "flavors",
    "topology": "topology",
    "devices": "devices",
}
_PREEMPTION_KEYS = {"enabled": "preemption", "quotapreemptionenabled": "quota_preemption"}


def read_document(document: Node, report: Report) -> Config:
    at = Cursor(document, document.line, report, FieldLocations()).fields(_FILE_KEYS)["partitions"]
    configs: dict[str, Config] = {}
    first_line = None
    for item in at.items():
        first_line = first_line or item.line
        written = item.peek("name")
        name = written.lower() or PARTITION
        locations = FieldLocations(in_use=name == PARTITION)
        partition = Cursor(item.node, item.line, report, locations, key="a partition")
        if name in configs:
            partition.refuse(f"two partitions are named {quoted(name)}", "Merge them into one")
        if name != PARTITION:
            partition.warn(
                f"the partition {quoted(written)} has no effect: every pod uses {PARTITION}",
                "Remove it",
            )
        configs[name] = _partition(partition)

    if not configs and not report.errors:
        at.refuse("the file has no partitions", f"Put the queues in a partition named {PARTITION}")
    if configs and PARTITION not in configs:
        found = join_names(map(quoted, configs))
        message = f"there is no partition named {PARTITION}, only {found}, so no queue takes a pod"
        report.refuse_unless_stored(Problem(message, f"Name the partition {PARTITION}", first_line))
    if report.errors:
        raise report.failure()
    return configs.get(PARTITION, Config(QueueSpec(ROOT, is_parent=True)))


def _partition(at: Cursor) -> Config:
    fields = at.fields(_PARTITION_KEYS)
    fields["name"].text()  # Refuses a name that is a list or a mapping.
    queues = fields["queues"]
    if not queues and not isinstance(queues.node, Items) and at.is_mapping:
        queues.refuse("the partition has no queues", f"Add 'queues: [{{name: {ROOT}}}]'")
    resolver = fields["usergroupresolver"].fields({"type": ""})["type"]
    if resolver.text():
        resolver.warn("a group resolver has no effect", "Put the user's groups on the pod")
    preemption = fields["preemption"].fields(_PREEMPTION_KEYS)
    flavors = hardware.read_flavors(fields["flavors"])
    at.locations.declared_flavors = [flavor.name for flavor in flavors if flavor.name]
    config = Config(
        root=_with_limits(read_tree(queues), fields["limits"].for_queue(ROOT, "limits")),
        rules=read_rules(fields["placementrules"]),
        node_sort=read_node_sort(fields["nodesortpolicy"]),
        preemption=preemption["enabled"].flag(default=True),
        quota_preemption=preemption["quotapreemptionenabled"].flag(),
        flavors=flavors,
        topology=hardware.read_topology(fields["topology"]),
        devices=hardware.read_devices(fields["devices"]),
    )
    for problem in checks.errors(config, at.locations.declared_parents):
        if not at.locations.follows_from_refusal(problem):
            at.report.refuse(at.locations.locate(problem))
    for problem in checks.warnings(config):
        at.report.warn(at.locations.locate(problem))
    return config


def _with_limits(root: QueueSpec, at: Cursor) -> QueueSpec:
    """Apply the limits that are written on the partition to its root queue."""
    limits = settings.limits(at)
    if limits and root.limits and limits != root.limits:
        at.refuse(f"the partition's limits differ from {ROOT}'s", f"Keep only those on {ROOT}")
    return replace(root, limits=root.limits or limits)
