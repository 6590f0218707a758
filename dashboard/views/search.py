from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.functional import cached_property

from api.lookups import search
from api.lookups.search import Kind, Match
from dashboard.templatetags.regions import HEADER
from dashboard.views.base import Page


def page_of(match: Match) -> str:
    match match.kind:
        case Kind.POD:
            return reverse("pod", args=[match.uid])
        case Kind.WORKLOAD:
            assert match.workload
            return reverse("workload", args=[match.namespace, match.workload.kind, match.name])
        case Kind.APPLICATION:
            return reverse("application", args=[match.namespace, match.name])
        case Kind.USER:
            return reverse("pods", query={"user": match.name})
        case Kind.QUEUE | Kind.NODE:
            return reverse(match.kind, args=[match.name])


class SearchPage(Page):
    template_name = "dashboard/search.html"
    section = "search"
    title = "Search"

    @cached_property
    def form(self) -> search.SearchForm:
        return search.SearchForm(self.request.GET)

    @cached_property
    def found(self) -> search.SearchResults | None:
        return (
            search.find(self.scope, self.form.cleaned_data["q"]) if self.form.is_valid() else None
        )

    @property
    def rows(self) -> list[tuple[Match, str]]:
        return [(each, page_of(each)) for each in self.found.results] if self.found else []

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # A refetch of the health notice need not search again.
        if HEADER not in request.headers and self.found and (only := self.found.only):
            return redirect(page_of(only))
        return super().get(request, *args, **kwargs)
