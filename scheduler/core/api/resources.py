"""Amounts of resources: CPU in millicores, and everything else in whole units."""

from collections.abc import Container, Iterable, Mapping

CPU = "cpu"
MEMORY = "memory"
PODS = "pods"
VCORE = "vcore"  # YuniKorn's name for CPU.

Resources = Mapping[str, int]


def with_flavor(resource: str, flavor: str) -> str:
    """The name under which use of a resource on one flavor's nodes is counted."""
    return f"{resource}@{flavor}" if flavor else resource


def plain(resource: str) -> str:
    """The name without any flavor, which decides the unit."""
    return resource.partition("@")[0]


def flavor_in(resource: str) -> str:
    return resource.partition("@")[2]


def without_flavors(amounts: Resources, but: Container[str] = ()) -> dict[str, int]:
    """Only the plain resources, which already include the use of every flavor."""
    return {name: amount for name, amount in amounts.items() if "@" not in name or name in but}


def canonical(resource: str) -> str:
    return CPU + resource.removeprefix(VCORE) if plain(resource) == VCORE else resource


def yunikorn_name(resource: str) -> str:
    """As YuniKorn names it."""
    return VCORE + resource.removeprefix(CPU) if plain(resource) == CPU else resource


def add(total: dict[str, int], amounts: Resources, times: int = 1) -> None:
    """Add in place. Zeros are dropped, so that equal totals compare equal."""
    for resource, amount in amounts.items():
        if result := total.get(resource, 0) + amount * times:
            total[resource] = result
        else:
            total.pop(resource, None)


def total(parts: Iterable[Resources]) -> dict[str, int]:
    result: dict[str, int] = {}
    for part in parts:
        add(result, part)
    return result


def excess(amounts: Resources, bound: Resources) -> dict[str, int]:
    """How far `amounts` exceeds `bound`. A resource that the bound omits is unlimited."""
    return {
        resource: over
        for resource, limit in bound.items()
        if (over := amounts.get(resource, 0) - limit) > 0
    }


def lacking(amounts: Resources, room: Resources) -> dict[str, int]:
    """How far `amounts` exceeds `room`. A resource that the room omits is zero."""
    return {
        resource: gap
        for resource, amount in amounts.items()
        if (gap := amount - room.get(resource, 0)) > 0
    }


def covers(room: Resources, amounts: Resources) -> bool:
    """Whether `amounts` fits in `room`. A resource that the room omits is zero."""
    return all(amount <= room.get(resource, 0) for resource, amount in amounts.items())


def tightest(bounds: Iterable[Resources]) -> dict[str, int]:
    result: dict[str, int] = {}
    for bound in bounds:
        for resource, limit in bound.items():
            result[resource] = min(limit, result.get(resource, limit))
    return result


def in_order(resources: Iterable[str]) -> list[str]:
    """Distinct names as people expect them: CPU, memory, the others, and pods last.

    Each is followed by its flavors.
    """

    def key(resource: str) -> tuple[bool, bool, bool, str, str]:
        name = plain(resource)
        return name != CPU, name != MEMORY, name == PODS, name, resource

    return sorted(set(resources), key=key)
