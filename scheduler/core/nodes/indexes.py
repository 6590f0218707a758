"""Two-level dictionaries that keep no empty inner dictionary."""

from typing import TypeVar

Outer = TypeVar("Outer")
Inner = TypeVar("Inner")
Value = TypeVar("Value")


def remove_from(index: dict[Outer, dict[Inner, Value]], outer: Outer, inner: Inner) -> None:
    del index[outer][inner]
    if not index[outer]:
        del index[outer]
