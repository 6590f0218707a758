"""Giving and ending grants and pauses, for the API and the queue's page alike."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from scheduler.config import edits, find_queue
from scheduler.config.amounts import check_flavor
from scheduler.core.api.overlay import max_with_grants
from scheduler.core.api.quantity import show
from scheduler.core.api.resources import Resources, plain, total
from scheduler.db.locks import locked
from scheduler.models import Grant, Pause, Queue
from scheduler.models.base import paths_from_root
from scheduler.models.overlays import GrantQuerySet, PauseQuerySet
from scheduler.services import revisions
from scheduler.services.rights import Rights

MAX_GRANT_DURATION = timedelta(days=366)
MAX_GRANTS = 50  # In force on one queue.


class OtherPauseError(Exception):
    """The queue has a pause that the caller has not seen."""

    def __init__(self, pause: Pause) -> None:
        super().__init__(f"{pause.queue} has been paused by {pause.author}.")
        self.pause = pause


@dataclass(frozen=True)
class OverlayService:
    """Changes one queue's grants and pauses for one person. No lead may raise their own max.

    What they may not do raises `PermissionDenied`, and bad input a `ValidationError` by field.
    """

    rights: Rights
    name: str
    path: str

    @property
    def may_grant(self) -> bool:
        return self.rights.leads_above(self.path)

    @property
    def may_restrict(self) -> bool:
        """Whether they may pause the queue, or end one of its grants."""
        return self.rights.leads(self.path)

    def may_end(self, pause: Pause) -> bool:
        return self.may_grant if pause.from_above else self.may_restrict

    def grant(self, resources: Resources, until: datetime, reason: str) -> tuple[Grant, list[str]]:
        """Return the grant, and a warning for each resource that another max limits."""
        self._require(self.may_grant, "of a queue above it may grant to")
        maxes, unknown_flavors = configured_maxes(self.path), _flavor_problems(resources)
        with locked(self.path):
            problems = {
                "resources": unknown_flavors
                or _resource_problems(self.path, resources, maxes.get(self.path, {})),
                "until": _time_problems(until),
            }
            if problems := {field: found for field, found in problems.items() if found}:
                raise ValidationError(problems)
            grant = Grant.objects.create(
                queue=self.path, resources=resources, until=until, author=self.name, reason=reason
            )
        return grant, _other_max_warnings(grant, with_grants(maxes))

    def end_grant(self, number: int, reason: str = "") -> bool:
        """End a grant, and return whether it was in force."""
        self._require(self.may_restrict, "of the queue may end a grant to")
        return self._end(Grant.objects.filter(queue=self.path, pk=number), reason)

    def pause(self, reason: str, *, replace: bool = True) -> Pause:
        """Pause the queue, atomically replacing any pause that it already has.

        Without `replace`, such a pause stays and raises `OtherPauseError`.
        """
        self._require(self.may_restrict, "of the queue may pause")
        with locked(self.path):
            if not replace and (other := self._own_pause()):
                raise OtherPauseError(other)
            self.resume("Replaced by another pause")
            return Pause.objects.create(
                queue=self.path, author=self.name, reason=reason, from_above=self.may_grant
            )

    def resume(self, reason: str = "", *, number: int | None = None) -> bool:
        """End the queue's own pause, and return whether it had one.

        If `number` is given and is not the id of that pause, raise `OtherPauseError` instead.
        """
        self._require(self.may_restrict, "of the queue may resume")
        with locked(self.path):
            if not (pause := self._own_pause()):
                return False
            if number not in (None, pause.pk):
                raise OtherPauseError(pause)
            rule = f"of a queue above it may end {pause.author}'s pause of"
            self._require(self.may_end(pause), rule)
            return self._end(Pause.objects.filter(pk=pause.pk), reason)

    def _own_pause(self) -> Pause | None:
        return Pause.objects.in_force().filter(queue=self.path).first()

    def _require(self, allowed: bool, rule: str) -> None:
        if not allowed:
            raise PermissionDenied(f"Only an administrator or a lead {rule} {self.path}.")

    def _end(self, rows: GrantQuerySet | PauseQuerySet, reason: str) -> bool:
        now = timezone.now()
        return bool(rows.in_force().update(ended=now, ended_by=self.name, ended_reason=reason))


def is_known(path: str) -> bool:
    """A queue that has gone is still known by its grants and pauses, so that they can be ended."""
    rows = Queue.objects.filter(path=path), *(m.objects.filter(queue=path) for m in (Grant, Pause))
    return any(each.exists() for each in rows) or bool(find_queue(revisions.current().config, path))


def pauses_over(path: str) -> list[Pause]:
    """Return the pauses that apply to a queue: its own first, and then its ancestors'."""
    pauses = Pause.objects.in_force().filter(queue__in=paths_from_root(path))
    return sorted(pauses, key=lambda pause: -len(pause.queue))


def configured_maxes(path: str) -> dict[str, Resources]:
    """Return the max of the queue and each ancestor, from the newest revision or a dynamic row."""
    levels = paths_from_root(path)
    running = dict(Queue.objects.filter(path__in=levels).values_list("path", "max"))
    specs = zip(levels, edits.queues_along(revisions.current().config, path), strict=False)
    return running | {level: spec.quota.max for level, spec in specs}


def with_grants(maxes: dict[str, Resources]) -> dict[str, Resources]:
    grants = Grant.objects.in_force().filter(queue__in=maxes)
    return {
        path: max_with_grants(maximum, total(g.resources for g in grants if g.queue == path))
        for path, maximum in maxes.items()
    }


def _flavor_problems(resources: Resources) -> list[str]:
    declared = [flavor.name for flavor in revisions.current().config.flavors]
    problems = []
    for resource in resources:
        try:
            check_flavor(resource, declared)
        except ValueError as error:
            problems.append(str(error))
    return problems


def _resource_problems(path: str, resources: Resources, maximum: Resources) -> list[str]:
    if not resources:
        return ["Give an amount of at least one resource."]
    if Grant.objects.in_force().filter(queue=path).count() >= MAX_GRANTS:
        return [f"{path} has {MAX_GRANTS} grants in force, which is the most. End one first."]
    limited = f"It limits {', '.join(sorted(maximum)) or 'nothing'}."
    return [
        f"Give more than zero of {resource}."
        if resource in maximum
        else f"{path} has no max for {resource}, so there is none to raise. {limited}"
        for resource, amount in resources.items()
        if resource not in maximum or not amount
    ]


def _time_problems(until: datetime) -> list[str]:
    now = timezone.now()
    if until <= now:
        return [f"Give a time in the future. It is now {now:%Y-%m-%d %H:%M} UTC."]
    if until > now + MAX_GRANT_DURATION:
        return [f"A grant lasts {MAX_GRANT_DURATION.days} days at most. For longer, raise the max."]
    return []


def _other_max_warnings(grant: Grant, maxes: dict[str, Resources]) -> list[str]:
    warnings = []
    for resource, amount in grant.resources.items():
        # Use of a flavor also counts against each max of the plain resource, the queue's own too.
        cap, level, capped = min(
            (maximum[name], path, name)
            for path, maximum in maxes.items()
            for name in {resource, plain(resource)} & maximum.keys()
        )
        if (unusable := maxes[grant.queue][resource] - cap) > 0:
            effect = f"only {show(resource, amount - unusable)}" if amount > unusable else "nothing"
            subject = f"to {grant.queue}" if capped == resource else f"of {resource}"
            warnings.append(
                f"{level} has a {capped} limit of {show(resource, cap)}, which a grant {subject} "
                f"does not lift. For now this grant adds {effect}."
            )
    return warnings
