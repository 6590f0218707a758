"""Narrows Django's redirect to HTTPS to the requests that are known to have come over HTTP."""

from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

_HEADER = "HTTP_X_FORWARDED_PROTO"
_ASSUMED = "https, assumed"  # Django reads up to the comma.


class SpareDoubtful(MiddlewareMixin):
    """Goes before SecurityMiddleware, and passes a request whose scheme is in doubt off as secure.

    Otherwise a port-forward would be sent away, and a proxy would loop if it omits the header, or
    says `http` because TLS ended at a load balancer before it.
    """

    def process_request(self, request: HttpRequest) -> None:
        # Browsers send Sec-Fetch-* only over HTTPS, or to loopback.
        contradicted = not request.is_secure() and "HTTP_SEC_FETCH_MODE" in request.META
        if contradicted or _HEADER not in request.META:
            request.META[_HEADER] = _ASSUMED

    def process_view(self, request: HttpRequest, *view: object) -> None:
        """The check of a form's origin, and the links in an answer, need the true scheme."""
        if request.META[_HEADER] == _ASSUMED:
            del request.META[_HEADER]
