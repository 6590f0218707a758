"""The filters that the pages of history are written with."""

from collections.abc import Sequence, Set
from datetime import timedelta

from django import template

from dashboard import wording
from scheduler.core.api.rows import CauseKind
from scheduler.models import CauseQueue, Eviction, WaitCause
from scheduler.services import capacity, causes
from scheduler.services.rights import Rights

register = template.Library()
register.simple_tag(capacity.device_resources)


@register.filter
def hours(amount: float) -> str:
    """Formats hours so that a small amount is never rounded to zero."""
    if 0 < amount < 0.01:
        return "< 0.01"
    return f"{amount:,.0f}" if amount >= 100 or not amount else f"{amount:.2f}"


@register.filter
def gpu_hours_lost(eviction: Eviction, devices: Set[str]) -> float:
    return eviction.work_lost(devices).gpu


@register.filter
def duration(seconds: float) -> str:
    return wording.duration(timedelta(seconds=seconds))


@register.filter
def with_history(
    groups: Sequence[causes.Group], rights: Rights
) -> list[tuple[causes.Group, WaitCause | None]]:
    return causes.with_occurrences(groups, rights.filter_visible(CauseQueue.objects.all()))


@register.filter
def cause_title(wait_cause: WaitCause) -> str:
    if wait_cause.cause == causes.NODES:
        return wait_cause.reason or "The cluster has no nodes"
    if wait_cause.kind in (CauseKind.GANG, CauseKind.OTHER) and not wait_cause.level:
        return wording.wait_reason(wait_cause.subject)
    return wording.limit(wait_cause.cause)
