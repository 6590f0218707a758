"""Tables, bars and amounts for people, and JSON for scripts."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

import click

from scheduler.core.api.quantity import show
from scheduler.core.api.resources import CPU, PODS, plain

_BAR_CELLS = 10
_UNWRAPPED = 10_000
_AGES = (("d", 86_400), ("h", 3600), ("m", 60))


def printable(text: object) -> str:
    """Replaces control characters, so that other users' text cannot control the terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in str(text))


def say(text: str, colour: str | None = None, *, err: bool = False) -> None:
    click.secho(printable(text), fg=colour, err=err)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(heading.upper(), overflow="fold") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _UNWRAPPED  # One line for each row, for grep.
    with console.capture() as rendered:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in rendered.get().splitlines()))


def amount(resource: str, number: float) -> str:
    """Formats a number from the API, which gives CPU in cores."""
    return show(resource, round(number * 1000 if plain(resource) == CPU else number))


def amounts(numbers: Mapping[str, float]) -> str:
    named = ((name, number) for name, number in numbers.items() if plain(name) != PODS)
    return ", ".join(f"{name} {amount(name, number)}" for name, number in named)


def bar(used: float, limit: float) -> str:
    filled = _BAR_CELLS if used >= limit else int(_BAR_CELLS * used / limit)
    return "█" * filled + "░" * (_BAR_CELLS - filled)


def age(moment: str) -> str:
    seconds = max((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds(), 0)
    unit, size = next((each for each in _AGES if seconds >= 2 * each[1]), ("s", 1))
    return f"{seconds // size:.0f}{unit}"
