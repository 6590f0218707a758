"""What Kubernetes accepts as the key or value of a label, and as the name of a resource."""

import re

from scheduler.cluster.decode.problems import UnreadableError, quoted

_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_PREFIX = rf"(?=[^/]{{1,253}}/){_DNS_LABEL}(?:\.{_DNS_LABEL})*/"

LABEL_KEY = re.compile(rf"(?:{_PREFIX})?{_NAME}")
LABEL_VALUE = re.compile(rf"(?:{_NAME})?")
CONTAINER_RESOURCE = re.compile(rf"cpu|memory|ephemeral-storage|(?:hugepages-|{_PREFIX}){_NAME}")


def check_label(key: str, *values: str) -> None:
    if not LABEL_KEY.fullmatch(key):
        raise UnreadableError(f"{quoted(key)} is not a valid key")
    for value in values:
        if not LABEL_VALUE.fullmatch(value):
            raise UnreadableError(f"{quoted(value)} is not a valid label value")
