"""The numbered series of configurations. Every way of changing one ends here.

`expected` is the number of the revision that the caller last saw, or None to take whichever is
newest. Invalid content raises `ConfigError`, and nothing is stored.
"""

import hashlib
import logging
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from django.db import IntegrityError, transaction
from msgspec import Struct
from msgspec.structs import replace

from scheduler.config import ConfigError, Reading, dump, dynamic_spec, find_queue, put_queue, read
from scheduler.core.config import DEFAULT_CONFIG, Config, Quota
from scheduler.core.resources import Resources
from scheduler.models import ConfigRevision, Queue, QueueFile
from scheduler.models.control import ONLY

log = logging.getLogger(__name__)

IMPORTER = "--queues"
LONGEST_REASON = 500


class Revision(Struct, frozen=True):
    number: int  # Zero for the built-in configuration.
    config: Config
    text: str
    warnings: tuple[str, ...] = ()


class StaleRevision(Exception):  # noqa: N818
    def __init__(self, expected: int, newest: int) -> None:
        super().__init__(
            f"The configuration is at revision {newest}, not {expected}: reload it and try again."
        )


def current() -> Revision:
    """The newest revision, which the scheduler may not have applied yet."""
    return load(ConfigRevision.objects.first())


def load(row: ConfigRevision | None) -> Revision:
    if row is None:
        return Revision(0, DEFAULT_CONFIG, dump(DEFAULT_CONFIG))
    return Revision(row.number, _parse(row.text), row.text, tuple(row.warnings))


def submit(data: bytes, author: str, reason: str = "", expected: int | None = None) -> Revision:
    """Replace the whole configuration with a queue file."""
    reading = read(data)
    return _append(lambda _: reading, author, reason, expected)


def edit(
    change: Callable[[Config], Config], author: str, reason: str = "", expected: int | None = None
) -> Revision:
    """Change the newest configuration. `change` is called again if another edit gets in first."""

    def propose(newest: ConfigRevision | None) -> Reading | None:
        before = load(newest).config
        after = change(before)
        return None if after == before else read(dump(after).encode())

    return _append(propose, author, reason, expected)


def adopt(config: Config, path: str) -> Config:
    """Configure each dynamic queue on the way to `path`, with the values that it has now."""
    names = path.split(".")
    lineage = [".".join(names[:depth]) for depth in range(1, len(names) + 1)]
    live = Queue.objects.filter(dynamic=True).in_bulk(lineage)
    for level in lineage:
        if find_queue(config, level):
            continue
        if not (queue := live.get(level)):
            break
        spec = dynamic_spec(config, level, is_parent=queue.is_parent)
        config = put_queue(config, level, replace(spec, quota=_live_quota(queue, spec.quota)))
    return config


def import_file(path: Path) -> None:
    """Add the file as a revision, unless it is as last imported: later edits outlive a restart.

    An invalid or unreadable file raises only while there is no revision to go on with.
    """
    try:
        _import(path, path.read_bytes())
    except (ConfigError, OSError) as error:
        if not ConfigRevision.objects.exists():
            raise
        cause = " ".join(str(error).splitlines()[:5])
        problem = f"{path} was not imported, and the configuration stays as it was: {cause}"
        log.error("%s", problem)
        QueueFile.objects.update_or_create(id=ONLY, defaults={"problem": problem})


def forget_refused_file() -> None:
    """For a scheduler that is no longer given a file: its last refusal is no problem now."""
    QueueFile.objects.update(problem="")


def _live_quota(queue: Queue, from_template: Quota) -> Quota:
    # Its namespace may have set these, even above its ancestors', as a configured queue may not.
    def allowed(amounts: Resources) -> Resources:
        return {name: min(n, queue.effective_max.get(name, n)) for name, n in amounts.items()}

    counts = filter(None, [queue.max_applications, from_template.max_applications])
    return Quota(allowed(queue.max), allowed(queue.guaranteed), min(counts, default=0))


def _import(path: Path, data: bytes) -> None:
    reading = read(data)
    digest = hashlib.sha256(reading.text.encode()).hexdigest()
    with transaction.atomic():
        # Replicas that start together take turns here, and all but the first find nothing new.
        last, _ = QueueFile.objects.select_for_update().get_or_create(id=ONLY)
        if last.digest != digest:
            revision = _append(lambda _: reading, IMPORTER, f"Imported {path}", None)
            last.digest, last.revision_id = digest, revision.number
            for warning in revision.warnings:
                log.warning("%s: %s", path, warning)
        last.path, last.problem = str(path), ""
        last.save()


def _append(
    propose: Callable[[ConfigRevision | None], Reading | None],
    author: str,
    reason: str,
    expected: int | None,
) -> Revision:
    # The primary key settles a race, so no lock is held while a large file is validated.
    while True:
        newest = ConfigRevision.objects.first()
        number = newest.number if newest else 0
        if expected is not None and expected != number:
            raise StaleRevision(expected, number)
        reading = propose(newest)
        if reading is None:
            return load(newest)
        warnings = tuple(map(str, reading.warnings))
        if newest and newest.text == reading.text:
            return Revision(number, reading.config, reading.text, warnings)
        try:
            with transaction.atomic():
                ConfigRevision.objects.create(
                    number=number + 1,
                    text=reading.text,
                    warnings=warnings,
                    author=author,
                    reason=reason,
                )
        except IntegrityError:
            if not ConfigRevision.objects.filter(number=number + 1).exists():
                raise
        else:
            return Revision(number + 1, reading.config, reading.text, warnings)


@lru_cache(maxsize=2)
def _parse(text: str) -> Config:
    return read(text.encode()).config
