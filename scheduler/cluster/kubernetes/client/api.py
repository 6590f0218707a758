"""The HTTP client for the API server. Network errors are returned as an `Answer`, not raised."""

import asyncio
import math
from collections.abc import AsyncIterable, Awaitable, Callable
from http import HTTPStatus
from typing import Protocol, Self

import aiohttp
import msgspec
from msgspec import Struct
from yarl import URL

from scheduler.cluster.kubernetes.client.credentials import Credentials
from scheduler.cluster.kubernetes.client.fencing import FencedBody, socket_that_resets

NOT_SENT = -1  # The request has certainly not been acted on.
NO_ANSWER = 0  # The request may have arrived.
# The API server never asks for longer, but a proxy in front of it might.
MAX_RETRY_AFTER = 32.0
CONNECT_SECONDS = 4.0
IDLE_SECONDS = 15.0  # Load balancers silently drop connections that stay idle for long.
MAX_WRITE_RESPONSE_BYTES = 2**24  # In bytes. The answer is one object, of a few MiB at most.

Reader = Callable[[AsyncIterable[bytes]], Awaitable[None]]


class CredentialSource(Protocol):
    def credentials(self) -> Credentials: ...

    def rejected(self, credentials: Credentials) -> None: ...


class Request(Struct, frozen=True):
    method: str
    path: str  # The path is already URL-quoted, and includes the query.
    body: object = None  # It is sent as JSON, unless it is `bytes`.
    content_type: str = "application/json"
    # A write is not sent after this monotonic time, which may pass while it waits for a connection
    # or while the process is frozen.
    send_by: float = math.inf
    accept: str = "application/json"


class Cause(Struct):
    reason: str = ""


class Details(Struct):
    causes: list[Cause] = []


class Status(Struct):
    """The `Status` object in which the API server describes a failure."""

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
    def not_processed(self) -> bool:
        """Whether the server certainly did not process the request, and may accept a retry."""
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


class Api:
    """A pool of kept-alive connections, for use on the event loop that made it.

    The pool has no limit of its own, so that a watch never waits behind writes. `Pacing` limits
    the writes in flight, and so the connections that they use.
    """

    def __init__(self, source: CredentialSource) -> None:
        self._source = source
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, keepalive_timeout=IDLE_SECONDS, socket_factory=socket_that_resets
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=2**20,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(self, request: Request, timeout: float, read: Reader | None = None) -> Answer:
        """Send a request. If `read` is given, the body of a successful GET is streamed to it."""
        credentials = self._source.credentials()
        if request.method == "GET":
            answer = await self._get(credentials, request, timeout, read)
        else:
            answer = await self._write(credentials, request, timeout)
        if answer.status == HTTPStatus.UNAUTHORIZED:
            self._source.rejected(credentials)
        return answer

    async def _get(
        self, credentials: Credentials, request: Request, timeout: float, read: Reader | None
    ) -> Answer:
        try:
            async with await self._request(credentials, request, timeout) as response:
                if read and response.status == HTTPStatus.OK:
                    await read(response.content.iter_any())
                return _answer(response, await response.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Answer(NOT_SENT, _cause(error))
        except (aiohttp.ClientError, OSError) as error:
            return Answer(NO_ANSWER, _cause(error))

    async def _write(self, credentials: Credentials, request: Request, timeout: float) -> Answer:
        given = b"" if request.body is None else request.body
        encoded = given if isinstance(given, bytes) else msgspec.json.encode(given)
        body = FencedBody(encoded, request.send_by)
        try:
            async with await self._request(credentials, request, timeout, body) as response:
                return _answer(response, await _read_bounded(response))
        except asyncio.CancelledError:
            body.abandon()
            raise
        except (aiohttp.ClientError, OSError) as error:
            body.abandon()
            cause = b"the Lease was not renewed in time" if body.too_late else _cause(error)
            return Answer(NO_ANSWER if body.sent else NOT_SENT, cause)

    def _request(
        self,
        credentials: Credentials,
        request: Request,
        timeout: float,
        body: FencedBody | None = None,
    ) -> Awaitable[aiohttp.ClientResponse]:
        return self._session.request(
            request.method,
            URL(credentials.server + request.path, encoded=True),
            data=body,
            headers=_headers(credentials, request),
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=timeout, connect=CONNECT_SECONDS),
            ssl=credentials.tls,
            server_hostname=credentials.server_name,
            proxy=credentials.proxy,
        )


def _headers(credentials: Credentials, request: Request) -> list[tuple[str, str]]:
    headers = [
        ("Accept", request.accept),
        ("Accept-Encoding", "identity"),
        ("Content-Type", request.content_type),
        # The API server also uses this as our name in `managedFields`.
        ("User-Agent", "berthline"),
        *credentials.impersonation,
    ]
    if credentials.authorization:
        headers.append(("Authorization", credentials.authorization))
    return headers


async def _read_bounded(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    while piece := await response.content.readany():
        body += piece
        if len(body) > MAX_WRITE_RESPONSE_BYTES:
            raise ConnectionError("the answer is too long")
    return bytes(body)


def _answer(response: aiohttp.ClientResponse, body: bytes) -> Answer:
    return Answer(response.status, body, _seconds(response.headers.get("Retry-After", "")))


def _seconds(retry_after: str) -> float:
    return min(float(retry_after), MAX_RETRY_AFTER) if retry_after.isdecimal() else 0.0


def undecodable(error: msgspec.DecodeError) -> Answer:
    """Turn a success with an undecodable body, such as a proxy's login page, into a failure."""
    return Answer(HTTPStatus.BAD_GATEWAY, str(error).encode())


def _cause(error: Exception) -> bytes:
    if isinstance(error, TimeoutError):
        return b"no answer in time"
    # This error's own message includes the proxy's password.
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answers {error.status} {error.message}".encode()
    # This error's own message may be a dump of headers.
    if isinstance(error, aiohttp.ServerDisconnectedError):
        return b"the server closed the connection"
    if isinstance(error, aiohttp.ClientPayloadError):
        return b"the answer is cut short or garbled"
    if isinstance(error, aiohttp.ClientResponseError):
        return f"the answer is not HTTP: {error.message}".encode()
    if isinstance(error, aiohttp.ClientConnectorError):
        error = error.os_error  # The outer error's message includes the repr of the TLS context.
    return (str(error) or type(error).__name__).encode()
