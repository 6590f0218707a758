"""HTTP to the API server. Whatever goes wrong on the way becomes an `Answer`."""

from collections.abc import AsyncIterable, Awaitable, Callable
from http import HTTPStatus
from typing import Protocol, Self

import aiohttp
import msgspec
from msgspec import Struct
from yarl import URL

from scheduler.cluster.kubernetes.credentials import Credentials

NOT_SENT = -1  # No connection could be made.
NO_ANSWER = 0  # The request may have arrived.
CONNECT_SECONDS = 4.0


class CredentialSource(Protocol):
    def credentials(self) -> Credentials: ...

    def rejected(self, credentials: Credentials) -> None: ...


class Request(Struct, frozen=True):
    method: str
    path: str  # Already quoted, with its query.
    body: object = None
    content_type: str = "application/json"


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


class Api:
    """A pool of connections, for use on the event loop that made it."""

    def __init__(self, source: CredentialSource) -> None:
        self._source = source
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=2**20,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(
        self,
        request: Request,
        timeout: float,
        read: Callable[[AsyncIterable[bytes]], Awaitable[None]] | None = None,
    ) -> Answer:
        """Given `read`, the body of a success goes to it piece by piece, as it arrives."""
        credentials = self._source.credentials()
        headers = {
            "Accept": "application/json",
            "Accept-Encoding": "identity",
            "Content-Type": request.content_type,
            "User-Agent": "berthline",  # Also names us in `managedFields`.
        }
        if credentials.authorization:
            headers["Authorization"] = credentials.authorization
        try:
            async with self._session.request(
                request.method,
                URL(credentials.server + request.path, encoded=True),
                data=None if request.body is None else msgspec.json.encode(request.body),
                headers=headers,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=timeout, connect=CONNECT_SECONDS),
                ssl=credentials.tls,
                server_hostname=credentials.server_name,
                proxy=credentials.proxy,
            ) as response:
                if read and response.status == HTTPStatus.OK:
                    await read(response.content.iter_any())
                body = await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Answer(NOT_SENT, _cause(error))
        except (aiohttp.ClientError, OSError) as error:
            return Answer(NO_ANSWER, _cause(error))

        if response.status == HTTPStatus.UNAUTHORIZED:
            self._source.rejected(credentials)
        wait = response.headers.get("Retry-After", "")
        return Answer(response.status, body, float(wait) if wait.isdecimal() else 0.0)


def garbled(error: msgspec.DecodeError) -> Answer:
    """Stands for a success whose body was not the API server's, such as a proxy's login page."""
    return Answer(HTTPStatus.BAD_GATEWAY, str(error).encode())


def _cause(error: Exception) -> bytes:
    if isinstance(error, TimeoutError):
        return b"no answer in time"
    if isinstance(error, aiohttp.ClientConnectorError):
        error = error.os_error  # Its own message includes the repr of the TLS context.
    return (str(error) or type(error).__name__).encode()
