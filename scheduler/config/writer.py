"""A configuration as a queue file, spelled so that YuniKorn reads it too."""

import threading
from collections.abc import Collection
from typing import Any

import yaml

from scheduler.config.acls import acl_text
from scheduler.config.checks.targets import fixed_targets
from scheduler.config.nodes import MAX_BYTES
from scheduler.core.api.budget import Budget
from scheduler.core.api.config import PARTITION, Config, LimitSpec, NodeSort, QueueSpec, Quota, Rule
from scheduler.core.api.quantity import to_text
from scheduler.core.api.resources import Resources, yunikorn_name

Fields = dict[str, Any]

# PyYAML builds a node for every value, so concurrent dumps would use too much memory.
_dump_lock = threading.Lock()


def dump(config: Config, **top_level: str) -> str:
    with _dump_lock:
        document = {"partitions": [partition_fields(config)], **top_level}
        text = _yaml(document, flow=False)
        # Indentation can make a large, deep tree exceed the size limit, so fall back on flow style.
        return text if len(text.encode()) <= MAX_BYTES else _yaml(document, flow=True)


def _yaml(document: object, *, flow: bool) -> str:
    return yaml.dump(
        document,
        Dumper=yaml.CSafeDumper,
        default_flow_style=flow,
        sort_keys=False,
        allow_unicode=True,
        width=MAX_BYTES,
    )


def partition_fields(config: Config) -> Fields:
    preemption = {"enabled": config.preemption, "quotapreemptionenabled": config.quota_preemption}
    ends = {target.path for target in fixed_targets(config.rules) if not target.levels_below}
    return _non_empty(
        name=PARTITION,
        nodesortpolicy=config.node_sort and _node_sort(config.node_sort),
        preemption=(config.quota_preemption or not config.preemption) and preemption,
        flavors=[
            {"name": flavor.name, "nodelabels": dict(flavor.node_labels)}
            for flavor in config.flavors
        ],
        topology=list(config.topology),
        devices=[
            {"class": device.device_class, "resource": device.resource} for device in config.devices
        ],
        placementrules=[_rule(rule) for rule in config.rules],
        queues=[_queue(config.root, config.root.name, ends)],
    )


def _node_sort(sort: NodeSort) -> Fields:
    weights = {yunikorn_name(resource): weight for resource, weight in sort.weights.items()}
    fields = _non_empty(
        type=sort.binpacking and "binpacking",
        resourceweights=sort.weights != NodeSort().weights and weights,
    )
    return fields or {"type": "fair"}  # With no policy at all, accelerators would be packed.


def _rule(rule: Rule) -> Fields:
    rule_filter = rule.filter
    return _non_empty(
        name=rule.name,
        value=rule.value,
        create=rule.create,
        filter=rule_filter
        and _non_empty(
            type="deny" if rule_filter.deny else "allow",
            users=list(rule_filter.users),
            groups=list(rule_filter.groups),
        ),
        parent=rule.parent and _rule(rule.parent),
    )


def _queue(queue: QueueSpec, path: str, rule_ends: Collection[str]) -> Fields:
    template = queue.template
    return _non_empty(
        name=queue.name,
        # Validation refuses a rule that targets a queue with `parent: true`, so omit that here.
        parent=queue.is_parent and not (queue.children and path in rule_ends),
        submitacl=acl_text(queue.submit_acl),
        adminacl=acl_text(queue.admin_acl),
        **_quota(queue.quota),
        budget=queue.budget and _budget(queue.budget),
        properties=dict(queue.properties),
        limits=[_limit(limit) for limit in queue.limits],
        childtemplate=template
        and _non_empty(**_quota(template.quota), properties=dict(template.properties)),
        queues=[_queue(child, f"{path}.{child.name}", rule_ends) for child in queue.children],
    )


def _quota(quota: Quota) -> Fields:
    return _non_empty(
        maxapplications=quota.max_applications,
        resources=_non_empty(guaranteed=_amounts(quota.guaranteed), max=_amounts(quota.max)),
    )


def _budget(budget: Budget) -> Fields:
    hours = {yunikorn_name(r): int(n) if n == int(n) else n for r, n in budget.hours.items()}
    return {"period": budget.period.value, "hours": hours}


def _limit(limit: LimitSpec) -> Fields:
    return _non_empty(
        limit=limit.description,
        users=list(limit.users),
        groups=list(limit.groups),
        maxresources=_amounts(limit.max),
        maxapplications=limit.max_applications,
    )


def _amounts(amounts: Resources) -> Fields:
    texts = {
        yunikorn_name(resource): to_text(resource, amount) for resource, amount in amounts.items()
    }
    return {resource: int(text) if text.isdigit() else text for resource, text in texts.items()}


def _non_empty(**fields: object) -> Fields:
    return {key: value for key, value in fields.items() if value}
