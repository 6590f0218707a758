"""HTTP to the API server. Whatever goes wrong on the way becomes an `Answer`."""

import math
import time
from collections.abc import AsyncIterable, Awaitable, Callable
from functools import lru_cache
from http import HTTPStatus
from types import SimpleNamespace
from typing import Protocol, Self

import aiohttp
import msgspec
from msgspec import Struct
from yarl import URL

from scheduler.cluster.kubernetes.credentials import Credentials
from scheduler.cluster.kubernetes.wires import (
    CONNECT_SECONDS,
    TOO_LATE,
    Headers,
    Message,
    NotSentError,
    Wires,
)

NOT_SENT = -1  # The request has certainly not been acted on.
NO_ANSWER = 0  # The request may have arrived.
LONGEST_RETRY_AFTER = 32.0  # The API server asks for no more, but a proxy before it might.

Reader = Callable[[AsyncIterable[bytes]], Awaitable[None]]


class CredentialSource(Protocol):
    def credentials(self) -> Credentials: ...

    def rejected(self, credentials: Credentials) -> None: ...


class Request(Struct, frozen=True):
    method: str
    path: str  # Already quoted, with its query.
    body: object = None
    content_type: str = "application/json"
    send_by: float = math.inf  # Monotonic. The wait for a connection, or a freeze, may outlast it.

    def encoded(self) -> bytes | None:
        return None if self.body is None else msgspec.json.encode(self.body)


class Cause(Struct):
    reason: str = ""


class Details(Struct):
    causes: list[Cause] = []


class Status(Struct):
    """The server's account of a failure."""

    code: int = 0
    reason: str = ""
    message: str = ""
    details: Details = msgspec.field(default_factory=Details)


class Answer(Struct, frozen=True):
    status: int
    body: bytes = b""
    retry_after: float = 0.0

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def turned_away(self) -> bool:
        """The server did not take the request up, and may later."""
        return self.status in (NOT_SENT, HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)

    @property
    def failure(self) -> Status:
        try:
            return msgspec.json.decode(self.body, type=Status)
        except msgspec.DecodeError:  # Throttling and proxies answer in plain text.
            return Status(message=self.body[:200].decode(errors="replace").strip())

    def __str__(self) -> str:
        message = self.failure.message.rstrip(".")
        return f"HTTP {self.status}: {message}" if self.status > 0 else message


class _TooLateError(Exception):
    pass


async def _stop_if_late(session: object, context: SimpleNamespace, head: object) -> None:
    if time.monotonic() >= context.trace_request_ctx["send_by"]:
        raise _TooLateError


class Api:
    """A pool of connections, for use on the event loop that made it."""

    def __init__(self, source: CredentialSource) -> None:
        self._source = source
        self._wires = Wires()
        last_check = aiohttp.TraceConfig()
        last_check.on_request_headers_sent.append(_stop_if_late)  # It runs just before they are.
        self._session = aiohttp.ClientSession(
            trace_configs=[last_check],
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=2**20,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._wires.close()
        await self._session.close()

    async def send(self, request: Request, timeout: float, read: Reader | None = None) -> Answer:
        """Given `read`, the body of a success goes to it piece by piece, as it arrives."""
        credentials = self._source.credentials()
        if request.method == "GET" or credentials.proxy:
            answer = await self._by_session(credentials, request, timeout, read)
        else:
            answer = await self._by_wire(credentials, request, timeout)
        if answer.status == HTTPStatus.UNAUTHORIZED:
            self._source.rejected(credentials)
        return answer

    async def _by_wire(self, credentials: Credentials, request: Request, timeout: float) -> Answer:
        host, prefix = _address(credentials.server)
        headers = _headers(credentials.authorization, request.content_type)
        body = request.encoded() or b""
        message = Message(
            request.method, host, prefix + request.path, headers, body, request.send_by
        )
        try:
            reply = await self._wires.exchange(credentials, message, timeout)
        except OSError as error:
            return Answer(NOT_SENT if isinstance(error, NotSentError) else NO_ANSWER, _cause(error))
        return Answer(reply.status, bytes(reply.body), _seconds(reply.retry_after))

    async def _by_session(
        self, credentials: Credentials, request: Request, timeout: float, read: Reader | None
    ) -> Answer:
        try:
            async with self._session.request(
                request.method,
                URL(credentials.server + request.path, encoded=True),
                data=request.encoded(),
                headers=_headers(credentials.authorization, request.content_type),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=timeout, connect=CONNECT_SECONDS),
                ssl=credentials.tls,
                server_hostname=credentials.server_name,
                proxy=credentials.proxy,
                trace_request_ctx={"send_by": request.send_by},
            ) as response:
                if read and response.status == HTTPStatus.OK:
                    await read(response.content.iter_any())
                body = await response.read()
        except _TooLateError:
            return Answer(NOT_SENT, TOO_LATE.encode())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Answer(NOT_SENT, _cause(error))
        except (aiohttp.ClientError, OSError) as error:
            return Answer(NO_ANSWER, _cause(error))
        return Answer(response.status, body, _seconds(response.headers.get("Retry-After", "")))


@lru_cache(maxsize=8)
def _headers(authorization: str | None, content_type: str) -> Headers:
    headers = {
        "Accept": "application/json",
        "Accept-Encoding": "identity",
        "Authorization": authorization,
        "Content-Type": content_type,
        "User-Agent": "berthline",  # Also names us in `managedFields`.
    }
    return tuple((name, value) for name, value in headers.items() if value)


@lru_cache(maxsize=8)
def _address(server: str) -> tuple[str, str]:
    """The host, and the path below which the server answers."""
    url = URL(server)
    return url.host_port_subcomponent or "", url.raw_path.rstrip("/")


def _seconds(retry_after: str) -> float:
    return min(float(retry_after), LONGEST_RETRY_AFTER) if retry_after.isdecimal() else 0.0


def garbled(error: msgspec.DecodeError) -> Answer:
    """Stands for a success whose body was not the API server's, such as a proxy's login page."""
    return Answer(HTTPStatus.BAD_GATEWAY, str(error).encode())


def _cause(error: Exception) -> bytes:
    if isinstance(error, TimeoutError):
        return b"no answer in time"
    if isinstance(error, aiohttp.ClientHttpProxyError):  # Its own includes the proxy's password.
        return f"the proxy answers {error.status} {error.message}".encode()
    if isinstance(error, aiohttp.ClientResponseError):
        return f"the answer is not HTTP: {error.message}".encode()
    if isinstance(error, aiohttp.ClientConnectorError):
        error = error.os_error  # Its own message includes the repr of the TLS context.
    return (str(error) or type(error).__name__).encode()
