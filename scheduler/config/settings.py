"""Reading a queue's settings: amounts, properties, ACLs, limits and templates."""

from functools import partial

from scheduler.config.acls import read_acl
from scheduler.config.amounts import read_amount
from scheduler.config.cursor import Cursor
from scheduler.config.problems import listed, quoted
from scheduler.core.config import Acl, Limit, Quota, Template
from scheduler.core.properties import PROPERTIES, WITHOUT_EFFECT
from scheduler.core.resources import CPU, MEMORY, PODS, VCORE, Resources, canonical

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
# Any other resource that a pod can ask for is huge pages or has a domain in its name.
_BUILT_IN_RESOURCES = (VCORE, CPU, MEMORY, PODS, "ephemeral-storage")
_SUSPICIOUSLY_FEW_BYTES = 64 * 2**20


def quota(fields: dict[str, Cursor], *, unused: bool = False) -> Quota:
    resources = fields["resources"].fields(_RESOURCES_KEYS)
    maximum = _amounts(resources["max"], unused=unused)
    if maximum and not any(maximum.values()):
        resources["max"].warn(
            f"this max allows no {listed(maximum)} at all; YuniKorn ignores a max of only zeros",
            "For no limit, leave it out",
        )
    guaranteed = _amounts(resources["guaranteed"], unused=unused)
    return Quota(maximum, guaranteed, fields["maxapplications"].count())


def template(at: Cursor, *, on_leaf: bool) -> Template | None:
    if not at:
        return None
    fields = at.fields(_TEMPLATE_KEYS)
    found = Template(quota(fields, unused=on_leaf), properties(fields["properties"]))
    return None if found == Template() else found


def limits(at: Cursor) -> tuple[Limit, ...]:
    return tuple(_limit(item.fields(_LIMIT_KEYS)) for item in at.items("a limit"))


def acl(at: Cursor) -> Acl:
    found, invalid = at.parsed(read_acl) or (Acl(), [])
    if invalid:
        at.warn(
            f"{at.key} leaves out {listed(map(quoted, invalid))}: not a valid name",
            'Mend or remove it; "*" counts only on its own',
        )
    if found.groups and ", " in at.text():
        at.warn(
            f"{at.key} reads {listed(found.groups)} as a group, because a space comes before it",
            "For a list of users, remove the space",
        )
    if with_colon := [name for name in (*found.users, *found.groups) if ":" in name]:
        at.warn(
            f"{at.key} admits {listed(with_colon)}; YuniKorn drops names with a colon",
            "Check that they should have access",
        )
    return found


def properties(at: Cursor) -> dict[str, str]:
    found = {}
    for key, entry in at.entries().items():
        if value := entry.text():
            found[key] = value
            _warn_of_property(entry, key, value)
    return found


def by_resource(at: Cursor) -> dict[str, Cursor]:
    entries = {resource: entry for resource, entry in at.entries(canonical).items() if entry}
    for resource, entry in entries.items():
        if entry.key == CPU and at.report.count("cpu") == 1:
            entry.warn(
                "cpu is read as vcore throughout this file; in YuniKorn it has no effect",
                "Write vcore for it to mean the same in both",
            )
        if not ("/" in resource or resource.startswith("hugepages-")) and (
            resource not in _BUILT_IN_RESOURCES
        ):
            entry.warn(
                f"no pod can ask for {quoted(resource)}, so it has no effect",
                at.hint(resource, _BUILT_IN_RESOURCES, "Write its full name, as in nvidia.com/gpu"),
            )
    return entries


def _limit(fields: dict[str, Cursor]) -> Limit:
    return Limit(
        users=fields["users"].texts(),
        groups=fields["groups"].texts(),
        max=_amounts(fields["maxresources"]),
        max_applications=fields["maxapplications"].count(),
        description=fields["limit"].text(),
    )


def _amounts(at: Cursor, *, unused: bool = False) -> Resources:
    found = {}
    for resource, entry in by_resource(at).items():
        if (amount := entry.parsed(partial(read_amount, resource), unused=unused)) is None:
            continue
        found[resource] = amount
        if resource == MEMORY and 0 < amount < _SUSPICIOUSLY_FEW_BYTES and entry.text().isdigit():
            entry.warn(
                f"memory is {amount:,} bytes; before YuniKorn 1.0 a bare number meant megabytes",
                f"If so, write {amount}M, and check vcore, which then meant millicores",
            )
    return found


def _warn_of_property(at: Cursor, key: str, value: str) -> None:
    if key in WITHOUT_EFFECT:
        at.warn(f"{key} has no effect: a blocked pod costs nothing here", "Remove it")
    elif not (known := PROPERTIES.get(key)):
        at.warn(f"the property {quoted(key)} has no effect", at.hint(key, PROPERTIES, "Remove it"))
    else:
        try:
            known.parse(value)
        except ValueError as expected:
            at.warn(
                f"{key} cannot be {quoted(value)}, so {known.default} is used", f"Write {expected}"
            )
