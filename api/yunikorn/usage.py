"""What users and groups hold, level by level."""

from collections import defaultdict

from api.auth.access import Scope
from api.yunikorn.outline import PathTree
from api.yunikorn.wire import Json, amounts, limits, nonempty
from scheduler.core.api.config import ROOT
from scheduler.core.api.resources import total
from scheduler.core.api.rows import CauseKind
from scheduler.models import Application, Usage
from scheduler.models.base import paths_from_root


def list_usage(scope: Scope, kind: CauseKind, name: str | None = None) -> list[Json]:
    """Every user or group that holds something, or the one of that name."""
    levels = scope.filter_visible(Usage.objects.filter(kind=kind))
    applications = scope.filter_visible(Application.objects.filter(running=True))
    if name is not None:
        levels, applications = levels.filter(name=name), applications.filter(**{kind.value: name})
    trackers: defaultdict[str, dict[str, Usage]] = defaultdict(dict)
    for level in levels.order_by("name"):
        trackers[level.name][level.queue] = level
    running: defaultdict[str, list[Application]] = defaultdict(list)
    for application in applications.only("name", "queue", "user", "group").order_by("id"):
        running[getattr(application, kind.value)].append(application)
    return [
        _owner(kind, owner, running[owner]) | {"queues": _tree(PathTree(own), running[owner])}
        for owner, own in trackers.items()
    ]


def _owner(kind: CauseKind, name: str, applications: list[Application]) -> Json:
    if kind is CauseKind.USER:
        groups = {each.name: each.group for each in applications if each.group}
        return {"userName": name, **nonempty(groups=groups)}
    return {"groupName": name, **nonempty(applications=[each.name for each in applications])}


def _tree(levels: PathTree[Usage], applications: list[Application]) -> Json:
    running: defaultdict[str, list[str]] = defaultdict(list)
    for application in applications:
        for path in paths_from_root(application.queue):
            running[path].append(application.name)

    def branch(path: str) -> Json:
        level = levels.rows.get(path)
        return nonempty(
            queuePath=path,
            resourceUsage=amounts(
                total(top.used for top in levels.tops(path)), level.max if level else ()
            ),
            runningApplications=running[path],
            maxResources=level and limits(level.max),
            maxApplications=level and level.max_applications,
            children=[branch(child) for child in levels.children[path]],
        )

    return branch(ROOT)
