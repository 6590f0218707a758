"""Decides which queues need a usage sample, and when."""

from collections.abc import Mapping

from msgspec import Struct

from scheduler.core.resources import Resources
from scheduler.core.rows import QueueRow
from scheduler.models.history import Resolution

_IDLE: tuple[Resources, Resources] = ({}, {})


class Sample(Struct, frozen=True):
    queue: str
    at: int
    allocated: Resources
    pending: Resources


class Sampler:
    """Samples a queue after it has changed, and a busy one at the start of each period as well."""

    def __init__(self) -> None:
        self._busy: dict[str, tuple[Resources, Resources]] = {}
        self._changed: set[str] = set()
        self._sampled_at = 0

    def observe(self, queues: Mapping[str, QueueRow | None], now: float) -> list[Sample]:
        for path, row in queues.items():
            usage = (row.allocated, row.pending) if row else _IDLE
            # A term's first sample covers idle queues too, to end what the last leader recorded.
            if usage != self._busy.get(path, _IDLE) or not self._sampled_at:
                self._changed.add(path)
            if usage == _IDLE:
                self._busy.pop(path, None)
            else:
                self._busy[path] = usage

        at, period = int(now - now % Resolution.FINE), Resolution.FINE.period
        if at <= self._sampled_at:
            return []
        if at // period > self._sampled_at // period:
            self._changed.update(self._busy)
        due, self._changed, self._sampled_at = self._changed, set(), at
        return [Sample(path, at, *self._busy.get(path, _IDLE)) for path in sorted(due)]
