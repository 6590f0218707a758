"""Stops the lead of a subtree from making changes at the expense of the queues outside it.

Only the configuration before and after is judged, so it does not matter how an edit was made.
"""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from scheduler.config.checks.level import Level, levels
from scheduler.config.leads import policies, quotas
from scheduler.config.problems import ConfigError, Problem
from scheduler.core.api.config import Config, QueueSpec

Leads = Callable[[str], bool]  # True of each queue at or below one that the person leads.


class ForbiddenChangeError(ConfigError):
    """The configuration may be valid, but this person may not make it."""


def check_lead_change(before: Config, after: Config, leads: Leads) -> None:
    problems = [
        replace(problem, suggestion=problem.suggestion or "Ask an administrator")
        for problem in _violations(before, after, leads)
    ]
    if problems:
        raise ForbiddenChangeError(*problems)


def _violations(before: Config, after: Config, leads: Leads) -> Iterator[Problem]:
    if replace(before, root=after.root) != after:
        yield Problem(
            "a lead cannot change the placement rules or the scheduling policy, "
            "nor flavors, topology or devices"
        )
    old, new = ({level.path: level for level in levels(each.root)} for each in (before, after))
    outside = (path for path in old | new if not leads(path))
    if any(_own_settings(old.get(path)) != _own_settings(new.get(path)) for path in outside):
        yield Problem("this changes a queue that you do not lead")
    for path in old | new:
        parent = path.rpartition(".")[0]
        if not leads(path) or (parent and leads(parent)):
            continue
        was, now = old.get(path), new.get(path)
        if not (was and now):
            # Configuring a dynamic queue would free it from its template's or namespace's limits.
            action = "remove it" if was else "add it, or make it a configured queue"
            yield Problem(f"this is the top of your subtree, so you cannot {action}", queue=path)
        elif was.queue != now.queue:
            yield from (replace(each, queue=path) for each in quotas.increases_at_top(was, now))
            yield from quotas.guarantees_below(was, now)
            yield from policies.escalations(
                was, now, dynamic=any(rule.create for rule in after.rules)
            )


def _own_settings(level: Level | None) -> QueueSpec | None:
    return replace(level.queue, children=()) if level else None
