"""The revisions: what each changed, and restoring one. None is ever altered."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ALL_VAR, ERROR_FLAG, PAGE_VAR, ChangeList
from django.core.paginator import Page as ListPage
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse_lazy
from django.utils.functional import cached_property
from django.views.generic import RedirectView

from scheduler import changelog, revisions
from scheduler.admin.forms.file import RestoreForm
from scheduler.admin.pages import FormPage, Page, rights_of
from scheduler.models import ConfigRevision

PER_PAGE = 100
MOST_AT_ONCE = 200


class Selection(ChangeList):
    """The rows that a query string searches for, filters and orders, as in any admin list."""

    def get_filters_params(self, params: dict[str, Any] | None = None) -> dict[str, Any]:
        filters = super().get_filters_params(params)
        return {name: value for name, value in filters.items() if name != "page"}

    def get_results(self, request: HttpRequest) -> None:
        """`RevisionList` pages them."""


class RevisionList(Page):
    template_name = "admin/scheduler/revision_list.html"
    title = "Revisions"

    page: ListPage[ConfigRevision]

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            selection = admin.site.get_model_admin(ConfigRevision).get_changelist_instance(request)
        except IncorrectLookupParameters:
            return redirect(f"{request.path}?{ERROR_FLAG}=1")
        rows, asked = selection.queryset, request.GET
        size = MOST_AT_ONCE if ALL_VAR in asked else PER_PAGE
        self.page = Paginator(rows, size).get_page(asked.get("page") or asked.get(PAGE_VAR))
        return super().get(request, *args, **kwargs)

    def entries(self) -> list[changelog.Entry]:
        return changelog.entries(list(self.page), self.rights, most=4)


class OneRevision(Page):
    template_name = "admin/scheduler/revision.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        number = kwargs["object_id"]
        if self.rights.administers and not ConfigRevision.objects.filter(number=number).exists():
            messages.warning(request, f"There is no revision {number}.")
            return redirect("admin:index")
        return super().get(request, *args, **kwargs)

    @cached_property
    def row(self) -> ConfigRevision:
        return get_object_or_404(changelog.listed(self.rights), number=self.kwargs["object_id"])

    def get_title(self) -> str:
        return str(self.row)

    @cached_property
    def entry(self) -> changelog.Entry:
        return changelog.entries([self.row], self.rights)[0]

    @cached_property
    def own_warnings(self) -> list[str]:
        if self.rights.sees_all:  # Even of a file that only a later release can read.
            return list(self.row.warnings)
        return changelog.seen_warnings(revisions.load(self.row), self.rights)


class Restore(FormPage[RestoreForm]):
    template_name = "admin/scheduler/restore.html"
    success_url = reverse_lazy("admin:scheduler_configrevision_changelist")
    previews_at_once = True

    def get_title(self) -> str:
        return f"Restore revision {self.kwargs['earlier']}"

    def build_form(self) -> RestoreForm:
        earlier = get_object_or_404(ConfigRevision, number=self.kwargs["earlier"])
        return RestoreForm(self.base, self.posted, earlier)

    def outcome(self, form: RestoreForm) -> str:
        return f"restored revision {form.earlier.number}."


class ConfigRevisionAdmin(admin.ModelAdmin[ConfigRevision]):
    """Keeps the admin's URLs, but not its list and form: those know nothing of a lead's subtree.

    To search, order or filter by a reason or a file would reveal those that a reader is not shown.
    """

    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[ConfigRevision]:
        return changelog.listed(rights_of(request))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return Selection

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return ["author", "reason"] if rights_of(request).sees_all else ["author"]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return ["number", "created", *self.get_search_fields(request)]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        return rights_of(request).sees_all and super().lookup_allowed(lookup, value, request)

    def has_add_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def get_urls(self) -> list[URLPattern]:
        name = "scheduler_configrevision_{}".format
        views = {
            "changelist": ("", RevisionList.as_view()),
            "change": ("<int:object_id>/change/", OneRevision.as_view()),
            "bare": (
                "<int:object_id>/",
                RedirectView.as_view(pattern_name=f"admin:{name('change')}"),
            ),
        }
        kept = {name(each) for each in ("add", "history", "delete")}
        return [
            *(
                path(route, self.admin_site.admin_view(view), name=name(each))
                for each, (route, view) in views.items()
            ),
            *(url for url in super().get_urls() if url.name in kept),
        ]
