"""The one way from a file's bytes to a configuration."""

from msgspec import Struct

from scheduler.config import nodes
from scheduler.config.partitions import read_document
from scheduler.config.problems import ConfigError, Problem
from scheduler.config.report import Report
from scheduler.config.wrappers import is_queue_file, unwrap
from scheduler.core.config import Config


class Reading(Struct, frozen=True):
    config: Config
    warnings: tuple[Problem, ...]
    text: str  # The queue file, without any wrapper.


def read(data: bytes) -> Reading:
    """Raises a ConfigError that holds every error in the file."""
    text = nodes.decode(data)
    documents = _documents(text)
    if any(map(is_queue_file, documents)):
        return _read_plain(documents, text)

    embedded, warnings = unwrap(documents)
    try:
        text = embedded.text()
        inner = _read_plain(_documents(text), text)
    except ConfigError as error:
        raise ConfigError(*map(embedded.locate, error.problems)) from None
    return Reading(inner.config, (*warnings, *map(embedded.locate, inner.warnings)), text)


def _documents(text: str) -> list[nodes.Node]:
    # To YuniKorn an empty file means its defaults, so one slip of a shell drains every queue.
    if not (documents := nodes.parse(text)):
        raise ConfigError(Problem("the file is empty", "Give a queue file, from 'partitions:' on"))
    return documents


def _read_plain(documents: list[nodes.Node], text: str) -> Reading:
    report = Report()
    chosen = next(filter(is_queue_file, documents), documents[0])
    for other in (document for document in documents if document is not chosen):
        if is_queue_file(other):
            report.refuse(Problem("a second document has partitions", "Keep one", other.line))
        else:
            report.warn(Problem("this document has no effect", "Remove it", other.line))
    config = read_document(chosen, report)
    return Reading(config, tuple(report.warnings), text)
