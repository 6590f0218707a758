"""Checks labels against the syntax that Kubernetes accepts."""

from scheduler.cluster.decode.problems import UnreadableError, quoted
from scheduler.core.api.label_syntax import LABEL_KEY, LABEL_VALUE


def check_label(key: str, *values: str) -> None:
    if not LABEL_KEY.fullmatch(key):
        raise UnreadableError(f"{quoted(key)} is not a valid key")
    for value in values:
        if not LABEL_VALUE.fullmatch(value):
            raise UnreadableError(f"{quoted(value)} is not a valid label value")
