"""A pod's queue, application and user: what it asks for, and what it was admitted to."""

from functools import lru_cache

import msgspec

from scheduler.cluster import names
from scheduler.cluster.decode.handwritten import read_handwritten
from scheduler.cluster.decode.problems import (
    Problems,
    UnreadableError,
    checked_name,
    from_json,
    quoted,
)
from scheduler.cluster.decode.wire import Metadata
from scheduler.core.config import is_queue_path
from scheduler.core.objects.pod import ANONYMOUS, Admission, Submission
from scheduler.core.objects.selectors import Labels

LABEL, ANNOTATION = "label", "annotation"
# Highest precedence first.
QUEUE_SOURCES = (
    (LABEL, names.QUEUE),
    (LABEL, names.YUNIKORN_QUEUE),
    (ANNOTATION, names.YUNIKORN_QUEUE),
    (LABEL, names.LEGACY_QUEUE),
)
APPLICATION_SOURCES = (
    (LABEL, names.APP_ID),
    (LABEL, names.YUNIKORN_APP_ID),
    (ANNOTATION, names.YUNIKORN_APP_ID),
    (LABEL, names.LEGACY_APP_ID),
    (LABEL, names.SPARK_APP_ID),
)
MOST_GROUPS = 1000
_UNIQUE = "-uniqueautogen"  # Stands for the UID, which a webhook cannot know yet.

_Sources = tuple[tuple[str, str], ...]
_Values = tuple[str | None, ...]


class _UserInfo(msgspec.Struct):
    user: str = ""
    groups: tuple[str, ...] = ()


def submission(metadata: Metadata) -> tuple[Submission, str, str]:
    """The submission, what keeps it from being scheduled, and what was merely amiss."""
    asked, problem, warning = _submission(
        _values(QUEUE_SOURCES, metadata),
        _values(APPLICATION_SOURCES, metadata),
        metadata.annotations.get(names.USER_INFO, ""),
    )
    if asked.application.endswith(_UNIQUE):
        unique = f"{asked.application.removesuffix(_UNIQUE)}-{metadata.uid}"
        asked = msgspec.structs.replace(asked, application=unique)
    return asked, problem, warning


def allows_preemption(annotations: Labels) -> bool | None:
    return {"true": True, "false": False}.get(annotations.get(names.ALLOW_PREEMPTION, ""))


def admission_annotation(admission: Admission) -> str:
    return msgspec.json.encode(admission).decode()


@lru_cache(maxsize=1024)
def admission(annotation: str) -> Admission | None:
    try:
        found = from_json(annotation, Admission)
        for name in (found.queue, found.application, found.user, found.group):
            checked_name(name)
    except (UnreadableError, msgspec.DecodeError):
        return None
    return found if is_queue_path(found.queue) and found.application and found.user else None


def _values(sources: _Sources, metadata: Metadata) -> _Values:
    labels, annotations = metadata.labels, metadata.annotations
    return tuple([(labels if place == LABEL else annotations).get(key) for place, key in sources])


@lru_cache(maxsize=1024)
def _submission(queues: _Values, ids: _Values, user_info: str) -> tuple[Submission, str, str]:
    problems, warnings = Problems(), Problems()

    def first(sources: _Sources, values: _Values) -> str:
        given = [(" ".join(s), value) for s, value in zip(sources, values, strict=True) if value]
        if not given:
            return ""
        source, chosen = given[0]
        warnings.extend(
            f"{other}: {quoted(value)} gives way to {quoted(chosen)} in the {source}"
            for other, value in given
            if value != chosen
        )
        with problems.reading(source):
            return checked_name(chosen)
        return ""

    asked = Submission(first(QUEUE_SOURCES, queues), first(APPLICATION_SOURCES, ids))
    if user_info:
        with warnings.reading(f"{names.USER_INFO} is ignored, so the user is {ANONYMOUS}"):
            asked = Submission(asked.queue, asked.application, *_user(user_info))
    return asked, str(problems), str(warnings)


@lru_cache(maxsize=1024)
def _user(annotation: str) -> tuple[str, tuple[str, ...]]:
    info, _ = read_handwritten(annotation, _UserInfo)
    if not info.user:
        raise UnreadableError("it names no user")
    if len(info.groups) > MOST_GROUPS:
        raise UnreadableError(f"it has more than {MOST_GROUPS:,} groups")
    return checked_name(info.user), tuple(checked_name(group) for group in info.groups if group)
