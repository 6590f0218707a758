"""The revisions: what each changed, and restoring one. None is ever altered."""

from functools import cached_property

from django.contrib import admin
from django.core.paginator import Page as ListPage
from django.core.paginator import Paginator
from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse_lazy

from scheduler import changelog, revisions
from scheduler.admin.forms.file import RestoreForm
from scheduler.admin.pages import FormPage, Page
from scheduler.models import ConfigRevision

PER_PAGE = 50


class RevisionList(Page):
    template_name = "admin/scheduler/revision_list.html"
    title = "Revisions"

    @cached_property
    def page(self) -> ListPage[ConfigRevision]:
        rows = changelog.listed(self.rights)
        for word in self.request.GET.get("q", "").replace("\0", "").split()[:10]:
            # To search the reasons would reveal those that the reader is not shown.
            in_reason = Q(reason__icontains=word) if self.rights.sees_all else Q()
            rows = rows.filter(Q(author__icontains=word) | in_reason)
        return Paginator(rows, PER_PAGE).get_page(self.request.GET.get("page"))

    def entries(self) -> list[changelog.Entry]:
        return changelog.entries(list(self.page), self.rights, most=4)


class OneRevision(Page):
    template_name = "admin/scheduler/revision.html"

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
    """Keeps the admin's URL names, but not its views: those know nothing of a lead's subtree."""

    def get_urls(self) -> list[URLPattern]:
        pages = {
            "changelist": ("", RevisionList),
            "change": ("<int:object_id>/change/", OneRevision),
        }
        view = self.admin_site.admin_view
        return [
            path(route, view(page.as_view()), name=f"scheduler_configrevision_{name}")
            for name, (route, page) in pages.items()
        ]
