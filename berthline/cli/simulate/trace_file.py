"""Reads a trace from CSV, as people export it. An error names the row and the column."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache

from scheduler.config import read_amount
from scheduler.config.amounts import BUILT_IN_RESOURCES, pods_can_request
from scheduler.config.problems import closest, quoted
from scheduler.core.api.objects.pod import ANONYMOUS, Submission
from scheduler.core.api.resources import canonical
from scheduler.core.replay.trace import TraceJob

MAX_BYTES = 128 * 2**20
MAX_JOBS = 1_000_000
MAX_PODS = 2_000_000
MAX_PODS_IN_A_JOB = 10_000
_MAX_SECONDS = 10**10  # A Unix time in milliseconds is above this, and so is refused.
_MAX_NAME_LENGTH = 253
_REQUIRED = ("name", "submit", "duration")
_FIELDS = (*_REQUIRED, "limit", "queue", "user", "priority", "pods")
_NUMBER = re.compile(r"[+-]?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})([eE][+-]?[0-9]{1,2})?")

_amount = lru_cache(maxsize=4096)(read_amount)  # A trace has few distinct requests.


def read_trace(data: bytes, resources: Collection[str]) -> list[TraceJob]:
    """Raises a ValueError. The nodes' `resources` give the letter case of those in the header."""
    rows = _rows(data)
    if not (first := next(rows, None)):
        raise ValueError("it is empty. Begin with a header, such as name,submit,duration,cpu.")
    columns = _columns(*first, resources)
    jobs: list[TraceJob] = []
    row_of: dict[str, int] = {}
    pods = 0
    for number, cells in rows:
        job = (row := _Row(number, cells, columns)).job()
        if (earlier := row_of.setdefault(job.name, number)) != number:
            raise row.error("name", f"{quoted(job.name)} is also the name in row {earlier}.")
        jobs.append(job)
        if (pods := pods + job.pods) > MAX_PODS or len(jobs) > MAX_JOBS:
            raise ValueError(
                f"row {number}: a trace may have {MAX_JOBS:,} jobs and {MAX_PODS:,} pods at most."
            )
    if not jobs:
        raise ValueError("it has a header but no jobs.")
    return jobs


def _rows(data: bytes) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, numbered as in a spreadsheet."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"row {line} is not UTF-8. Save the file as CSV in UTF-8.") from None
    # No column's name has a separator in it, so the first one in the file is the header's.
    separator = found[0] if (found := re.search("[,;\t]", text)) else ","
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if any(stripped := [cell.strip() for cell in cells]):
                yield number, stripped
    except csv.Error as error:
        raise ValueError(f"row {number + 1} is not valid CSV: {error}.") from None


def _columns(number: int, header: list[str], resources: Collection[str]) -> list[str]:
    """The field or resource in each column. A column with no heading must stay empty."""
    spelling = {name.lower(): name for name in (*resources, *BUILT_IN_RESOURCES, *_FIELDS)}
    columns: list[str] = []
    for position, heading in enumerate(header, 1):
        name = canonical(spelling.get(heading.lower(), heading.lower()))
        place = f"row {number}, column {position}: {quoted(heading)}"
        if name and name in columns:
            raise ValueError(f"{place} repeats column {columns.index(name) + 1}.")
        if name and name not in _FIELDS and not pods_can_request(name):
            guess = closest(name, spelling)
            raise ValueError(
                f"{place} is not one of {', '.join(_FIELDS)}, or a resource such as cpu or"
                f" nvidia.com/gpu. {f'Write {guess}' if guess else 'Rename or remove it'}."
            )
        columns.append(name)
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise ValueError(f"row {number}: the header has no column {' or '.join(missing)}.")
    return columns


class _Row:
    def __init__(self, number: int, cells: list[str], columns: list[str]) -> None:
        self._number = number
        for position, cell in enumerate(cells):
            if cell and not (position < len(columns) and columns[position]):
                raise self.error(str(position + 1), f"{quoted(cell)} is under no heading.")
        if missing := next(filter(None, columns[len(cells) :]), ""):
            raise self.error(missing, "the row ends before this column.")
        self._cells: Mapping[str, str] = {n: c for n, c in zip(columns, cells, strict=False) if c}

    def error(self, column: str, problem: str) -> ValueError:
        return ValueError(f"row {self._number}, column {column}: {problem}")

    def job(self) -> TraceJob:
        if empty := next((name for name in _REQUIRED if name not in self._cells), ""):
            raise self.error(empty, "it is empty.")
        name = self._text("name")
        return TraceJob(
            name=name,
            submit=self._seconds("submit"),
            duration=self._seconds("duration"),
            requests=dict(self._requests()),
            pods=self._whole_number("pods", 1, MAX_PODS_IN_A_JOB, default=1),
            runtime_limit=self._seconds("limit"),
            priority=self._whole_number("priority", -(2**31), 2**31 - 1, default=0),
            submission=Submission(self._text("queue"), name, self._text("user") or ANONYMOUS),
        )

    def _text(self, column: str) -> str:
        if len(text := self._cells.get(column, "")) > _MAX_NAME_LENGTH:
            raise self.error(column, f"it is longer than {_MAX_NAME_LENGTH} characters.")
        return text

    def _seconds(self, column: str) -> int:
        text = self._cells.get(column, "0")
        if not (_NUMBER.fullmatch(text) and 0 <= Decimal(text) <= _MAX_SECONDS):
            expected = f"a number of seconds from 0 to {_MAX_SECONDS}, such as 3600 or 1.5"
            raise self.error(column, f"{quoted(text)} is not {expected}.")
        return math.ceil(Decimal(text))

    def _whole_number(self, column: str, least: int, most: int, default: int) -> int:
        if not (text := self._cells.get(column)):
            return default
        if not (_NUMBER.fullmatch(text) and least <= Decimal(text) <= most) or Decimal(text) % 1:
            raise self.error(
                column, f"{quoted(text)} is not a whole number from {least} to {most}."
            )
        return int(Decimal(text))

    def _requests(self) -> Iterator[tuple[str, int]]:
        for column, text in self._cells.items():
            try:
                if column not in _FIELDS and (amount := _amount(column, text)):
                    yield column, amount
            except ValueError as error:
                raise self.error(column, str(error)) from None
