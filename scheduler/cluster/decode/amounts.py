"""Converts Kubernetes quantities into the core's integer amounts."""

from fractions import Fraction
from functools import lru_cache

from scheduler.cluster.decode.problems import UnreadableError, quoted
from scheduler.cluster.decode.wire import Quantities, Quantity
from scheduler.core.api.label_syntax import LABEL_KEY, LABEL_VALUE
from scheduler.core.api.quantity import MAX_AMOUNT, QuantityError, parse, to_amount
from scheduler.core.api.resources import canonical


def exact(quantity: Quantity) -> Fraction:
    if (value := parse(str(quantity))) < 0:
        raise QuantityError(f"{quantity!r} is negative")
    return value


def capped(resource: str, value: Fraction) -> int:
    return min(to_amount(resource, value), MAX_AMOUNT)


@lru_cache(maxsize=1024)  # Thousands of nodes come in a few sizes, and fractions are slow.
def amount_or(default: int, resource: str, quantity: Quantity) -> int:
    """Parse a quantity of an object that has no field in which to report a problem.

    An invalid quantity gives `default`, which the caller chooses so that nothing is overcommitted.
    """
    try:
        return capped(resource, exact(quantity))
    except QuantityError:
        return default


def declared(quantities: Quantities, *, with_flavors: bool = False) -> dict[str, int]:
    """Parse the amounts in an annotation, which no API server has validated.

    `vcore` means `cpu`. Only a quota may name `resource@flavor`, since a pod cannot ask for one.
    """
    amounts: dict[str, int] = {}
    for name, quantity in quantities.items():
        if not (LABEL_KEY.fullmatch(name) or (with_flavors and _names_a_flavor(name))):
            raise UnreadableError(f"{quoted(name)} is not the name of a resource")
        if (resource := canonical(name)) in amounts:
            raise UnreadableError("has both cpu and vcore, which are one resource")
        try:
            amounts[resource] = to_amount(resource, exact(quantity))
        except QuantityError as error:
            raise UnreadableError(f"{name}: {error}") from None
        if amounts[resource] > MAX_AMOUNT:
            raise UnreadableError(f"{name}: {quantity!r} does not fit in 64 bits")
    return amounts


def _names_a_flavor(name: str) -> bool:
    resource, _, flavor = name.partition("@")
    is_flavor = flavor and flavor == flavor.lower() and LABEL_VALUE.fullmatch(flavor)
    return bool(is_flavor and LABEL_KEY.fullmatch(resource))
