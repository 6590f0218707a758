"""What every route does alike."""

import re
from typing import Any, TypeVar

from django.db.models import Model
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.views import APIView

from api.authentication import BearerAuthentication
from scheduler.revisions import Revision

Row = TypeVar("Row", bound=Model)

REASON_CHARACTERS = 500
WRITE_PARAMETERS = [
    OpenApiParameter("reason", description="Why. It is kept with the revision."),
    OpenApiParameter(
        "If-Match",
        location="header",
        description="The ETag of `config/`. The answer is 412 if there is a newer revision.",
    ),
]


class View(APIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "\0" in request.path:  # No name holds one, and PostgreSQL refuses to look for it.
            raise NotFound
        if request.method not in SAFE_METHODS:
            _refuse_unknown_parameters(request)


class ListView(View, generics.ListAPIView[Row]):
    ordering = "id"


class DetailView(View, generics.RetrieveAPIView[Row]):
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


def provenance(request: Request) -> tuple[str, str, int | None]:
    """A write's author and reason, and the revision that it expects to replace."""
    reason = request.query_params.get("reason", "")
    if len(reason) > REASON_CHARACTERS or "\0" in reason:
        raise ValidationError({"reason": [f"Give text of {REASON_CHARACTERS} characters at most."]})
    # A proxy that compresses an answer makes its ETag weak.
    tag = re.fullmatch(r'\*|(?:W/)?"?([0-9]{1,18})"?', request.headers.get("If-Match", "*"))
    if not tag:
        raise ValidationError({"If-Match": ['Give the ETag of config/, such as "7".']})
    return request.user.get_username(), reason, int(tag[1]) if tag[1] else None


def etag(revision: Revision) -> dict[str, str]:
    return {"ETag": f'"{revision.number}"'}


def _refuse_unknown_parameters(request: Request) -> None:
    # To ignore one such as `dry_run` would apply what the caller meant only to try.
    if unknown := sorted(request.query_params.keys() - {"reason"}):
        raise ValidationError({name: ["Not supported. Nothing was changed."] for name in unknown})
