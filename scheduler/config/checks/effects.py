"""Settings that are valid, but do not do what their author will expect."""

from collections.abc import Iterator

from scheduler.config.checks.quotas import flavor_overruns
from scheduler.config.problems import Problem
from scheduler.core.api.config import ROOT, Acl, Config
from scheduler.core.api.properties import QUOTA_PREEMPTION_DELAY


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
