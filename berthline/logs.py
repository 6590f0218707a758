"""Server logs: one line per event, and a traceback only for a bug in Berthline."""

import logging
import math
import warnings

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, InternalError, OperationalError

from berthline import log_formats

_EXTERNAL_ERRORS = (
    ConnectionError,
    InterfaceError,
    InternalError,  # Raised on a write to a read-only PostgreSQL server.
    OperationalError,
    SuspiciousOperation,
)
# These are matched by module name, so that start-up need not import the libraries.
_BROKER_ERRORS = ("celery.beat", "kombu.exceptions", "redis.exceptions")
_REPEAT_AFTER = 30.0


class Outages(logging.Filter):
    """Reduces outage and bad-request errors to one line, repeated at most every 30 seconds."""

    def __init__(self) -> None:
        super().__init__()
        self._last_logged: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if not (isinstance(error, _EXTERNAL_ERRORS) or type(error).__module__ in _BROKER_ERRORS):
            return True
        source = record.pathname, record.lineno
        if record.created - self._last_logged.get(source, -math.inf) < _REPEAT_AFTER:
            return False
        self._last_logged[source] = record.created
        summary, cause = first_line(record.getMessage()), first_line(error)
        record.msg = summary if cause in summary else f"{summary} ({cause})"
        record.args = record.exc_info = record.exc_text = None
        return True


def _is_not_an_abandoned_handshake(record: logging.LogRecord) -> bool:
    """Drops the error that uvloop logs if a connection is cancelled as its TLS handshake ends.

    uvloop closes the socket, and then still tries to send the handshake's last message. Nothing is
    lost, and it can happen whenever requests are cancelled, as they are at the end of a term.
    """
    error = record.exc_info[1] if record.exc_info else None
    return not (
        record.name == "asyncio"
        and record.getMessage().startswith("Fatal error on SSL protocol")
        and isinstance(error, RuntimeError)
        and str(error).endswith("the handler is closed")
    )


def first_line(subject: object) -> str:
    return str(subject).strip().partition("\n")[0]


def configure(level: str) -> None:
    """Logs Berthline's messages from `level` up, and libraries' from `warning` up."""
    if not logging.root.handlers:  # A command with no --log-format.
        log_formats.use("text")
    for handler in logging.root.handlers:
        handler.addFilter(Outages())
        handler.addFilter(_is_not_an_abandoned_handshake)
    for package in ("api", "berthline", "dashboard", "scheduler"):
        logging.getLogger(package).setLevel(level.upper())
    if level == "debug":
        logging.getLogger("celery").setLevel(logging.INFO)  # A line for each job.
    # Django warns of every 4xx answer, which amounts to an access log.
    logging.getLogger("django.request").setLevel(logging.ERROR)

    # WhiteNoise's files are small enough to be read whole.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
