"""What Kubernetes accepts as the key or value of a label, and as the name of an object."""

import re

_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_DNS_NAME = rf"(?=[^/]{{1,253}}(?:/|$)){_DNS_LABEL}(?:\.{_DNS_LABEL})*"

LABEL_KEY = re.compile(rf"(?:{_DNS_NAME}/)?{_NAME}")
LABEL_VALUE = re.compile(rf"(?:{_NAME})?")
OBJECT_NAME = re.compile(_DNS_NAME)
CONTAINER_RESOURCE = re.compile(rf"cpu|memory|ephemeral-storage|(?:hugepages-|{_DNS_NAME}/){_NAME}")
