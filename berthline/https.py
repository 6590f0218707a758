"""Narrows Django's redirect to HTTPS to the requests that a proxy says came over HTTP."""

from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

_HEADER = "HTTP_X_FORWARDED_PROTO"
_ASSUMED = "https, assumed"  # Django reads up to the comma.


class SpareUnlabelled(MiddlewareMixin):
    """Goes before SecurityMiddleware, and passes a request that names no scheme off as secure.

    Otherwise a port-forward would be sent away, and a proxy that omits the header would loop.
    """

    def process_request(self, request: HttpRequest) -> None:
        request.META.setdefault(_HEADER, _ASSUMED)

    def process_view(self, request: HttpRequest, *view: object) -> None:
        """The check of a form's origin, and the links in an answer, need the true scheme."""
        if request.META[_HEADER] == _ASSUMED:
            del request.META[_HEADER]
