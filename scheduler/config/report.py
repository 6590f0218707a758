"""Collects the errors and warnings that are found while one file is read."""

from collections import Counter

from msgspec.structs import replace

from scheduler.config.problems import ConfigError, Problem
from scheduler.core.api.config import ROOT

MAX_ERRORS = 500
MAX_WARNINGS = 200
# This bounds memory. A problem in a field beyond the limit is given the line of its queue.
_MAX_FIELD_LINES = 200_000


class Report:
    def __init__(self, *, stored: bool) -> None:
        self.errors: list[Problem] = []
        self.unsafe_settings: list[Problem] = []
        self._stored = stored
        self._warnings: list[Problem] = []
        self._unlisted = 0
        self._counts: Counter[str] = Counter()

    def refuse(self, problem: Problem) -> None:
        if len(self.errors) == MAX_ERRORS:
            raise self.failure(
                Problem(f"reading stopped after {MAX_ERRORS} errors", "Fix these and try again")
            )
        self.errors.append(problem)

    def refuse_unless_stored(self, problem: Problem) -> None:
        """Report a setting that can be read, but disables a protection or stops all scheduling."""
        if self._stored:
            self.unsafe_settings.append(problem)
            self.warn(problem)
        else:
            self.refuse(problem)

    def warn(self, problem: Problem) -> None:
        if self.full_of_warnings:
            self._unlisted += 1
        else:
            self._warnings.append(problem)

    @property
    def full_of_warnings(self) -> bool:
        return len(self._warnings) == MAX_WARNINGS

    @property
    def warnings(self) -> list[Problem]:
        rest = Problem(f"there are {self._unlisted:,} more warnings", "Fix these to see them")
        return by_line(self._warnings) + ([rest] if self._unlisted else [])

    def count(self, what: str, more: int = 1) -> int:
        """Add to a named counter, and return its total for the file."""
        self._counts[what] += more
        return self._counts[what]

    def failure(self, *last: Problem) -> ConfigError:
        return ConfigError(*by_line(self.errors), *last)


class FieldLocations:
    """The line of each field of one partition, for checks that see only the finished tree."""

    def __init__(self, *, in_use: bool = True) -> None:
        self.in_use = in_use  # Pods use only the default partition.
        self.lines: dict[tuple[str, str], int] = {}
        self.declared_parents = {ROOT}  # Root, and the queues that say `parent: true`.
        self.declared_flavors: list[str] = []
        self._refused: set[tuple[str, str]] = set()

    def record(self, queue: str, field: str, line: int) -> None:
        if not field or len(self.lines) < _MAX_FIELD_LINES:
            self.lines.setdefault((queue, field), line)

    def locate(self, problem: Problem) -> Problem:
        lines = (self.lines.get(place) for place in _enclosing_fields(problem))
        return replace(problem, line=next(filter(None, lines), None))

    def mark_refused(self, problem: Problem) -> None:
        self._refused.update(_enclosing_fields(problem)[:-1])

    def follows_from_refusal(self, problem: Problem) -> bool:
        """Whether the problem arises only because an invalid value was left out."""
        return (problem.queue, problem.field) in self._refused


def _enclosing_fields(problem: Problem) -> list[tuple[str, str]]:
    """Return the problem's field, then each enclosing field, and last the queue itself."""
    parts = problem.field.split(".")
    return [(problem.queue, ".".join(parts[:end])) for end in range(len(parts), -1, -1)]


def by_line(problems: list[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: problem.line or 0)
