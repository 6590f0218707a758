"""Asks the scheduler why a pod waits, and takes out what the user may not know."""

import hashlib
import re
from collections.abc import Sequence

import msgspec
from django.core.cache import cache
from django.db.models import Q, QuerySet
from msgspec.structs import asdict, replace

from api.auth.access import Scope
from scheduler.core.api.explanation import Blocker, Explanation, Holder, Preemption, Why
from scheduler.core.api.objects.workloads import Workload
from scheduler.core.api.rows import TaskState
from scheduler.models import Application, Task
from scheduler.models.base import paths_from_root
from scheduler.models.workload import WAITING, application_title
from scheduler.services import questions

EXPLAINABLE = (TaskState.GATED, *WAITING)  # Only pods in these states are waiting.
SHARED_FOR_SECONDS = 3


class Outcome(msgspec.Struct, frozen=True):
    explanation: Explanation | None = None
    failure: str = ""  # Why no scheduler answered.


class NamedHolder(Holder, frozen=True):
    workload: Workload | None = None  # As in its application's row.

    @property
    def title(self) -> str:
        return application_title(self.application, self.workload)


def next_in_line(pods: QuerySet[Task]) -> Task | None:
    """The pod that explains a workload. Real pods come first, and those that can be tried."""
    waiting = pods.filter(state__in=EXPLAINABLE).alias(is_gated=Q(state=TaskState.GATED))
    return waiting.order_by("placeholder", "is_gated", "-priority", "created", "id").first()


def cached(why: Why, pod_message: str) -> Outcome | None:
    """A recent answer from the scheduler, unless the pod's message has changed since."""
    outcome: Outcome | None = cache.get(_key(why, pod_message))
    return outcome


def ask_and_cache(why: Why, pod_message: str) -> Outcome:
    try:
        outcome = Outcome(questions.ask(why))
    except questions.NoAnswer as error:
        outcome = Outcome(failure=str(error))
    cache.set(_key(why, pod_message), outcome, SHARED_FOR_SECONDS)
    return outcome


def as_seen_by(scope: Scope, explanation: Explanation | None) -> Explanation | None:
    # Check the scope again. The scheduler's state is newer than the database, and another team may
    # have reused the application's name.
    if not explanation or not scope.sees(explanation.queue):
        return None
    return replace(
        explanation,
        blockers=tuple(_redacted(scope, blocker) for blocker in explanation.blockers),
        preemption=_redacted_preemption(scope, explanation),
    )


def _redacted(scope: Scope, blocker: Blocker) -> Blocker:
    if limit_usage := blocker.limit_usage:
        seen = tuple(each for each in limit_usage.holders if scope.sees(each.queue))
        hidden = sum(each.amount for each in limit_usage.holders if each not in seen)
        return replace(
            blocker, limit_usage=replace(limit_usage, holders=_named(seen), other_teams=hidden)
        )
    return replace(blocker, message=scope.redact(blocker.message))


def _named(holders: tuple[Holder, ...]) -> tuple[NamedHolder, ...]:
    rows = Application.objects.filter(name__in=[holder.application for holder in holders])
    workloads = {(row.namespace, row.name, row.queue): row.workload for row in rows}
    return tuple(
        NamedHolder(
            **asdict(each), workload=workloads.get((each.namespace, each.application, each.queue))
        )
        for each in holders
    )


def _redacted_preemption(scope: Scope, explanation: Explanation) -> Preemption | None:
    """Keeps the rule that forbids eviction, but not the names of other teams' objects."""
    preemption = explanation.preemption
    if not preemption or scope.sees_all:
        return preemption
    # The path of the pod's own queue already names its ancestors.
    own = paths_from_root(explanation.queue)
    known = tuple(path for path in preemption.queues if path in own or scope.sees(path))
    hidden = [path for path in preemption.queues if path not in known]
    message = _replace_names(preemption.message, "queue", hidden, "another team's queue")
    # Teams can share a namespace, so nothing says whose a disruption budget is.
    message = _replace_names(
        message, "disruption budget", preemption.budgets, "a disruption budget"
    )
    return Preemption(preemption.possible, scope.redact(message), known)


def _replace_names(message: str, noun: str, names: Sequence[str], replacement: str) -> str:
    """Replaces each whole name, or a list of them, together with the noun that introduces it."""
    if not names:
        return message
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    name = rf"(?:{any_name})(?![\w/-]|\.\w)"
    introduction = rf"(?i:(?:the )?{noun}s? )?"
    return re.sub(rf"{introduction}{name}(?:(?:,| and| or) {name})*", replacement, message)


def _key(why: Why, pod_message: str) -> str:
    return "why:" + hashlib.sha256(msgspec.json.encode([why, pod_message])).hexdigest()
