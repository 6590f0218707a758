"""What the core asks of the usage ledger when it begins to meter a queue, and the answer."""

from collections.abc import Mapping

from msgspec import Struct

from scheduler.core.api.budget import Period
from scheduler.core.api.fair_share import Amounts
from scheduler.core.api.resources import Resources


class PastUseQuery(Struct, frozen=True):
    until: float  # The core has counted everything from this time on.
    periods: frozenset[Period]
    half_lives: frozenset[float]


class PastUseOverdue(Struct, frozen=True):
    """Scheduling goes on without the answer, except under the budgets that lack it."""


class PastUse(Struct, frozen=True):
    until: float  # That of the query.
    # The ledger ends here, at or before `until`. The core adds what running pods used in between.
    recorded_until: float
    # By each pod's own queue: amounts times milliseconds, in the period that has `until`.
    spent: Mapping[Period, Mapping[str, Resources]] = {}
    # By half-life, and then by queue and user: the `RecentUse.average` at `until`.
    averages: Mapping[float, Mapping[tuple[str, str], Amounts]] = {}
