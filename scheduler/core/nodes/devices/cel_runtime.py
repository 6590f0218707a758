"""Compiles and runs a selector. Importing this module loads the CEL library, which is large."""

import re
from functools import cache, lru_cache

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_optional, ext_strings

from scheduler.core.api.objects.devices import Attribute
from scheduler.core.nodes.devices.cel_libraries import declarations, quantity_value, version_value

_MISSING_KEY = re.compile(r'Key not found in map : "(.*)"')
_STATUS_CODE = re.compile(r"^[A-Z_]+: (ERROR: )?| \[[A-Z_]+\]$")
_MAX_MESSAGE_LENGTH = 200
_MAX_UNKNOWN_DOMAINS = 32

_ByDomain = dict[str, dict[str, object]]


def run(
    expression: str,
    driver: str,
    attributes: tuple[tuple[str, Attribute], ...],
    capacity: tuple[tuple[str, str], ...],
) -> bool | str:
    """Whether the selector accepts a device, or else the text of its error."""
    if isinstance(program := _compile(expression), str):
        return program
    try:
        by_kind = {
            "attributes": _by_domain({key: _value(each) for key, each in attributes}),
            "capacity": _by_domain({key: quantity_value(each) for key, each in capacity}),
        }
        result = _evaluate(program, driver, by_kind)
    except (RuntimeError, ValueError) as error:
        return f"CEL runtime error: {_message(str(error))}"
    if result.type() == cel.Type.ERROR:
        return f"CEL runtime error: {_message(result.value())}"
    if result.type() != cel.Type.BOOL:
        return f"CEL result of type {result.type().name().lower()} could not be converted to bool"
    return bool(result.value())


def _evaluate(program: cel.Expression, driver: str, by_kind: dict[str, _ByDomain]) -> cel.Value:
    """In Kubernetes, an unknown domain reads as an empty map.

    The runtime has no maps with a default, so a domain is added once it has been found missing.
    """
    for _ in range(_MAX_UNKNOWN_DOMAINS):
        result = program.eval(data={"device": {"driver": driver, **by_kind}})
        missing = _MISSING_KEY.search(result.value()) if result.type() == cel.Type.ERROR else None
        if not missing or all(missing[1] in domains for domains in by_kind.values()):
            break
        for domains in by_kind.values():
            domains.setdefault(missing[1], {})
    return result


@lru_cache(maxsize=1024)
def _compile(expression: str) -> cel.Expression | str:
    try:
        return _environment().compile(expression)
    except RuntimeError as error:
        return f"Berthline cannot compile this CEL expression: {_message(str(error))}"


@cache
def _environment() -> cel.Env:
    return cel.NewEnv(
        variables={"device": cel.Type.Map(cel.Type.STRING, cel.Type.DYN)},
        extensions=[
            ext_bindings.ExtBindings(),
            ext_lists.ExtLists(),
            ext_optional.ExtOptional(),
            ext_strings.ExtStrings(),
        ],
        functions=declarations(),
    )


def _value(attribute: Attribute) -> object:
    return version_value(str(attribute.value)) if attribute.type == "version" else attribute.value


def _by_domain(values: dict[str, object]) -> _ByDomain:
    by_domain: _ByDomain = {}
    for key, value in values.items():
        domain, _, name = key.partition("/")
        by_domain.setdefault(domain, {})[name] = value
    return by_domain


def _message(error: str) -> str:
    """The first line of an error, in kube-scheduler's words where they differ."""
    message = _STATUS_CODE.sub("", error.partition("\n")[0])
    message = _MISSING_KEY.sub(r"no such key: \1", message)
    return message.replace("No matching overloads found :", "no such overload:")[
        :_MAX_MESSAGE_LENGTH
    ]
