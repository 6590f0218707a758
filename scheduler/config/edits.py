"""Changes to a configuration, by queue path. The caller validates the result with `read`."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from msgspec.structs import replace

from scheduler.config.amounts import pods_can_request
from scheduler.config.problems import ConfigError, Problem, quoted
from scheduler.core.api.config import MAX_DEPTH, ROOT, Config, QueueSpec, Quota, Template
from scheduler.core.api.properties import PROPERTIES, PROTECTIONS, inherit
from scheduler.core.api.resources import Resources, flavor_in, plain, tightest


def find_queue(config: Config, path: str) -> QueueSpec | None:
    found = queues_along(config, path)
    return found[-1] if len(found) == path.count(".") + 1 else None


def queues_along(config: Config, path: str) -> list[QueueSpec]:
    """The configured queues along a path, from root down as far as they exist."""
    found: list[QueueSpec] = []
    for name in path.lower().split("."):
        if not (queue := _named(found[-1].children if found else [config.root], name)):
            break
        found.append(queue)
    return found


def max_along(config: Config, path: str) -> Resources:
    return tightest(queue.quota.max for queue in queues_along(config, path))


def properties_below(config: Config, path: str) -> Mapping[str, str]:
    """The properties that a configured child of this queue inherits."""
    return reduce(inherit, [*(queue.properties for queue in queues_along(config, path)), {}])


def put_queue(config: Config, path: str, spec: QueueSpec) -> Config:
    """Add a queue, or replace it and all below it. Missing ancestors become parents."""
    top, *names = path.lower().split(".")
    if top != ROOT:
        raise _path_error(f"{quoted(path)} is not below {ROOT}", f"Start the path with '{ROOT}.'")
    if len(names) >= MAX_DEPTH:
        raise _path_error(
            f"{quoted(path)} is more than {MAX_DEPTH} levels deep", "Shorten the path"
        )
    return replace(config, root=_put(config.root, names, spec))


def remove_queue(config: Config, path: str) -> Config:
    """Remove a queue and all below it. Its parent stays a parent."""
    above, _, name = path.lower().rpartition(".")
    if path.lower() == ROOT:
        raise _path_error(f"{ROOT} cannot be removed", "Remove the queues below it")
    parent = find_queue(config, above)
    if not parent or not _named(parent.children, name):
        raise _path_error(
            f"{quoted(path)} is not a configured queue",
            "A dynamic queue is removed automatically once it is empty",
        )
    kept = tuple(child for child in parent.children if child.name != name)
    return put_queue(config, above, replace(parent, children=kept))


def excerpt(config: Config, keep: Callable[[str], bool]) -> Config:
    """Return the subtrees that `keep` selects. Their ancestors keep only their names."""

    def cut(queue: QueueSpec, path: str) -> QueueSpec | None:
        if keep(path):
            return queue
        below = (cut(child, f"{path}.{child.name}") for child in queue.children)
        children = tuple(filter(None, below))
        return QueueSpec(queue.name, is_parent=True, children=children) if children else None

    # The flavors stay, because quotas name them.
    return Config(cut(config.root, ROOT) or QueueSpec(ROOT, is_parent=True), flavors=config.flavors)


def dynamic_spec(config: Config, path: str, *, is_parent: bool = False) -> QueueSpec:
    """Return the settings that let a dynamic queue behave the same once it is configured."""
    above, _, name = path.lower().rpartition(".")
    if is_parent:
        return QueueSpec(name, is_parent=True)
    ancestors = queues_along(config, above)
    template = next((queue.template for queue in reversed(ancestors) if queue.template), Template())

    # A template's amounts may exceed an ancestor's max, but a configured queue's may not.
    limit = max_along(config, above)
    maximum = clamped(config, template.quota.max, limit)
    guaranteed = clamped(config, template.quota.guaranteed, {**limit, **maximum})
    counts = [template.quota.max_applications, *(up.quota.max_applications for up in ancestors)]
    quota = Quota(maximum, guaranteed, min(filter(None, counts), default=0))

    # A dynamic queue inherits no properties, so reset those that a configured one would.
    inherited = properties_below(config, above)
    defaults = {
        key: known.default
        for key, known in PROPERTIES.items()
        if known.value(inherited) != known.value({})
    }
    properties = {**defaults, **template.properties}
    for known in PROTECTIONS:
        # A stored template may have an invalid value. It acts as the default, so write that.
        if known.key in properties and not known.accepts(properties[known.key]):
            properties[known.key] = known.default
    return QueueSpec(name, quota=quota, properties=properties)


def _put(queue: QueueSpec, names: list[str], spec: QueueSpec) -> QueueSpec:
    if not names:
        return replace(spec, name=queue.name)
    name, *rest = names
    if old := _named(queue.children, name):
        children = [_put(old, rest, spec) if child is old else child for child in queue.children]
    else:
        new = _capped(QueueSpec(name, is_parent=True) if rest else replace(spec, name=name), queue)
        children = [*queue.children, _put(new, rest, spec) if rest else new]
    return replace(queue, is_parent=True, children=tuple(children))


def _capped(child: QueueSpec, parent: QueueSpec) -> QueueSpec:
    # Validation requires maxapplications below a parent that sets it, so copy the parent's.
    count = child.quota.max_applications or parent.quota.max_applications
    return replace(child, quota=replace(child.quota, max_applications=count))


def clamped(config: Config, amounts: Resources, limit: Resources) -> Resources:
    """A dynamic queue's amounts, cut down to what a configured queue may have."""
    flavors = {"", *(flavor.name for flavor in config.flavors)}
    return {
        name: min(amount, limit.get(name, amount), limit.get(plain(name), amount))
        for name, amount in amounts.items()
        if pods_can_request(plain(name)) and flavor_in(name) in flavors
    }


def _named(queues: Sequence[QueueSpec], name: str) -> QueueSpec | None:
    return next((queue for queue in queues if queue.name == name), None)


def _path_error(message: str, suggestion: str) -> ConfigError:
    return ConfigError(Problem(message, suggestion, field="name"))
