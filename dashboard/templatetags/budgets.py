"""`{% budgets queue %}` and `{% fair_share queue %}`, the two cards of a queue's page."""

from collections.abc import Mapping

from django import template
from msgspec import Struct

from api.auth.access import scope_of
from dashboard.tables import FEW_ROWS, Table
from scheduler.core.api.fair_share import Share, is_under_guarantee
from scheduler.core.api.properties import HALF_LIFE
from scheduler.core.api.quantity import counts_bytes, show, to_number
from scheduler.core.api.resources import CPU, plain
from scheduler.models import Queue
from scheduler.models.base import paths_from_root
from scheduler.services import fair_share as shares
from scheduler.services.budgets import status_of

register = template.Library()


class ShareLine(Struct, frozen=True):
    name: str
    share: Share
    is_queue: bool
    is_under_guarantee: bool = False


@register.inclusion_tag("dashboard/parts/budgets.html", takes_context=True)
def budgets(context: template.Context, queue: Queue) -> dict[str, object]:
    """Of an ancestor that the user may not see, it shows only what a held pod's message says."""
    scope, above = scope_of(context["request"]), paths_from_root(queue.path)[:-1]
    ancestors = Queue.objects.filter(path__in=above, spend__isnull=False).order_by("-path")
    statuses = list(filter(None, map(status_of, [queue, *ancestors])))
    return {
        "queue": queue,
        "spent": [status for status in statuses if status.spent_resources],
        "statuses": [status for status in statuses if scope.sees(status.queue)],
    }


@register.inclusion_tag("dashboard/parts/fair_share.html", takes_context=True)
def fair_share(context: template.Context, queue: Queue) -> dict[str, object]:
    request, half_life = context["request"], HALF_LIFE.value(queue.properties)
    if not (queue.fair_share or half_life):
        return {}
    cluster = context["view"].allocatable

    def of_queues(parent: str) -> list[ShareLine]:
        children = scope_of(request).filter_visible(Queue.objects.filter(parent=parent))
        return [
            ShareLine(child.path, share, True, _is_owed(child))
            for child in children
            if (share := shares.share_of(child, cluster))
        ]

    users = shares.shares_of_users(queue, cluster).items()
    groups: Mapping[str, list[ShareLine]] = {
        "siblings": of_queues(queue.parent) if queue.fair_share else [],
        "child queues": of_queues(queue.path) if queue.is_parent else [],
        "users": [ShareLine(user, share, False) for user, share in users],
    }
    return {
        "request": request,
        "queue": queue,
        "tables": [
            (whom, Table(request, sorted(lines, key=_rank), f"share-{whom.split()[0]}", FEW_ROWS))
            for whom, lines in groups.items()
            if lines
        ],
    }


@register.filter
def average_of(amount: float, resource: str) -> str:
    """An average is seldom whole, and a small one must not read as none."""
    if counts_bytes(resource):
        return show(resource, round(amount))
    number = amount * to_number(resource, 1)
    text = (
        f"{number:,.0f}" if number >= 100 else "< 0.001" if 0 < number < 0.001 else f"{number:.3g}"
    )
    return f"{text} cores" if plain(resource) == CPU else text


@register.filter
def share_percent(share: float) -> str:
    return "< 0.01%" if 0 < share < 0.0001 else f"{share:.2%}"


def _is_owed(queue: Queue) -> bool:
    wanted = queue.pending or {plain(resource): 1 for resource in queue.guaranteed}
    return is_under_guarantee(queue.guaranteed, queue.allocated, wanted)


def _rank(line: ShareLine) -> tuple[bool, float, str]:
    return not line.is_under_guarantee, line.share.value, line.name
