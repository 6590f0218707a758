"""YuniKorn's units and spellings."""

from collections.abc import Container
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

import msgspec
from django.http import HttpResponse

from scheduler.core.api.resources import Resources, without_flavors, yunikorn_name

Json = dict[str, object]

CONTENT_TYPE = "application/json; charset=UTF-8"
NO_PRIORITY = -(2**31)  # Reported for a queue or application with no waiting pods.

_UNIX_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def nonempty(**fields: object) -> Json:
    """The fields that Go's `omitempty` would keep."""
    return {name: value for name, value in fields.items() if value}


def amounts(resources: Resources, limited: Container[str] = ()) -> dict[str, int]:
    """Use, demand or capacity. A flavor is listed only if it is among the `limited` resources.

    YuniKorn has no flavors, so a script that adds up every kind of GPU would count each twice.
    """
    return limits(without_flavors(resources, but=limited))


def limits(resources: Resources) -> dict[str, int]:
    return {yunikorn_name(resource): amount for resource, amount in resources.items()}


def percents(used: Resources, capacity: Resources) -> dict[str, int]:
    return {
        yunikorn_name(r): 100 * amount // capacity[r]
        for r, amount in used.items()
        if capacity.get(r)
    }


def decile_index(part: int, whole: int) -> int:
    """Which of ten buckets a share falls in, from 0. Each bucket holds its upper bound."""
    return min(max((10 * part - 1) // whole, 0), 9)


def nanos(at: datetime) -> int:
    return (at - _UNIX_EPOCH) // _MICROSECOND * 1000


def duration(seconds: float) -> str:
    """As Go writes one: `500ms`, `30s`, `1h0m0s`."""
    whole = round(seconds * 1e9)
    if 0 < whole < 10**9:
        size, unit = next(u for u in ((10**6, "ms"), (10**3, "µs"), (1, "ns")) if whole >= u[0])
        return f"{_decimal(whole / size)}{unit}"
    minutes, rest = divmod(whole, 60 * 10**9)
    hours, minutes = divmod(minutes, 60)
    larger = f"{hours}h{minutes}m" if hours else f"{minutes}m" if minutes else ""
    return f"{larger}{_decimal(rest / 1e9)}s"


def line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def response(value: object, status: int = HTTPStatus.OK) -> HttpResponse:
    return HttpResponse(line(value), content_type=CONTENT_TYPE, status=status)


def error(status: int, message: str) -> Json:
    return {"status_code": status, "message": message, "description": message}


def _decimal(number: float) -> str:
    return f"{number:.9f}".rstrip("0").rstrip(".")
