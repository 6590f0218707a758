"""Reads a label selector from text, as `kubectl --selector` takes it."""

import re

from scheduler.core.api.label_syntax import LABEL_KEY, LABEL_VALUE
from scheduler.core.api.objects.selectors import Operator, Requirement, Selector, as_int64

_WORD = r"[^\s!=<>(),]"
_SEPARATOR = re.compile(r",(?![^()]*\))")  # A comma inside parentheses separates values instead.
_EXISTENCE = re.compile(rf"(!?)\s*({_WORD}+)")
_COMPARISON = re.compile(rf"({_WORD}+)\s*(==|!=|=|>|<)\s*({_WORD}*)")
_MEMBERSHIP = re.compile(rf"({_WORD}+)\s+(in|notin)\s*\(([^()]*)\)")
_OPERATORS: dict[str, Operator] = {
    "=": "In",
    "==": "In",
    "in": "In",
    "!=": "NotIn",
    "notin": "NotIn",
    ">": "Gt",
    "<": "Lt",
}
_FORMS = "key=value, key!=value, key in (a,b), key notin (a,b), key, !key, key>1 or key<1"
_NAME_RULE = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"
_QUOTED_LENGTH = 80


def parse_selector(text: str) -> Selector:
    """Raises a ValueError that quotes the part that is wrong. Empty text is an error too."""
    return Selector(tuple(_requirement(part.strip()) for part in _SEPARATOR.split(text)))


def _requirement(text: str) -> Requirement:
    if found := _EXISTENCE.fullmatch(text):
        return Requirement(_key(found[2]), "DoesNotExist" if found[1] else "Exists")
    if not (found := _COMPARISON.fullmatch(text) or _MEMBERSHIP.fullmatch(text)):
        problem = f"{_quoted(text)} is not a requirement" if text else "A requirement is empty"
        raise ValueError(f"{problem}. Write {_FORMS}, with commas between them.")
    key, operator = _key(found[1]), _OPERATORS[found[2]]
    values = tuple(sorted({_value(each.strip()) for each in found[3].split(",")}))
    if operator in ("Gt", "Lt") and as_int64(values[0]) is None:
        raise ValueError(f"{_quoted(text)} needs a whole number after {found[2]}.")
    return Requirement(key, operator, values)


def _key(text: str) -> str:
    if not LABEL_KEY.fullmatch(text):
        raise ValueError(
            f"{_quoted(text)} is not a label key. After an optional prefix such as example.com/, "
            f"a key has {_NAME_RULE}."
        )
    return text


def _value(text: str) -> str:
    if not LABEL_VALUE.fullmatch(text):
        raise ValueError(f"{_quoted(text)} is not a label value. A value has {_NAME_RULE}.")
    return text


def _quoted(text: str) -> str:
    return f'"{text[:_QUOTED_LENGTH]}{"…" if len(text) > _QUOTED_LENGTH else ""}"'
