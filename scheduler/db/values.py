"""Converts values from the cluster into ones that both SQLite and PostgreSQL can store."""

import hashlib
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache

import msgspec
from msgspec import Struct

from scheduler.core.api.quantity import MAX_AMOUNT

# PostgreSQL refuses an index entry of more than 2,704 bytes. Each of ours holds at most one queue
# path or two names.
_NAME_BYTES = 1000
_PATH_BYTES = 2400
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_UNIX_EPOCH = datetime(1970, 1, 1)
_LAST_SECOND = 253_402_300_799  # The last second of the year 9999.


def name(text: str, limit: int = _NAME_BYTES) -> str:
    """Make text safe for a key or an index. Altered text gets a digest, to keep it unique."""
    if len(text) <= limit and text.isascii() and "\0" not in text:
        return text
    raw = text.encode(errors="surrogatepass")
    if len(raw) <= limit and not _UNSTORABLE.search(text):
        return text
    digest = hashlib.sha256(raw).hexdigest()[:16]
    return f"{storable_text(text).encode()[: limit - 20].decode(errors='ignore')}…{digest}"


@lru_cache(maxsize=1024)  # Nearly every row names one of a few queues.
def path(text: str) -> str:
    return name(text, _PATH_BYTES)


def storable_text(text: str) -> str:
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def storable_json(value: object) -> object:
    """A JSON value with all of its text made storable."""
    match value:
        case str():
            return storable_text(value)
        case Mapping():
            return {storable_json(key): storable_json(item) for key, item in value.items()}
        case Struct():
            return storable_json(msgspec.to_builtins(value))
        case list() | tuple():
            return [storable_json(item) for item in value]
        case _:
            return value


def integer(value: int) -> int:
    return value if -MAX_AMOUNT <= value <= MAX_AMOUNT else MAX_AMOUNT if value > 0 else -MAX_AMOUNT


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


@lru_cache(maxsize=1024)
def sql_time(seconds: float) -> str:
    """A time in UTC, written as Django writes one for SQLite. PostgreSQL reads that too."""
    return str(_UNIX_EPOCH + timedelta(seconds=min(seconds, _LAST_SECOND) if seconds > 0 else 0))
