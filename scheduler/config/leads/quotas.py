"""Checks that a lead does not raise their subtree's quota, budget, limits or access."""

import math
from collections.abc import Iterator

from scheduler.config.checks.level import Kind, Level, guarantee
from scheduler.config.problems import Problem, join_names
from scheduler.core.api.budget import Budget
from scheduler.core.api.config import ANYONE, Acl, LimitSpec, QueueSpec, Quota
from scheduler.core.api.properties import QUOTA_PREEMPTION_DELAY
from scheduler.core.api.quantity import show
from scheduler.core.api.resources import Resources, total


def increases_at_top(was: Level, now: Level) -> Iterator[Problem]:
    old, new = was.queue.quota, now.queue.quota
    for resource in _raised(old, new):
        old_max = show(resource, old.max[resource])
        yield _refusal(f"allow more {resource} than {old_max}", f"max.{resource}")
    if _more_applications(old, new):
        yield _refusal(f"allow more applications than {old.max_applications}", "max_applications")

    # Preemption checks only the resources that a guarantee lists, so dropping one raises it.
    guaranteed_before, wanted = guarantee(old), guarantee(new)
    for resource in sorted({*guaranteed_before, *wanted}):
        if wanted.get(resource, math.inf) > guaranteed_before.get(resource, -1):
            yield _refusal(f"add, raise or drop guaranteed {resource}", f"guaranteed.{resource}")

    for kind, name in was.limit_of | now.limit_of:
        before, after = _limit(was, kind, name), _limit(now, kind, name)
        if _raised(before, after) or _more_applications(before, after):
            yield _refusal(f"raise or remove the limit of {name} among its {kind}", "limits")

    yield from _budget_increases(was.queue.budget, now.queue.budget)

    for field in ("submit_acl", "admin_acl"):
        if _widened(getattr(was.queue, field), getattr(now.queue, field)):
            yield _refusal("add users or groups to its ACL", field)

    allowed, asked = (QUOTA_PREEMPTION_DELAY.value(q.properties) or math.inf for q in (was, now))
    if asked > allowed:
        yield _refusal("delay quota preemption", f"properties.{QUOTA_PREEMPTION_DELAY.key}")


def guarantees_below(was: Level, now: Level) -> Iterator[Problem]:
    """Check guarantees inside the subtree. Validation covers only resources listed above."""
    earlier = {path: guarantee(queue.quota) for path, queue in was.queue.walk(was.parent)}
    allowed, wanted = _subtree_guarantee(was.queue), _subtree_guarantee(now.queue)
    for path, queue in now.queue.walk(now.parent):
        own, before = guarantee(queue.quota), earlier.get(path, {})
        if path == now.path or not own or own == before:
            continue
        for resource, amount in own.items():
            if amount > before.get(resource, 0) and wanted[resource] > allowed.get(resource, 0):
                yield Problem(
                    f"you can share out only what {now.path} is guaranteed, "
                    f"which for {resource} is {show(resource, allowed.get(resource, 0))}",
                    queue=path,
                    field=f"guaranteed.{resource}",
                )
        if missing := sorted((before or guarantee(now.queue.quota) or allowed).keys() - own.keys()):
            yield Problem(
                f"this guarantee leaves out {join_names(missing)}, "
                "so its pods could preempt other queues for any amount of those resources",
                "Give an amount for each",
                queue=path,
                field=f"guaranteed.{missing[0]}",
            )


def _budget_increases(old: Budget | None, new: Budget | None) -> Iterator[Problem]:
    if not old:
        return
    # Any other period begins at another time, so it could forget what has been spent.
    if new and new.period is not old.period:
        yield _refusal("change the period of its budget", "budget.period")
    for resource, hours in old.hours.items():
        if not new or new.hours.get(resource, math.inf) > hours:
            yield _refusal(f"raise or remove its {resource} budget", f"budget.hours.{resource}")


def _refusal(action: str, field: str) -> Problem:
    return Problem(f"this is the top of your subtree, so you cannot {action}", field=field)


def _raised(before: Quota | LimitSpec, after: Quota | LimitSpec) -> list[str]:
    return [name for name, allowed in before.max.items() if after.max.get(name, math.inf) > allowed]


def _more_applications(before: Quota | LimitSpec, after: Quota | LimitSpec) -> bool:
    return (after.max_applications or math.inf) > (before.max_applications or math.inf)


def _limit(level: Level, kind: Kind, name: str) -> LimitSpec:
    """Return the limit that applies to a name. A user with no limit gets that of `*`.

    A group does not fall back to "*", because policies.py checks changes to the charged group.
    """
    fallback = level.limit_of.get((kind, ANYONE)) if kind == "users" else None
    return level.limit_of.get((kind, name)) or fallback or LimitSpec()


def _widened(before: Acl, after: Acl) -> bool:
    named = {*after.users} - {*before.users} or {*after.groups} - {*before.groups}
    return not before.everybody and bool(after.everybody or named)


def _subtree_guarantee(queue: QueueSpec) -> Resources:
    own, below = queue.quota.guaranteed, total(map(_subtree_guarantee, queue.children))
    return {name: max(own.get(name, 0), below.get(name, 0)) for name in {*own, *below}}
