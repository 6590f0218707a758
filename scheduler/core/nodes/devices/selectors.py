"""Evaluates CEL selectors, once for all devices that agree in what a selector reads."""

import re
from functools import lru_cache

from scheduler.core.api.objects.devices import Attribute, Device

# A read of the driver, or of one attribute or capacity whose name is written out.
_PLAIN_READ = re.compile(
    r"""
    \bdevice\.(?:
        driver\b
      | (?:attributes|capacity) \[ (['"]) (?P<domain>[\w.-]+) \1 \]
        (?: \.\??(?P<field>\w+)\b(?!\s*\() | \[ (['"]) (?P<index>\w+) \4 \] )
    )
    """,
    re.VERBOSE,
)
_VARIABLE = re.compile(r"\bdevice\b")


def select(expressions: tuple[str, ...], driver: str, device: Device) -> tuple[bool, str]:
    """Whether all selectors accept the device, and the error if one stopped the evaluation."""
    for number, expression in enumerate(expressions):
        attributes, capacity = device.attributes, device.capacity
        # Most drivers give each device a UUID, so whole devices would never share a result.
        if (keys := _keys_read(expression)) is not None:
            attributes = tuple([each for each in attributes if each[0] in keys]) if keys else ()
            capacity = tuple([each for each in capacity if each[0] in keys]) if keys else ()
        if (result := _evaluate(expression, driver, attributes, capacity)) is not True:
            return False, f"selector #{number}: {result}" if result else ""
    return True, ""


@lru_cache(maxsize=1024)
def _keys_read(expression: str) -> frozenset[str] | None:
    """The only attributes and capacities that matter to a selector, or None if any might."""
    reads = list(_PLAIN_READ.finditer(expression))
    if len(reads) != len(_VARIABLE.findall(expression)):
        return None
    return frozenset(
        f"{read['domain']}/{read['field'] or read['index']}" for read in reads if read["domain"]
    )


@lru_cache(maxsize=65536)
def _evaluate(
    expression: str,
    driver: str,
    attributes: tuple[tuple[str, Attribute], ...],
    capacity: tuple[tuple[str, str], ...],
) -> bool | str:
    # The library is imported here so that a cluster with no devices never loads it.
    from scheduler.core.nodes.devices import cel_runtime

    return cel_runtime.run(expression, driver, attributes, capacity)
