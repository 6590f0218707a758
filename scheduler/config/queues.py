"""Reading a partition's tree of queues."""

from itertools import islice

from scheduler.config import settings
from scheduler.config.budgets import read_budget
from scheduler.config.cursor import Cursor
from scheduler.config.nodes import too_many_queues
from scheduler.config.problems import clipped, quoted
from scheduler.core.api.config import MAX_DEPTH, MAX_QUEUES, QUEUE_NAME, ROOT, QueueSpec
from scheduler.core.api.placement import RECOVERY_QUEUE

_QUEUE_KEYS = {
    "name": "name",
    "parent": "is_parent",
    **settings.QUOTA_KEYS,
    "budget": "budget",
    "submitacl": "submit_acl",
    "adminacl": "admin_acl",
    "properties": "properties",
    "limits": "limits",
    "childtemplate": "template",
    "queues": "children",
}


def read_tree(at: Cursor) -> QueueSpec:
    """The tree under a partition's `queues`, with a root put around it if it has none."""
    items = _listed_queues(at)
    tops = [item for item in items if item.peek("name").lower() == ROOT]
    if len(items) == 1 and tops:
        return _queue(items[0].for_queue(ROOT), depth=1, capitals=False)
    for top in tops:
        top.warn(
            f"{ROOT} has siblings, so it becomes {ROOT}.{ROOT} under a new root",
            f"Move the other queues under {ROOT}",
        )
    children = _children(at.for_queue(ROOT), items, depth=1, capitals=False)
    return QueueSpec(ROOT, is_parent=True, children=children)


def _listed_queues(at: Cursor) -> list[Cursor]:
    # One more than the limit is enough for `_check_size` to refuse the list.
    return list(islice(at.items("a queue"), MAX_QUEUES + 1))


def _queue(at: Cursor, depth: int, capitals: bool) -> QueueSpec:
    """`capitals` says whether the path of the queue's parent was written with capitals."""
    fields = at.fields(_QUEUE_KEYS)
    name = _name(fields["name"], depth) if at.is_mapping else ""
    capitals = capitals or name != name.lower()
    if capitals and fields["limits"]:
        fields["limits"].warn(
            "these limits apply; YuniKorn loses them when the queue's path has capitals",
            "Check that they are still wanted",
        )
    children = _children(at, _listed_queues(fields["queues"]), depth, capitals)
    if declared := fields["parent"].flag():
        at.locations.declared_parents.add(at.queue)
    is_parent = declared or bool(children) or depth == 1
    return QueueSpec(
        name=_path_segment(at),
        is_parent=is_parent,
        quota=settings.quota(fields),
        submit_acl=settings.acl(fields["submitacl"]),
        admin_acl=settings.acl(fields["adminacl"]),
        properties=settings.properties(fields["properties"]),
        limits=settings.limits(fields["limits"]),
        template=settings.template(fields["childtemplate"], on_leaf=not is_parent),
        children=children,
        budget=read_budget(fields["budget"]),
    )


def _children(
    parent: Cursor, items: list[Cursor], depth: int, capitals: bool
) -> tuple[QueueSpec, ...]:
    if items:
        _check_size(parent, depth + 1, len(items))
    children: dict[str, QueueSpec] = {}
    for item in items:
        name = _path_segment(item)
        at = item.for_queue(f"{parent.queue}.{name}")
        if name in children and item.peek("name"):
            at.for_queue(at.queue, "name").refuse(
                f"{parent.queue} has two queues named {quoted(name)}, ignoring case",
                "Rename one, or merge them",
            )
        children.setdefault(name, _queue(at, depth + 1, capitals))
    return tuple(children.values())


def _name(at: Cursor, depth: int) -> str:
    name = at.text()
    if not at:
        at.refuse("a queue has no name", "Add 'name:'")
    elif name and not QUEUE_NAME.fullmatch(name):
        at.refuse(
            f"{quoted(name)} is not a queue name",
            "Use up to 64 letters, digits and _:#/@-; for a dot, nest one queue in another",
        )
    elif depth == 1 and name != ROOT:
        at.refuse(f"the top queue is spelled {quoted(name)}", f"Write {ROOT}")
    elif at.queue == RECOVERY_QUEUE:
        at.warn(f"{at.queue} is kept for pods that already run", "For new pods, rename it")
    return name


def _check_size(at: Cursor, depth: int, count: int) -> None:
    if depth > MAX_DEPTH:
        raise at.report.failure(
            at.problem(f"queues are more than {MAX_DEPTH} levels deep", "Flatten the tree")
        )
    if at.report.count("queues", count) > MAX_QUEUES:
        raise at.report.failure(too_many_queues(at.line))


def _path_segment(at: Cursor) -> str:
    """Return the queue's name for use in paths, even if that name is invalid."""
    name = at.peek("name").lower()
    return clipped(name) if name and name.isprintable() else "(unnamed)"
