"""The functions that Kubernetes adds to CEL, as far as device selectors have a use for them.

The runtime cannot hold values of our own types. So a quantity or a version is passed as bytes, in a
form that is equal whenever the values are. No attribute of a device is ever bytes.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

import re2
from cel_expr_python import cel
from semver import Version

from scheduler.core.api import quantity

_BOOL, _BYTES, _DOUBLE, _DYN = cel.Type.BOOL, cel.Type.BYTES, cel.Type.DOUBLE, cel.Type.DYN
_INT, _LIST, _STRING = cel.Type.INT, cel.Type.LIST, cel.Type.STRING
_QUANTITY, _VERSION = b"quantity:", b"version:"

# A name, whether it is called as a method, the parameters, the result and the implementation.
_Function = tuple[str, bool, Sequence[cel.Type], cel.Type, Callable[..., Any]]


def quantity_value(text: str) -> bytes:
    return _from_number(quantity.parse(text))


def version_value(text: str, normalize: bool = False) -> bytes:
    version = Version.parse(_normalized(text) if normalize else text)
    return _VERSION + str(version.replace(build=None)).encode()


def declarations() -> list[cel.FunctionDecl]:
    overloads: dict[str, list[cel.Overload]] = {}
    functions = (*_quantities(), *_versions(), *_comparisons(), *_collections())
    for number, (name, is_method, parameters, result, implementation) in enumerate(functions):
        overload = cel.Overload(f"{name}_{number}", result, parameters, is_method, implementation)
        overloads.setdefault(name, []).append(overload)
    return [cel.FunctionDecl(name, each) for name, each in overloads.items()]


def _quantities() -> Iterator[_Function]:
    yield "quantity", False, [_STRING], _BYTES, quantity_value
    yield "isQuantity", False, [_STRING], _BOOL, _succeeds(quantity_value)
    yield "sign", False, [_BYTES], _INT, lambda q: (_number(q) > 0) - (_number(q) < 0)
    yield "isInteger", True, [_BYTES], _BOOL, _succeeds(_integer)
    yield "asInteger", True, [_BYTES], _INT, _integer
    yield "asApproximateFloat", True, [_BYTES], _DOUBLE, lambda q: float(_number(q))
    for other in (_BYTES, _INT):
        parameters = [_BYTES, other]
        yield "add", True, parameters, _BYTES, lambda a, b: _from_number(_number(a) + _number(b))
        yield "sub", True, parameters, _BYTES, lambda a, b: _from_number(_number(a) - _number(b))


def _versions() -> Iterator[_Function]:
    for parameters in ([_STRING], [_STRING, _BOOL]):
        yield "semver", False, parameters, _BYTES, version_value
        yield "isSemver", False, parameters, _BOOL, _succeeds(version_value)
    yield "major", True, [_BYTES], _INT, lambda version: _version(version).major
    yield "minor", True, [_BYTES], _INT, lambda version: _version(version).minor
    yield "patch", True, [_BYTES], _INT, lambda version: _version(version).patch


def _comparisons() -> Iterator[_Function]:
    yield "compareTo", True, [_BYTES, _BYTES], _INT, _compare
    yield "isGreaterThan", True, [_BYTES, _BYTES], _BOOL, lambda a, b: _compare(a, b) > 0
    yield "isLessThan", True, [_BYTES, _BYTES], _BOOL, lambda a, b: _compare(a, b) < 0


def _collections() -> Iterator[_Function]:
    yield "find", True, [_STRING, _STRING], _STRING, lambda *given: (_find(*given) or [""])[0]
    yield "findAll", True, [_STRING, _STRING], _LIST, _find
    yield "findAll", True, [_STRING, _STRING, _INT], _LIST, _find
    yield "isSorted", True, [_LIST], _BOOL, lambda items: all(a <= b for a, b in pairwise(items))
    yield "sum", True, [_LIST], _DYN, sum
    yield "min", True, [_LIST], _DYN, min
    yield "max", True, [_LIST], _DYN, max
    lists = [_LIST, _LIST]
    yield "sets.contains", False, lists, _BOOL, _contains
    yield "sets.equivalent", False, lists, _BOOL, lambda a, b: _contains(a, b) and _contains(b, a)
    yield "sets.intersects", False, lists, _BOOL, lambda a, b: any(each in a for each in b)


def _succeeds(convert: Callable[..., object]) -> Callable[..., bool]:
    def succeeds(*arguments: object) -> bool:
        try:
            convert(*arguments)
        except ValueError:
            return False
        return True

    return succeeds


def _from_number(number: Fraction) -> bytes:
    return _QUANTITY + str(number).encode()


def _number(value: bytes | int) -> Fraction:
    return Fraction(value if isinstance(value, int) else _untagged(value, _QUANTITY))


def _integer(value: bytes) -> int:
    number = _number(value)
    if number.denominator != 1 or abs(number) > quantity.MAX_AMOUNT:
        raise ValueError("cannot convert value to integer")
    return number.numerator


def _version(value: bytes) -> Version:
    return Version.parse(_untagged(value, _VERSION))


def _untagged(value: bytes, tag: bytes) -> str:
    if not value.startswith(tag):
        raise ValueError("no such overload")
    return value.removeprefix(tag).decode()


def _normalized(text: str) -> str:
    """Drop a leading `v` and leading zeros, and fill in a missing minor or patch number."""
    parts = [
        part.lstrip("0") or "0" if part else "" for part in text.removeprefix("v").split(".", 2)
    ]
    parts = [part if part[:1].isdigit() or not part else f"0{part}" for part in parts]
    return ".".join(parts + ["0"] * (3 - len(parts)))


def _compare(one: bytes, other: bytes) -> int:
    if one.startswith(_VERSION):
        return _version(one).compare(_version(other))
    return (_number(one) > _number(other)) - (_number(one) < _number(other))


def _find(text: str, pattern: str, most: int = -1) -> list[str]:
    options = re2.Options()
    options.log_errors = False
    found = [match.group() for match in re2.finditer(pattern, text, options)]
    return found if most < 0 else found[:most]


def _contains(items: list[object], wanted: list[object]) -> bool:
    return all(each in items for each in wanted)
