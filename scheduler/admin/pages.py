"""What the pages share: the revision that they show, saving, and whether it has been applied."""

from functools import cached_property
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.generic import FormView, TemplateView

from scheduler import health, revisions
from scheduler.admin.forms.base import Posted, RevisionForm
from scheduler.config import ConfigError
from scheduler.models import ConfigRevision
from scheduler.revisions import Revision, StaleRevision

Form = TypeVar("Form", bound=RevisionForm)


class Page(TemplateView):
    title = ""

    def get_title(self) -> str:
        return self.title

    @cached_property
    def base(self) -> Revision:
        """The newest revision, or the one that a posted form was filled from."""
        number = self.request.POST.get("revision", "")
        if not (number.isdecimal() and len(number) < 19):
            return revisions.current()
        return revisions.load(ConfigRevision.objects.filter(number=number).first())

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            **admin.site.each_context(self.request),
            **_rollout(self.base.number),
            title=self.get_title(),
            warnings=self.base.warnings,
            **kwargs,
        )


class FormPage(Page, FormView[Form]):
    stale = False

    @property
    def posted(self) -> Posted:
        return self.request.POST if self.request.method == "POST" else None

    def get_form(self, form_class: object = None) -> Form:
        return self.build_form()

    def build_form(self) -> Form:
        raise NotImplementedError

    def outcome(self, form: Form) -> str:
        """What was done, in a sentence."""
        raise NotImplementedError

    def get_success_url(self) -> str:
        return str(self.success_url or self.request.path)

    def form_valid(self, form: Form) -> HttpResponse:
        try:
            saved = form.save(self.request.user.get_username())
        except StaleRevision:
            self.stale = True
            return self.form_invalid(form)
        except ConfigError as error:
            for problem in error.problems:
                form.add_problem(problem)
            return self.form_invalid(form)
        if saved:
            messages.success(self.request, f"Revision {saved.number}: {self.outcome(form)}")
        else:
            messages.info(self.request, "Nothing was changed, so no revision was added.")
        return redirect(self.get_success_url())

    def newer_revisions(self) -> list[ConfigRevision]:
        return list(ConfigRevision.objects.filter(number__gt=self.base.number).defer("text")[:5])


def rollout(request: HttpRequest, number: int) -> HttpResponse:
    """Polled rather than pushed, so that it still answers while Redis is down."""
    return render(request, "admin/scheduler/parts/rollout.html", _rollout(number))


def _rollout(number: int) -> dict[str, object]:
    state = health.check()
    applied = state.revision is not None and state.revision >= number
    return {"number": number, "scheduling": state.scheduling, "applied": applied}
