"""The grants and pauses on a queue's page, and the forms that give and end them."""

from functools import partial
from operator import attrgetter
from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.functional import cached_property

from dashboard import wording
from dashboard.tables import FEW_ROWS
from dashboard.time_zones import LocalTime, Zone, ZonedForm
from dashboard.views.base import DetailPage
from scheduler.config import read_amount
from scheduler.core.api.resources import Resources, in_order
from scheduler.models import Grant, Pause, Queue
from scheduler.services import overlays
from scheduler.services.posted import posted_id
from scheduler.services.revisions import MAX_REASON_LENGTH
from scheduler.services.submissions import Outcome, submit_once


class PauseForm(forms.Form):
    prefix = "pause"
    reason = forms.CharField(max_length=MAX_REASON_LENGTH)


class Amount(forms.CharField):
    def __init__(self, resource: str) -> None:
        super().__init__(label=f"More {wording.label(resource)}", required=False)
        self.resource = resource

    def clean(self, value: str | None) -> int | None:
        try:
            return read_amount(self.resource, text) if (text := super().clean(value)) else None
        except ValueError as error:
            raise ValidationError(str(error)) from None


class GrantForm(ZonedForm):
    prefix = "grant"
    until = LocalTime()
    zone = Zone(label="Time zone")
    reason = forms.CharField(max_length=MAX_REASON_LENGTH)

    def __init__(self, limited: Resources, data: Any = None) -> None:
        super().__init__(data)
        # The page may offer a resource that the queue no longer limits. Its amount is then refused
        # by name, rather than left out of the grant.
        start = self.add_prefix("more-")
        filled = [name for name, text in self.data.items() if name.startswith(start) and text]
        offered = in_order({*limited, *(name.removeprefix(start) for name in filled)})
        self._amounts = {f"more-{name}": Amount(name) for name in offered}
        self.fields = {**self._amounts, **self.fields}

    def submit(self, service: overlays.OverlayService) -> Grant | None:
        if not self.is_valid():
            return None
        given = self.cleaned_data
        amounts = {field.resource: given[name] for name, field in self._amounts.items()}
        resources = {name: amount for name, amount in amounts.items() if amount is not None}
        try:
            grant, _ = service.grant(resources, given["until"], given["reason"])
        except ValidationError as error:
            for field, problems in error.message_dict.items():
                self.add_error(field if field in self.fields else None, ValidationError(problems))
            return None
        return grant


class GrantsAndPauses(DetailPage[Queue]):
    """The forms post to the page's own address, so that it stays live while it shows errors."""

    uncached_regions = ("pauses", "grants", "ended")
    _created: Grant | Pause | None = None  # By this request.

    @cached_property
    def service(self) -> overlays.OverlayService:
        return overlays.OverlayService(
            self.scope, self.request.user.get_username(), self.subject.path
        )

    @cached_property
    def grant_form(self) -> GrantForm:
        return GrantForm(self.subject.max, self._posted("grant"))

    @cached_property
    def pause_form(self) -> PauseForm:
        return PauseForm(self._posted("pause"))

    @cached_property
    def pauses(self) -> list[tuple[Pause, bool]]:
        """The pauses that apply to the queue, each with whether the user may end it here."""
        return [
            (pause, pause.queue == self.subject.path and self.service.may_end(pause))
            for pause in overlays.pauses_over(self.subject.path)
        ]

    @cached_property
    def grants(self) -> list[Grant]:
        return list(Grant.objects.in_force().filter(queue=self.subject.path).order_by("until"))

    @property
    def ancestor_limits(self) -> Resources:
        """The ancestors' limits that keep the queue from using all of its grants."""
        queue = self.subject
        raised = queue.max_in_force
        capped = {name: most for name, most in queue.effective_max.items() if name in queue.granted}
        return {name: most for name, most in capped.items() if most < raised.get(name, 0)}

    @cached_property
    def ended(self) -> list[Grant | Pause]:
        grants, pauses = (
            rows.filter(queue=self.subject.path)[:FEW_ROWS]
            for rows in (Grant.objects.inactive(), Pause.objects.inactive())
        )
        return sorted([*grants, *pauses], key=attrgetter("end"), reverse=True)[:FEW_ROWS]

    @property
    def unseen_pause(self) -> int | None:
        """The id of a pause that the user's form did not change, because it was newer."""
        return posted_id(self.request.GET.get("unseen-pause", ""))

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        submit = partial(self._submit, request, *args, **kwargs)
        return submit_once(request, submit, self._outcome, self._replay)

    def _outcome(self, response: HttpResponse) -> Outcome | None:
        """A form that ends a grant or a pause names it by id, so it is safe to handle again."""
        return {"id": self._created.pk} if self._created else None

    def _replay(self, outcome: Outcome) -> HttpResponse | None:
        rows = Grant.objects.in_force() if self._posted("grant") else Pause.objects.in_force()
        created = rows.filter(pk=outcome["id"]).first()
        return redirect("queue", created.queue) if created else None

    def _submit(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if queue := self.find():
            self.subject = queue
            try:
                if self._act():
                    return redirect("queue", queue.path)
            except overlays.OtherPauseError as error:
                query = {"unseen-pause": error.pause.pk}
                return redirect(reverse("queue", args=[queue.path], query=query))
        return self.get(request, *args, **kwargs)

    def _act(self) -> bool:
        """Returns whether the action succeeded. Ending something twice is not an error."""
        match self.request.POST.get("action", "").split():
            case ["grant"]:
                self._created = self.grant_form.submit(self.service)
                return self._created is not None
            case ["pause"]:
                if not self.pause_form.is_valid():
                    return False
                # The page offers this form only while the queue has no pause of its own.
                reason = self.pause_form.cleaned_data["reason"]
                self._created = self.service.pause(reason, replace=False)
            case ["resume", text] if (number := posted_id(text)) is not None:
                self.service.resume(number=number)
            case ["end", text] if (number := posted_id(text)) is not None:
                self.service.end_grant(number)
            case _:
                raise BadRequest("No such action.")
        return True

    def _posted(self, action: str) -> Any:
        return self.request.POST if self.request.POST.get("action") == action else None
