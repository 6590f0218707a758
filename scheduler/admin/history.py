"""The revisions, to read but never to change."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from scheduler.models import ConfigRevision


class ConfigRevisionAdmin(admin.ModelAdmin[ConfigRevision]):
    list_display = ["number", "when", "author", "reason", "warning_count"]
    search_fields = ["author", "reason"]
    fields = ["when", "author", "reason", "warning_list", "file"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[ConfigRevision]:
        return super().get_queryset(request).defer("text")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    @admin.display(description="created")
    def when(self, revision: ConfigRevision) -> str:
        return f"{revision.created:%Y-%m-%d %H:%M:%S} UTC"

    @admin.display(description="warnings")
    def warning_count(self, revision: ConfigRevision) -> int:
        return len(revision.warnings)

    @admin.display(description="warnings")
    def warning_list(self, revision: ConfigRevision) -> str:
        lines = ((warning,) for warning in revision.warnings)
        return format_html_join("", "<p>{}</p>", lines) or "None"

    @admin.display(description="queue file")
    def file(self, revision: ConfigRevision) -> str:
        return format_html("<pre>{}</pre>", revision.text)
