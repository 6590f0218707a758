"""Reading a queue's settings: amounts, properties, ACLs, limits and templates."""

from collections.abc import Iterator
from functools import partial

from scheduler.config.acls import read_acl
from scheduler.config.amounts import (
    BUILT_IN_RESOURCES,
    check_flavor,
    check_unit,
    has_only_plain_zeros,
    pods_can_request,
    read_in_any_unit,
)
from scheduler.config.checks.quotas import guarantee_overruns
from scheduler.config.cursor import Cursor
from scheduler.config.problems import BadValueError, Problem, clipped, join_names, quoted
from scheduler.core.api.config import Acl, LimitSpec, Quota, Template
from scheduler.core.api.properties import PROPERTIES, PROTECTIONS, WITHOUT_EFFECT
from scheduler.core.api.resources import CPU, MEMORY, Resources, canonical, plain

QUOTA_KEYS = {"resources": "", "maxapplications": "max_applications"}
_RESOURCES_KEYS = {"max": "max", "guaranteed": "guaranteed"}
_TEMPLATE_KEYS = {**QUOTA_KEYS, "properties": "properties"}
_LIMIT_KEYS = {
    "limit": "description",
    "users": "users",
    "groups": "groups",
    "maxresources": "max",
    "maxapplications": "max_applications",
}
_SUSPICIOUSLY_FEW_BYTES = 64 * 2**20


def quota(fields: dict[str, Cursor], *, unused: bool = False) -> Quota:
    resources = fields["resources"].fields(_RESOURCES_KEYS)
    maximum = _amounts(resources["max"], unused=unused)
    if has_only_plain_zeros(maximum):
        resources["max"].warn(
            f"this max allows no {join_names(maximum)} at all; "
            "YuniKorn ignores a max of only zeros",
            "For no limit, leave it out",
        )
    guaranteed = _amounts(resources["guaranteed"], unused=unused)
    return Quota(maximum, guaranteed, fields["maxapplications"].count())


def template(at: Cursor, *, on_leaf: bool) -> Template | None:
    if not at:
        return None
    fields = at.fields(_TEMPLATE_KEYS)
    found = Template(quota(fields, unused=on_leaf), properties(fields["properties"]))
    for resource, comparison in guarantee_overruns(found.quota):
        problem = Problem(
            f"in the childtemplate, guaranteed {comparison} in its max",
            "Lower the guarantee, or raise the max",
            queue=at.queue,
            field=f"{at.field}.guaranteed.{resource}",
        )
        at.report.refuse_unless_stored(at.locations.locate(problem))
    return None if found == Template() else found


def limits(at: Cursor) -> tuple[LimitSpec, ...]:
    return tuple(_limit(item.fields(_LIMIT_KEYS)) for item in at.items("a limit"))


def acl(at: Cursor) -> Acl:
    found, invalid = at.parsed(read_acl) or (Acl(), [])
    if invalid:
        at.warn(
            f"{at.key} leaves out {join_names(map(quoted, invalid))}: not a valid name",
            'Correct or remove it; "*" counts only on its own',
        )
    if found.groups and ", " in at.text():
        at.warn(
            f"{at.key} reads {join_names(found.groups)} as a group, "
            "because a space comes before it",
            "For a list of users, remove the space",
        )
    if with_colon := [name for name in (*found.users, *found.groups) if ":" in name]:
        at.warn(
            f"{at.key} admits {join_names(with_colon)}; YuniKorn drops names with a colon",
            "Check that they should have access",
        )
    return found


def properties(at: Cursor) -> dict[str, str]:
    found = {}
    for key, entry in at.entries():
        if value := entry.text():
            found[key] = value
            _check_property(entry, key, value)
    return found


def by_resource(at: Cursor) -> Iterator[tuple[str, Cursor]]:
    for resource, entry in at.entries(canonical):
        if not entry:
            continue
        if entry.key == CPU and at.report.count("cpu") == 1:
            entry.warn(
                "cpu is read as vcore throughout this file; in YuniKorn it has no effect",
                "Write vcore for it to mean the same in both",
            )
        yield resource, entry


def resource_hint(at: Cursor, resource: str) -> str:
    """What to write in place of a resource that no pod can ask for."""
    bare = plain(resource).removeprefix("requests.").removeprefix("limits.")
    if pods_can_request(bare):
        return f"Write {bare}"
    if resource.startswith("hugepages"):
        return "Give the size of a page, as in hugepages-2Mi"
    return at.hint(resource, BUILT_IN_RESOURCES, "Write its full name, as in nvidia.com/gpu")


def _limit(fields: dict[str, Cursor]) -> LimitSpec:
    return LimitSpec(
        users=fields["users"].texts(),
        groups=fields["groups"].texts(),
        max=_amounts(fields["maxresources"]),
        max_applications=fields["maxapplications"].count(),
        description=fields["limit"].text(),
    )


def _amounts(at: Cursor, *, unused: bool = False) -> Resources:
    found = {}
    for resource, entry in by_resource(at):
        if not has_known_flavor(entry, resource):
            continue
        if (amount := entry.parsed(partial(read_in_any_unit, resource), unused=unused)) is None:
            continue
        found[resource] = amount
        _check_amount(entry, resource)
        few_bytes = plain(resource) == MEMORY and 0 < amount < _SUSPICIOUSLY_FEW_BYTES
        if few_bytes and entry.text().isdigit():
            entry.warn(
                f"memory is {amount:,} bytes; before YuniKorn 1.0 a bare number meant megabytes",
                f"If so, write {amount}M, and check vcore, which then meant millicores",
            )
    return found


def has_known_flavor(at: Cursor, resource: str) -> bool:
    """A stored revision's amount with an unknown flavor is left out.

    It had no effect when it was stored, and must not gain one from an automatic flavor.
    """
    try:
        check_flavor(resource, at.locations.declared_flavors)
    except BadValueError as error:
        at.locations.mark_refused(at.problem(error.message, error.suggestion))
        report = at.refuse_unless_stored if at.locations.in_use else at.warn
        report(error.message, error.suggestion)
        return False
    return True


def _check_amount(at: Cursor, resource: str) -> None:
    if not pods_can_request(plain(resource)):
        report = at.refuse_unless_stored if at.locations.in_use else at.warn
        report(
            f"no pod can ask for {quoted(resource)}, so the {clipped(at.text())} has no effect",
            resource_hint(at, plain(resource)),
        )
        return
    try:
        check_unit(resource, at.text())
    except BadValueError as error:
        at.refuse_unless_stored(f"{at.key}: {error.message}", error.suggestion)


def _check_property(at: Cursor, key: str, value: str) -> None:
    if key in WITHOUT_EFFECT:
        at.warn(f"{key} has no effect: a blocked pod does not slow Berthline down", "Remove it")
    elif not (known := PROPERTIES.get(key)):
        at.warn(f"the property {quoted(key)} has no effect", at.hint(key, PROPERTIES, "Remove it"))
    else:
        try:
            known.parse(value)
        except ValueError as expected:
            fault = f"{key} cannot be {quoted(value)}"
            if known in PROTECTIONS:
                at.refuse_unless_stored(fault, f"Write {expected}")
            else:
                at.warn(f"{fault}, so {known.default} is used", f"Write {expected}")
