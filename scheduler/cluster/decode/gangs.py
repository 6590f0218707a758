"""Decodes the annotations that give a gang's size or its task groups."""

import re
from functools import lru_cache

import msgspec

from scheduler.cluster import names
from scheduler.cluster.decode.amounts import declared
from scheduler.cluster.decode.constraints import constraints
from scheduler.cluster.decode.handwritten import read_handwritten
from scheduler.cluster.decode.podspec import Placement, PodSpec
from scheduler.cluster.decode.problems import (
    Problems,
    UnreadableError,
    checked_name,
    quoted,
    within,
)
from scheduler.cluster.decode.selectors import node_term
from scheduler.cluster.decode.syntax import check_label
from scheduler.cluster.decode.wire import Metadata, Quantities
from scheduler.core.api.label_syntax import CONTAINER_RESOURCE
from scheduler.core.api.objects.pod import GangSpec, TaskGroup
from scheduler.core.api.objects.selectors import Labels
from scheduler.core.api.quantity import MAX_AMOUNT
from scheduler.core.api.resources import PODS, Resources

MAX_MEMBERS = 10_000
MAX_TASK_GROUPS = 100
MAX_DEFINITION_BYTES = 64 * 1024  # This is limited because each placeholder repeats the definition.
_COUNT = re.compile(r"[0-9]{1,9}")


class _Group(Placement, frozen=True, kw_only=True):
    name: str
    min_member: int
    min_resource: Quantities
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


def gang(annotations: Labels) -> tuple[GangSpec | None, str, str]:
    """Return the gang, any problem that blocks its scheduling, and any warning."""
    size, groups = annotations.get(names.GANG_SIZE, ""), annotations.get(names.TASK_GROUPS, "")
    if not size and not groups:
        return None, "", ""
    return _gang(size, groups, annotations.get(names.GANG_PARAMETERS, ""))


def task_group_name(annotations: Labels) -> tuple[str, str]:
    """Return the name of the pod's task group, and any problem with that name."""
    try:
        return checked_name(annotations.get(names.TASK_GROUP_NAME, "")), ""
    except UnreadableError as error:
        return "", f"{names.TASK_GROUP_NAME}: {error}"


@lru_cache(maxsize=256)
def _gang(size: str, definition: str, parameters: str) -> tuple[GangSpec | None, str, str]:
    problems, warnings = Problems(), Problems()
    spec = None
    with problems.reading(names.GANG_SIZE if size else names.TASK_GROUPS):
        if size and definition:
            raise UnreadableError(f"cannot be combined with {names.TASK_GROUPS}")
        if size:
            spec = GangSpec(size=gang_size(size))
        elif groups := _task_groups(definition, warnings):
            declaration = {names.TASK_GROUPS: definition}
            if parameters:
                declaration[names.GANG_PARAMETERS] = parameters
            spec = GangSpec(groups=groups, annotations=declaration)
            for parameter in parameters.split():
                with warnings.reading(names.GANG_PARAMETERS):
                    spec = _with_parameter(spec, parameter)
    return spec, str(problems), str(warnings)


def gang_size(text: str) -> int:
    if not _COUNT.fullmatch(text) or not 1 <= int(text) <= MAX_MEMBERS:
        raise UnreadableError(f"{quoted(text)} is not a whole number from 1 to {MAX_MEMBERS:,}")
    return int(text)


def _with_parameter(spec: GangSpec, parameter: str) -> GangSpec:
    match parameter.partition("="):
        case "placeholderTimeoutInSeconds", _, value if _COUNT.fullmatch(value) and int(value):
            return msgspec.structs.replace(spec, timeout=float(value))
        case "gangSchedulingStyle", _, "Soft" | "Hard" as style:
            return msgspec.structs.replace(spec, hard=style == "Hard")
    raise UnreadableError(
        f"{quoted(parameter)} is ignored; write placeholderTimeoutInSeconds=<seconds above 0>"
        " or gangSchedulingStyle=<Soft or Hard>"
    )


def _task_groups(definition: str, warnings: Problems) -> tuple[TaskGroup, ...]:
    if len(definition.encode()) > MAX_DEFINITION_BYTES:
        raise UnreadableError(f"is larger than {MAX_DEFINITION_BYTES // 1024} KiB")
    wires, unknown = read_handwritten(definition, list[_Group])
    warnings.extend(f"{names.TASK_GROUPS}: {field} is unknown and ignored" for field in unknown)
    if len(wires) > MAX_TASK_GROUPS:
        raise UnreadableError(f"has more than {MAX_TASK_GROUPS} groups")
    groups: dict[str, TaskGroup] = {}
    has_members = any(wire.min_member for wire in wires)
    for index, wire in enumerate(wires):
        if has_members and not wire.min_member:
            continue  # KubeRay writes minMember 0 for a worker group that may scale to zero.
        with within(f"$[{index}].name"):
            if not checked_name(wire.name) or wire.name in groups:
                raise UnreadableError("each group needs a unique name")
        groups[wire.name] = _task_group(wire, f"$[{index}]")
    if sum(group.members for group in groups.values()) > MAX_MEMBERS:
        raise UnreadableError(f"minMember adds up to more than {MAX_MEMBERS:,}")
    return tuple(groups.values())


def _task_group(wire: _Group, path: str) -> TaskGroup:
    if wire.min_member < 1:
        raise UnreadableError(f"{path}.minMember: must be at least 1")
    with within(f"{path}.minResource"):
        requests = _member_requests(wire)
    for field, labels in (("labels", wire.labels), ("nodeSelector", wire.node_selector)):
        with within(f"{path}.{field}"):
            for key, value in labels.items():
                check_label(key, value)
    with within(f"{path}.annotations"):
        for key in wire.annotations:
            check_label(key.lower())
    # An existing pod may have an invalid node selector term, but the API server would refuse to
    # create a placeholder with one.
    if required := wire.affinity.node_affinity.required:
        with within(f"{path}.affinity.nodeAffinity"):
            for term in required.node_selector_terms:
                node_term(term)

    template = msgspec.json.decode(msgspec.json.encode(wire), type=dict[str, object])
    for field in ("name", "minMember", "minResource"):
        del template[field]
    _, problem = constraints(msgspec.convert(template, PodSpec), Metadata(labels=wire.labels))
    if problem:
        raise UnreadableError(f"{path}: in its placeholders, {problem}")
    return TaskGroup(wire.name, wire.min_member, requests, template)


def _member_requests(wire: _Group) -> Resources:
    amounts = declared(wire.min_resource)
    for resource, amount in amounts.items():
        if not CONTAINER_RESOURCE.fullmatch(resource):
            raise UnreadableError(f"a container cannot request {quoted(resource)}")
        if amount * wire.min_member > MAX_AMOUNT:
            raise UnreadableError(f"{resource}: the group's total does not fit in 64 bits")
    return {resource: amount for resource, amount in amounts.items() if amount} | {PODS: 1}
