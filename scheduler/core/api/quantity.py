"""Kubernetes quantities: reading them exactly, and writing them for machines and for people."""

import math
import re
from fractions import Fraction
from functools import lru_cache

from scheduler.core.api.resources import CPU, MEMORY, Resources, plain

MAX_AMOUNT = 2**63 - 1
_MAX_LENGTH = 64
_BINARY = {f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTPE", 1)}
_DECIMAL = {prefix: 1000**power for power, prefix in enumerate("kMGTPE", 1)}
_FRACTIONS = {prefix: Fraction(1, 1000**power) for power, prefix in enumerate("mun", 1)}
_SUFFIXES: dict[str, int | Fraction] = {"": 1, **_BINARY, **_DECIMAL, **_FRACTIONS}
_QUANTITY = re.compile(
    rf"([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d{{1,3}})|({'|'.join(_SUFFIXES)}))", re.ASCII
)


class QuantityError(ValueError):
    pass


@lru_cache(maxsize=4096)
def parse(text: str) -> Fraction:
    """The exact value of a quantity, in cores, bytes or items."""
    if len(text) > _MAX_LENGTH or not (match := _QUANTITY.fullmatch(text)):
        raise QuantityError(f"{text[:_MAX_LENGTH]!r} is not a quantity, such as 2, 500m or 4Gi")
    number, exponent, suffix = match.groups()
    return Fraction(number) * (Fraction(10) ** int(exponent) if exponent else _SUFFIXES[suffix])


def to_amount(resource: str, value: Fraction) -> int:
    """Round up to the unit that the resource is counted in."""
    return math.ceil(value * 1000 if plain(resource) == CPU else value)


def to_number(resource: str, amount: int) -> int | float:
    """An amount in cores, bytes or items."""
    if plain(resource) != CPU:
        return amount
    return amount / 1000 if amount % 1000 else amount // 1000


def to_text(resource: str, amount: int) -> str:
    """The shortest quantity that reads back as exactly this amount."""
    if plain(resource) == CPU:
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    units = {**_BINARY, **_DECIMAL} if amount and counts_bytes(resource) else {}
    forms = [f"{amount // size}{suffix}" for suffix, size in units.items() if amount % size == 0]
    return min([*forms, str(amount)], key=len)


def counts_bytes(resource: str) -> bool:
    name = plain(resource)
    return name in (MEMORY, "storage", "ephemeral-storage") or name.startswith("hugepages-")


def show(resource: str, amount: int) -> str:
    """An amount as people read it: `1.5 cores`, `32 GiB`, `4`."""
    if plain(resource) == CPU:
        return f"{_trimmed(amount / 1000, 3)} {'core' if amount == 1000 else 'cores'}"
    if not counts_bytes(resource):
        return f"{amount:,}"
    # A limit typed as 2G should not come back as 1.86 GiB.
    decimal = to_text(resource, amount)[-1] in _DECIMAL
    for suffix, size in reversed((_DECIMAL if decimal else _BINARY).items()):
        if abs(amount) >= size:
            return f"{_trimmed(amount / size, 2)} {suffix}B"
    return f"{amount} B"


def show_all(amounts: Resources) -> str:
    return ", ".join(f"{name} {show(name, amount)}" for name, amount in sorted(amounts.items()))


def show_seconds(seconds: float) -> str:
    """A length of time as people read it, rounded up: `45 s`, `15 min`, `2 h 30 min`."""
    if (whole := math.ceil(seconds)) < 120:
        return f"{whole} s"
    hours, minutes = divmod(math.ceil(whole / 60), 60)
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def _trimmed(value: float, places: int) -> str:
    return f"{value:,.{places}f}".rstrip("0").rstrip(".")
