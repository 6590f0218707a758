"""Collects the problems found in an object, so that decoding can continue past them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from scheduler.core.api.quantity import QuantityError

MAX_NAME_LENGTH = 512
_MAX_PROBLEM_LENGTH = 300
_MAX_PROBLEMS_SHOWN = 3

T = TypeVar("T")


class UnreadableError(ValueError):
    pass


class Problems(list[str]):
    @contextmanager
    def reading(self, field: str) -> Iterator[None]:
        """Catch a decoding error in the block, and record it as a problem with `field`."""
        try:
            yield
        except (UnreadableError, QuantityError, msgspec.DecodeError) as error:
            self.append(f"{field}: {error}")

    def __str__(self) -> str:
        """One printable line, short enough for an event whatever the input was."""
        shown = [_printable(each)[:_MAX_PROBLEM_LENGTH] for each in self[:_MAX_PROBLEMS_SHOWN]]
        if (rest := len(self) - _MAX_PROBLEMS_SHOWN) > 0:
            shown.append(f"and {rest} more")
        return "; ".join(shown)


@contextmanager
def within(field: str) -> Iterator[None]:
    """Name `field` in an `UnreadableError` that the block raises."""
    try:
        yield
    except UnreadableError as error:
        raise UnreadableError(f"{field}: {error}") from None


def joined(*problems: str) -> str:
    return "; ".join(filter(None, problems))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 64 else f"{text[:64]}...")


def checked_name(text: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Validate a name from an annotation, since it will be used in indexes, URLs and messages."""
    if len(text) > max_length:
        raise UnreadableError(f"{quoted(text)} is longer than {max_length} characters")
    if not text.isprintable():
        raise UnreadableError(f"{quoted(text)} has a character that cannot be printed")
    return text


def from_json(text: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=shape)
    except RecursionError:
        raise UnreadableError("is nested too deeply") from None


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]
