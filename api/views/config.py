"""The whole configuration, as a queue file."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from api.bodies import read_body
from api.serializers import SavedSerializer
from api.views.base import WRITE_PARAMETERS, View, etag, provenance
from scheduler import revisions
from scheduler.config import MAX_BYTES, ConfigError

YAML = "application/yaml"


class Configuration(View):
    def perform_content_negotiation(
        self, request: Request, force: bool = False
    ) -> tuple[BaseRenderer, str]:
        # Whichever of them the client asks for, the file is YAML and every other answer is JSON.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(responses={(200, YAML): str})
    def get(self, request: Request) -> HttpResponse:
        """The newest revision. Its number is the ETag."""
        revision = revisions.current()
        content_type = f"{YAML}; charset=utf-8"
        return HttpResponse(revision.text, content_type=content_type, headers=etag(revision))

    @extend_schema(request={YAML: str}, responses=SavedSerializer, parameters=WRITE_PARAMETERS)
    def put(self, request: Request) -> Response:
        """Replace it with a queue file, which may be inside a ConfigMap or Helm values."""
        try:
            revision = revisions.submit(
                read_body(request._request, MAX_BYTES), *provenance(request)
            )
        except ConfigError as error:
            raise ValidationError({"config": list(map(str, error.problems))}) from None
        return Response(SavedSerializer(revision).data, headers=etag(revision))
