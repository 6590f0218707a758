"""Where `fixed` rules settle a path in advance, it must be one that can take pods."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from scheduler.config.problems import Problem, clipped
from scheduler.core.config import MAX_DEPTH, ROOT, QueueSpec, Rule
from scheduler.core.placement import is_qualified, is_reserved


def rules_lead_somewhere(
    rules: Sequence[Rule], queues: Mapping[str, QueueSpec]
) -> Iterator[Problem]:
    for index, rule in enumerate(rules):
        chain = _innermost_first(rule)
        fixed = list(takewhile(lambda link: link.name == "fixed", chain))
        if not fixed or not all(link.value for link in fixed):
            continue
        path = ROOT
        for link in fixed:
            path = (link.value if is_qualified(link.value) else f"{path}.{link.value}").lower()
        levels_below = len(chain) - len(fixed)
        if fault := _fault(path, levels_below, rule.create, queues):
            message, suggestion = fault
            yield Problem(
                f"rule {index + 1} leads to {clipped(path)}, {message}",
                suggestion,
                field=f"rules.{index}{'.parent' * levels_below}.value",
            )


def _fault(
    path: str, levels_below: int, create: bool, queues: Mapping[str, QueueSpec]
) -> tuple[str, str] | None:
    if path.count(".") + levels_below >= MAX_DEPTH:
        return f"and so past {MAX_DEPTH} levels", "Shorten the path"
    if is_reserved(path):
        return "which is kept for pods that already run", "Choose another queue"
    nearest = path
    while nearest not in queues:
        nearest = nearest.rpartition(".")[0]
    is_parent, exists = queues[nearest].is_parent, nearest == path

    if exists and is_parent and not levels_below:
        return "which is a parent, and only leaves take pods", "Name a leaf below it"
    if exists and not is_parent and levels_below:
        return "which is a leaf, so no queue can go below it", f"Set 'parent: true' on {path}"
    if not exists and not is_parent:
        return f"but {nearest} is a leaf", f"Set 'parent: true' on {nearest}"
    if not exists and not create:
        return "which does not exist", "Add that queue, or set 'create: true' on the rule"
    return None


def _innermost_first(rule: Rule) -> list[Rule]:
    return [*_innermost_first(rule.parent), rule] if rule.parent else [rule]
