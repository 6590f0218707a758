"""Progress on standard error: one changing line on a terminal, and a line now and then in a log."""

import sys
import time

import click

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.2, 10.0


class Progress:
    def __init__(self, title: str, unit: str) -> None:
        self._title, self._unit = title, unit
        self._overwrites = sys.stderr.isatty()
        self._due = 0.0

    def show(self, count: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + (_SECONDS_ON_A_TERMINAL if self._overwrites else _SECONDS_IN_A_LOG)
            self._write(count, ends_line=not self._overwrites)

    def finish(self, count: int) -> None:
        self._write(count, ends_line=True)

    def _write(self, count: int, *, ends_line: bool) -> None:
        erase = "\r\x1b[K" if self._overwrites else ""
        click.echo(f"{erase}{self._title}: {count:,} {self._unit}", nl=ends_line, err=True)
