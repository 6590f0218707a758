"""Serialises changes that have no row to lock."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def locked(name: str) -> Iterator[None]:
    """A transaction that waits for any other of this name, in any thread or process."""
    with transaction.atomic():  # On SQLite, this takes the one write lock.
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])
        yield
