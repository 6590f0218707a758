"""Settings that are valid, but do not do what their author will expect."""

from collections.abc import Iterator

from scheduler.config.checks.level import levels
from scheduler.config.checks.quotas import flavor_overruns
from scheduler.config.problems import Problem
from scheduler.core.api.config import ROOT, Acl, Config
from scheduler.core.api.properties import BORROWED, HALF_LIFE, QUOTA_PREEMPTION_DELAY, Policy


def someone_may_submit(config: Config) -> Iterator[Problem]:
    if all(queue.submit_acl == queue.admin_acl == Acl() for _, queue in config.root.walk()):
        yield Problem(
            "no queue has an ACL, so no one may submit a pod",
            f'To let everyone in, set submitacl: "*" on {ROOT}',
            queue=ROOT,
            field="submit_acl",
        )


def templates_are_on_parents(config: Config) -> Iterator[Problem]:
    for path, queue in config.root.walk():
        if queue.template and not queue.is_parent:
            yield Problem(
                "a childtemplate has no effect on a leaf",
                "Set 'parent: true', or remove it",
                queue=path,
                field="template",
            )


def plain_guarantees_cover_flavors(config: Config) -> Iterator[Problem]:
    for path, queue in config.root.walk():
        guaranteed = queue.quota.guaranteed
        for resource, comparison in flavor_overruns(guaranteed, guaranteed):
            yield Problem(
                f"guaranteed {comparison}, which counts every flavor",
                "Raise the guarantee that names no flavor, or leave it out",
                queue=path,
                field=f"guaranteed.{resource}",
            )


def quota_preemption_is_on(config: Config) -> Iterator[Problem]:
    delay = QUOTA_PREEMPTION_DELAY
    for path, queue in config.root.walk():
        if not config.quota_preemption and delay.value(queue.properties):
            yield Problem(
                f"{delay.key} has no effect while quota preemption is off",
                "Set 'preemption: {quotapreemptionenabled: true}' on the partition",
                queue=path,
                field=f"properties.{delay.key}",
            )


def fair_share_orders_something(config: Config) -> Iterator[Problem]:
    """Both properties act between a queue's children, so on a leaf they are easily misplaced."""
    for level in levels(config.root):
        queue, leaves = level.queue, []
        if not queue.is_parent:
            leaves.append(("properties", queue.properties, level.properties))
        if template := queue.template:
            leaves.append(("template.properties", template.properties, template.properties))
        for field, own, effective in leaves:
            if HALF_LIFE.value(own) and not Policy.of(effective).fair:
                yield Problem(
                    f"{HALF_LIFE.key} has no effect on a leaf whose sort policy is fifo",
                    "To order queues, set it on their parent. To order this queue's users, set"
                    " application.sort.policy: fair",
                    queue=level.path,
                    field=f"{field}.{HALF_LIFE.key}",
                )
            if BORROWED.value(own) != BORROWED.default:
                yield Problem(
                    f"{BORROWED.key} has no effect on a leaf",
                    "Set it on the parent of the queues that should share",
                    queue=level.path,
                    field=f"{field}.{BORROWED.key}",
                )
        if config.preemption or BORROWED.value(queue.properties) == BORROWED.default:
            continue
        yield Problem(
            f"{BORROWED.key} has no effect while preemption is off",
            "Set 'preemption: {enabled: true}' on the partition",
            queue=level.path,
            field=f"properties.{BORROWED.key}",
        )
