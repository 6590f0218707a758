"""The base classes of the API's views."""

import re
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django_filters import FilterSet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.fields import BooleanField
from rest_framework.permissions import SAFE_METHODS
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from api.auth.access import Scope, scope_of
from api.auth.authentication import BearerAuthentication
from api.rest.filters import AnyOf
from scheduler.services.revisions import MAX_REASON_LENGTH, Revision

Row = TypeVar("Row", bound=Model)

WRITE_PARAMETERS = [
    OpenApiParameter("reason", description="Why. It is kept with the revision."),
    OpenApiParameter(
        "If-Match",
        location="header",
        description="The ETag of `config/`. The answer is 412 if there is a newer revision.",
    ),
]


class View(APIView):
    open_to_leads = False

    @property
    def scope(self) -> Scope:
        return scope_of(self.request)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "\0" in request.path:  # No name contains a NUL, and PostgreSQL rejects it in a query.
            raise NotFound
        # Reject unknown parameters. Ignoring a misspelt filter would return the wrong rows, and
        # ignoring a misspelt `dry_run` would apply a change that was meant as a test.
        is_read = request.method in SAFE_METHODS
        known = self.repeatable_by_parameter() if is_read else self.write_parameters()
        problems = {}
        for name, values in request.query_params.lists():
            if name not in known and name != "format":
                problems[name] = [f"Unknown parameter. This takes {', '.join(known) or 'none'}."]
            elif len(values) > 1 and not known.get(name):
                problems[name] = ["Give this once."]
        if problems:
            raise ValidationError(problems)

    def repeatable_by_parameter(self) -> dict[str, bool]:
        """The query parameters of a read, and whether each may be repeated."""
        return {}

    def write_parameters(self) -> dict[str, bool]:
        return {"reason": False}


class FixedFormat(APIView):
    """Whatever type the client accepts, the route answers in its own, and errors in JSON."""

    def perform_content_negotiation(
        self, request: Request, force: bool = False
    ) -> tuple[BaseRenderer, str]:
        return super().perform_content_negotiation(request, force=True)


class ScopedView(View, generics.GenericAPIView[Row]):
    def filter_queryset(self, queryset: QuerySet[Row, Any]) -> QuerySet[Row, Any]:
        return super().filter_queryset(self.scope.filter_visible(queryset))


class ListView(ScopedView[Row], generics.ListAPIView[Row]):
    filterset_class: type[FilterSet] = FilterSet
    ordering = "id"

    def repeatable_by_parameter(self) -> dict[str, bool]:
        filters = self.filterset_class.base_filters
        repeatable = {name: isinstance(each, AnyOf) for name, each in filters.items()}
        return repeatable | {"limit": False, "cursor": False}


class DetailView(ScopedView[Row], generics.RetrieveAPIView[Row]):
    pass


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """Defining this class registers it with the schema generator."""

    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


@extend_schema(exclude=True)
class NoSuchRoute(APIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise NotFound("There is no such route. Each ends in a slash; /api/v1/docs/ lists them.")


def write_metadata(request: Request) -> tuple[str, str, int | None]:
    """A write's author and reason, and the revision that it expects to replace."""
    reason = request.query_params.get("reason", "")
    if len(reason) > MAX_REASON_LENGTH or "\0" in reason:
        raise ValidationError({"reason": [f"Give text of {MAX_REASON_LENGTH} characters at most."]})
    # A proxy that compresses an answer makes its ETag weak.
    tag = re.fullmatch(r'\*|(?:W/)?"?([0-9]{1,18})"?', request.headers.get("If-Match", "*"))
    if not tag:
        raise ValidationError({"If-Match": ['Give the ETag of config/, such as "7".']})
    return request.user.get_username(), reason, int(tag[1]) if tag[1] else None


def is_dry_run(request: Request) -> bool:
    try:
        return bool(BooleanField().run_validation(request.query_params.get("dry_run", False)))
    except ValidationError:
        raise ValidationError({"dry_run": ["Give true or false."]}) from None


def etag(revision: Revision) -> dict[str, str]:
    return {"ETag": f'"{revision.number}"'}
