"""YAML as a tree of text with line numbers, refused as soon as it passes a limit.

The tree is built from the parser's events, because the library's own composer recurses in C,
where deep nesting is a crash, and does not count what aliases expand to.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml
from yaml.reader import Reader, ReaderError

from scheduler.config.problems import ConfigError, Problem, quoted
from scheduler.core.config import MAX_DEPTH

MAX_BYTES = 4 * 2**20
# Each level of queues is a list and a mapping. The rest is room for its settings and a wrapper.
_MAX_NESTING = 2 * MAX_DEPTH + 32
_NULLS = frozenset(["~", "null", "Null", "NULL"])
_PASTING_HINTS = {
    "\N{NO-BREAK SPACE}": "The file has no-break spaces (U+00A0): replace them with plain ones",
    "```": "Remove the ``` lines around the YAML",
}
_SYNTAX_HINTS = {
    "alias": 'Put a lone * in quotes: "*"',
    "nesting depth": f"Keep queues to {MAX_DEPTH} levels",
    "tab character": "Indent with spaces",
    "cannot start any token": "Indent with spaces, and quote a value that starts with @ or %",
}


@dataclass(slots=True)
class Text:
    line: int
    value: str  # As written, and empty for a null: 010 and `on` are not ours to retype.
    plain: bool = True
    literal: bool = False  # A `|` block, whose lines are the file's own.


@dataclass(slots=True)
class Items:
    line: int
    items: list["Node"]


@dataclass(slots=True)
class Pairs:
    line: int
    own: list[tuple[Text, "Node"]]  # A key may repeat: that matters only where it is read.
    merged: list["Pairs"]  # From `<<`, the strongest first.

    def layers(self) -> Iterator[list[tuple[Text, "Node"]]]:
        yield self.own
        for base in self.merged:
            yield from base.layers()

    def pairs(self) -> Iterator[tuple[Text, "Node"]]:
        for layer in self.layers():
            yield from layer

    def get(self, name: str) -> "Node | None":
        """The value of a lower-case key, in whatever case it is written."""
        return next((value for key, value in self.pairs() if key.value.lower() == name), None)


Node = Text | Items | Pairs


def text_of(node: Node | None) -> str:
    return node.value if isinstance(node, Text) else ""


def is_empty(node: Node | None) -> bool:
    if isinstance(node, Items):
        return not node.items
    if isinstance(node, Pairs):
        return not (node.own or node.merged)
    return not text_of(node)


def decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise too_large("the file is")
    try:
        text = data.decode(Reader(data).encoding or "utf-8")
    except ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise _refusal(f"this is not text: {error.reason}", "Save it as UTF-8", line) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def parse(text: str) -> list[Node]:
    """The documents that hold anything."""
    # The text is kept, and read again, as UTF-8, which can be longer than it came.
    if len(data := text.encode()) > MAX_BYTES:
        raise too_large("the file is")
    builder = _Builder()
    try:
        for event in yaml.parse(data, yaml.CSafeLoader):
            builder.take(event)
    except ReaderError as error:
        raise _refusal(f"this is not text: {error.reason}", "Remove them", None) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    return builder.documents


def too_large(subject: str, line: int | None = None) -> ConfigError:
    return _refusal(
        f"{subject} larger than {MAX_BYTES // 2**20} MiB",
        "Let placement rules and a childtemplate create queues that are alike",
        line,
    )


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not come yet."""

    line: int
    anchor: str | None
    size_before: int
    children: list[Node] = field(default_factory=list)
    height: int = 0


class _Builder:
    def __init__(self) -> None:
        self.documents: list[Node] = []
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Node, int, int]] = {}  # Node, size and height.
        self._size = 0  # Characters so far, had each alias been written out.

    def take(self, event: yaml.Event) -> None:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.ScalarEvent):
            self._add(_text(event, line), event.anchor, self._grow(len(event.value) + 1, line), 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._nest(1, line)
            self._anchors.pop(event.anchor or "", None)
            self._open.append(_Open(line, event.anchor, self._size))
            self._grow(2, line)
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = self._open.pop()
            kind = _pairs if isinstance(event, yaml.MappingEndEvent) else Items
            size = self._size - ended.size_before
            self._add(kind(ended.line, ended.children), ended.anchor, size, ended.height + 1)
        elif isinstance(event, yaml.AliasEvent):
            node, size, height = self._anchored(event.anchor or "", line)
            self._nest(height, line)
            self._add(node, None, self._grow(size, line), height)

    def _add(self, node: Node, anchor: str | None, size: int, height: int) -> None:
        if anchor:
            self._anchors[anchor] = node, size, height
        if self._open:
            parent = self._open[-1]
            parent.children.append(node)
            parent.height = max(parent.height, height)
        elif not is_empty(node):
            self.documents.append(node)

    def _anchored(self, anchor: str, line: int) -> tuple[Node, int, int]:
        if anchor in self._anchors:
            return self._anchors[anchor]
        inside = any(outer.anchor == anchor for outer in self._open)
        fault = "is inside what it stands for" if inside else "has no anchor"
        raise _refusal(f"the alias {quoted(anchor)} {fault}", "Define it in full first", line)

    def _grow(self, size: int, line: int) -> int:
        self._size += size
        if self._size > MAX_BYTES:
            raise too_large("with its aliases written out, the file is", line)
        return size

    def _nest(self, levels: int, line: int) -> None:
        if len(self._open) + levels > _MAX_NESTING:
            raise _refusal(
                "the file is nested too deeply", f"Keep queues to {MAX_DEPTH} levels", line
            )


def _text(event: yaml.ScalarEvent, line: int) -> Text:
    if "\0" in event.value:
        raise _refusal("a value holds a NUL character", "Remove it", line)
    plain = event.implicit[0]
    value = "" if plain and event.value in _NULLS else event.value
    return Text(line, value, plain, literal=event.style == "|")


def _pairs(line: int, children: list[Node]) -> Pairs:
    node = Pairs(line, [], [])
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key, Text):
            raise _refusal(
                "a key is a list or a mapping", "If this is a template, render it first", key.line
            )
        if not (key.plain and key.value == "<<"):
            node.own.append((key, value))
            continue
        for base in value.items if isinstance(value, Items) else [value]:
            if not isinstance(base, Pairs):
                raise _refusal("<< merges only mappings", "Write <<: *anchor", key.line)
            node.merged.append(base)
    return node


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> ConfigError:
    cause = " ".join(filter(None, [error.problem, error.context]))
    hint, *_ = (
        *(hint for leftover, hint in _PASTING_HINTS.items() if leftover in text),
        *(hint for symptom, hint in _SYNTAX_HINTS.items() if symptom in cause),
        "Check the indentation, quotes and brackets here and just above",
    )
    line = error.problem_mark.line + 1 if error.problem_mark else None
    return _refusal(f"this is not valid YAML: {cause}", hint, line)


def _refusal(message: str, suggestion: str, line: int | None) -> ConfigError:
    return ConfigError(Problem(message, suggestion, line))
