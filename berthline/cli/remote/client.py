"""The API client. It turns every failure into an error message and an exit code."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import click

from berthline.cli.remote.terminal import printable

if TYPE_CHECKING:
    from requests import Response

Json = dict[str, Any]

_PAGE_SIZE = 1000
_TIMEOUTS = 5, 60  # (connect, read) in seconds. A configuration preview can take 30 s.


class ExitCode(IntEnum):
    DIFFERENCES_FOUND = 1
    BAD_INPUT = 2  # The code that Click uses for usage errors.
    UNAVAILABLE = 3
    NOT_ALLOWED = 4
    NOT_FOUND = 5
    CONFLICT = 6


_BY_HTTP_STATUS: dict[int, ExitCode] = {
    HTTPStatus.BAD_REQUEST: ExitCode.BAD_INPUT,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: ExitCode.BAD_INPUT,
    HTTPStatus.UNAUTHORIZED: ExitCode.NOT_ALLOWED,
    HTTPStatus.FORBIDDEN: ExitCode.NOT_ALLOWED,
    HTTPStatus.NOT_FOUND: ExitCode.NOT_FOUND,
    HTTPStatus.CONFLICT: ExitCode.CONFLICT,
    HTTPStatus.PRECONDITION_FAILED: ExitCode.CONFLICT,
}


class CommandError(click.ClickException):
    def __init__(self, code: ExitCode, *lines: str) -> None:
        super().__init__("\n".join(map(printable, lines)))
        self.exit_code = code  # type: ignore[misc]  # Click reads it from the instance.


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/").removesuffix("/api/v1")
        self._token = token.strip()

    def get(self, path: str, **query: object) -> Json:
        return self.json(self.send("GET", path, query))

    def rows(self, path: str, *, quiet: bool = False, **query: object) -> Iterator[Json]:
        """Every row of a list, fetched a page at a time. `quiet` drops warnings about filters."""
        page = self.get(path, **query, limit=_PAGE_SIZE)
        if "results" not in page:
            raise self._unreachable_error("the response is not from the Berthline API")
        if not quiet:
            for warning in page.get("unknown", {}).values():
                click.echo(printable(warning), err=True)
        yield from page["results"]
        while page["next"]:
            # Behind a proxy the link may name another host, which must not be sent the token.
            page = self.get(f"{path}?{page['next'].partition('?')[2]}")
            yield from page["results"]

    def send(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any],
        body: bytes | None = None,
        headers: Mapping[str, str] = {},
    ) -> "Response":
        import requests  # Imported here so that server commands and --help start faster.

        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise CommandError(
                ExitCode.NOT_ALLOWED, f"Set BERTHLINE_TOKEN to a token made at {self.url}/tokens/."
            )
        try:
            response = requests.request(
                method,
                f"{self.url}/api/v1/{path}",
                params=query,
                data=body,
                headers={**headers, "Authorization": f"Bearer {self._token}"},
                auth=lambda request: request,  # Keeps ~/.netrc from replacing the token.
                timeout=_TIMEOUTS,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError as error:
            advice = "For a private CA, set REQUESTS_CA_BUNDLE."
            sentence = f"The TLS connection to Berthline at {self.url} failed: {error}"
            raise CommandError(ExitCode.UNAVAILABLE, sentence, advice) from None
        except (requests.ReadTimeout, requests.exceptions.ChunkedEncodingError):
            caveat = "" if method == "GET" else "; a change may still have been saved"
            sentence = f"Berthline at {self.url} timed out or closed the connection early{caveat}."
            raise CommandError(ExitCode.UNAVAILABLE, sentence) from None
        except requests.ConnectionError:
            raise self._unreachable_error("the connection failed") from None
        except (requests.RequestException, ValueError):
            raise self._unreachable_error("expected a URL like http://host:9080") from None
        if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
            code = _BY_HTTP_STATUS.get(response.status_code, ExitCode.UNAVAILABLE)
            raise CommandError(code, *_error_lines(self.json(response)))
        return response

    def json(self, response: "Response") -> Json:
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise self.unexpected_response_error(response) from None

    def unexpected_response_error(self, response: "Response") -> CommandError:
        answer = f"{response.status_code} {response.reason}".strip()
        return self._unreachable_error(f"the response ({answer}) is not from the Berthline API")

    def _unreachable_error(self, cause: str) -> CommandError:
        sentence = f"Cannot reach Berthline at {self.url}: {cause}; check --url or BERTHLINE_URL."
        return CommandError(ExitCode.UNAVAILABLE, sentence)


def _error_lines(body: object, field: str = "") -> Iterator[str]:
    if isinstance(body, dict):
        for name, inner in body.items():
            yield from _error_lines(inner, field if name in ("detail", "config") else name)
    elif isinstance(body, list):
        for inner in body:
            yield from _error_lines(inner, field)
    else:
        yield f"{field}: {body}" if field else str(body)
