"""The list of maintenance windows, with the form that previews and adds one, and their pages."""

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.utils.functional import cached_property
from django.utils.text import Truncator

from api.rest.fields import TIME_BOUNDS
from dashboard.tables import FEW_ROWS, Table
from dashboard.time_zones import LocalTime, Zone, ZonedForm
from dashboard.views.base import DetailPage, Page
from scheduler.models import MaintenanceWindow
from scheduler.models.maintenance import DEFAULT_LEAD
from scheduler.services.maintenance import (
    MAX_LEAD_LENGTH,
    MAX_SELECTOR_LENGTH,
    MaintenanceService,
)
from scheduler.services.maintenance_impact import AffectedWorkload, Impact
from scheduler.services.maintenance_nodes import NodeSelection
from scheduler.services.posted import posted_id
from scheduler.services.revisions import MAX_REASON_LENGTH
from scheduler.services.submissions import acts_once

_TITLE_LENGTH = 80


class WindowForm(ZonedForm):
    selector = forms.CharField(
        label="Node selector",
        max_length=MAX_SELECTOR_LENGTH,
        widget=forms.TextInput({"placeholder": "rack in (r1,r2)", "spellcheck": "false"}),
    )
    since = LocalTime(label="From", validators=TIME_BOUNDS)
    until = LocalTime(validators=TIME_BOUNDS)
    zone = Zone(label="Time zone")
    lead = forms.CharField(label="Lead time", initial=DEFAULT_LEAD, max_length=MAX_LEAD_LENGTH)
    reason = forms.CharField(max_length=MAX_REASON_LENGTH)

    def draft(self, service: MaintenanceService, *, save: bool) -> MaintenanceWindow | None:
        if not self.is_valid():
            return None
        given = {name: value for name, value in self.cleaned_data.items() if name != "zone"}
        try:
            window = service.draft(**given)
            if save:
                service.add(window)
        except ValidationError as error:
            self.add_error(None, error)
            return None
        return window


@method_decorator(acts_once, name="post")
class WindowList(Page):
    """The form posts to the page's own address, so that it stays live while it shows a preview."""

    template_name = "dashboard/maintenance.html"
    section = "maintenance"
    title = "Maintenance"
    uncached_regions = ("windows", "ended")
    impact: Impact | None = None  # Of the window that is being previewed.

    @cached_property
    def form(self) -> WindowForm:
        return WindowForm(self.request.POST or None)

    @cached_property
    def windows(self) -> list[tuple[MaintenanceWindow, int]]:
        """Each with the number of nodes that it selects."""
        selection, windows = NodeSelection(), MaintenanceWindow.objects.in_force().soonest_first()
        return [(window, len(selection.of(window))) for window in windows]

    @cached_property
    def ended(self) -> Table[MaintenanceWindow]:
        return Table(self.request, MaintenanceWindow.objects.inactive(), "ended", FEW_ROWS)

    @cached_property
    def workloads(self) -> Table[AffectedWorkload]:
        return Table(self.request, self.impact.workloads if self.impact else [], "workloads")

    def post(self, request: HttpRequest) -> HttpResponse:
        service = MaintenanceService(self.scope, request.user.get_username())
        service.require_administrator()
        match request.POST.get("action", "").split():
            case ["preview"]:
                if draft := self.form.draft(service, save=False):
                    self.impact = Impact(draft, self.scope)
            case ["add"]:
                if window := self.form.draft(service, save=True):
                    return redirect("maintenance-window", window.pk)
            case ["end", text] if (number := posted_id(text)) is not None:
                service.end(number)  # Ending a window twice is not an error.
                return redirect("maintenance")
            case _:
                raise BadRequest("No such action.")
        return self.get(request)


class WindowPage(DetailPage[MaintenanceWindow]):
    template_name = "dashboard/maintenance_window.html"
    section = "maintenance"
    model = MaintenanceWindow
    context_name = "window"
    not_found_message = "No such maintenance window is stored."

    def title_for(self, subject: MaintenanceWindow) -> str:
        return Truncator(str(subject)).chars(_TITLE_LENGTH)

    @cached_property
    def impact(self) -> Impact:
        return Impact(self.subject, self.scope)

    @cached_property
    def workloads(self) -> Table[AffectedWorkload]:
        return Table(self.request, self.impact.workloads, "workloads")
