"""Label selectors and node selector terms."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Labels = Mapping[str, str]
Operator = Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]

_OPPOSITES: Mapping[Operator, Operator] = {
    "In": "NotIn",
    "NotIn": "In",
    "Exists": "DoesNotExist",
    "DoesNotExist": "Exists",
    "Gt": "Lt",
    "Lt": "Gt",
}
_INTEGER = re.compile(r"[+-]?[0-9]{1,63}")


def as_int64(text: str) -> int | None:
    return int(text) if _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63 else None


class Requirement(Struct, frozen=True, order=True):
    key: str
    operator: Operator
    values: tuple[str, ...] = ()

    def accepts(self, value: str | None) -> bool:
        """Whether a label's value, or None for a missing label, meets the requirement."""
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt":
                number, bound = as_int64(value or ""), as_int64(self.values[0])
                if number is None or bound is None:
                    return False
                return number > bound if self.operator == "Gt" else number < bound

    def opposites(self) -> list["Requirement"]:
        """A label fails this requirement if it meets any one of these."""
        if self.operator in ("Gt", "Lt"):
            same, absent = replace(self, operator="In"), Requirement(self.key, "DoesNotExist")
            return [replace(self, operator=_OPPOSITES[self.operator]), same, absent]
        return [replace(self, operator=_OPPOSITES[self.operator])]


class Selector(Struct, frozen=True, cache_hash=True):
    """Every requirement must hold. Where a selector may be null, None matches nothing."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, labels: Labels) -> "Selector":
        return cls(tuple(Requirement(key, "In", (labels[key],)) for key in sorted(labels)))

    def matches(self, labels: Labels) -> bool:
        return all(each.accepts(labels.get(each.key)) for each in self.requirements)


class NodeTerm(Struct, frozen=True):
    """Requirements on a node's labels and on its name. An empty term matches no node."""

    labels: tuple[Requirement, ...] = ()
    names: tuple[Requirement, ...] = ()

    def matches(self, name: str, labels: Labels) -> bool:
        named = all(each.accepts(name) for each in self.names)
        return bool(self.labels or self.names) and named and Selector(self.labels).matches(labels)


EVERYTHING = Selector()
NOTHING = Selector((Requirement("", "In"),))
