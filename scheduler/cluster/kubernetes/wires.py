"""Kept-alive connections for small requests, at a fifth of aiohttp's cost for each.

In a burst, aiohttp's work for each request was the largest cost in the whole process.
"""

import asyncio
import socket
import ssl
import struct
import time
from collections import deque
from functools import partial
from typing import cast

import httptools
from msgspec import Struct, field
from yarl import URL

from scheduler.cluster.kubernetes.credentials import Credentials

# Load balancers drop idle connections in silence.
_IDLE_SECONDS = 15.0
HANDSHAKES = 8  # At a time. Hundreds would hold a burst's first request back by over a second.
LARGEST_ANSWER = 2**24  # In bytes. A write is answered with one object, of a few MiB at most.
_HUNG_UP = "the server hung up"
_NO_LINGER = struct.pack("ii", 1, 0)

# A connection keeps the server and the certificate that it began with.
_Route = tuple[str, str | None, ssl.SSLContext]


class Reply(Struct):
    status: int = 0  # Known once the head is whole.
    body: bytearray = field(default_factory=bytearray)
    retry_after: str = ""
    ends_at_close: bool = True  # It has neither a length nor chunks.


class Wire(asyncio.Protocol):
    """One connection, which carries one request at a time. The `on_` methods are httptools'."""

    _transport: asyncio.Transport

    def __init__(self, route: _Route) -> None:
        self.route = route
        self._parser = httptools.HttpResponseParser(self)
        self._reply = Reply()
        self._awaited: asyncio.Future[Reply] | None = None
        self._received = 0
        self._used_at = 0.0

    @property
    def is_reusable(self) -> bool:
        return not self._transport.is_closing() and time.monotonic() - self._used_at < _IDLE_SECONDS

    async def exchange(self, message: bytes, timeout: float) -> Reply:
        """Raises `OSError` if no whole answer comes."""
        if self._transport.is_closing():
            raise ConnectionError(_HUNG_UP)
        loop = asyncio.get_running_loop()
        self._reply, self._awaited, self._received = Reply(), loop.create_future(), 0
        timer = loop.call_later(timeout, self._fail, TimeoutError())
        try:
            self._transport.write(message)
            return await self._awaited
        except asyncio.CancelledError:
            self.close()
            raise
        finally:
            timer.cancel()

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # Or the kernel would deliver an abandoned write once a cut network heals.
        if sock := transport.get_extra_info("socket"):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)

    def connection_lost(self, exc: Exception | None) -> None:
        if not exc and self._reply.ends_at_close:
            self._deliver()
        self._fail(ConnectionError(str(exc or "") or _HUNG_UP))

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > LARGEST_ANSWER:
            self._fail(ConnectionError("the answer is too long"))
            return
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self._fail(ConnectionError(f"the answer is not HTTP: {error}"))

    def on_message_begin(self) -> None:
        self._reply = Reply()
        if not self._awaited or self._awaited.done():
            self.close()  # The next request would take this for its own answer.

    def on_header(self, name: bytes, value: bytes) -> None:
        match name.lower():
            case b"retry-after":
                self._reply.retry_after = value.decode("latin-1")
            case b"content-length" | b"transfer-encoding":
                self._reply.ends_at_close = False

    def on_headers_complete(self) -> None:
        self._reply.status = self._parser.get_status_code()

    def on_body(self, body: bytes) -> None:
        self._reply.body += body

    def on_message_complete(self) -> None:
        self._used_at = time.monotonic()
        if self._deliver() and not self._parser.should_keep_alive():
            self.close()

    def _deliver(self) -> bool:
        """Returns whether the reply is a final one, and was awaited."""
        if self._reply.status < 200 or not self._awaited or self._awaited.done():
            return False
        self._awaited.set_result(self._reply)
        return True

    def _fail(self, error: OSError) -> None:
        if self._awaited and not self._awaited.done():
            self._awaited.set_exception(error)
        self.close()


class Wires:
    """The idle connections to the API server, for use on one event loop."""

    def __init__(self) -> None:
        self._idle: list[Wire] = []
        self._handshakes = 0
        self._line: deque[asyncio.Future[None]] = deque()  # Waiting for a wire, or to open one.

    async def take(self, credentials: Credentials, timeout: float) -> Wire:
        """Raises `OSError` if no connection can be made."""
        route = credentials.server, credentials.server_name, credentials.tls
        if wire := self._reuse(route):
            return wire
        async with asyncio.timeout(timeout):
            overtaken = False
            while self._handshakes >= HANDSHAKES:
                await self._await_turn(at_front=overtaken)
                if wire := self._reuse(route):
                    return wire
                overtaken = True
            self._handshakes += 1
            try:
                return await _connect(route)
            finally:
                self._handshakes -= 1
                self._call_next()

    def give_back(self, wire: Wire) -> None:
        self._idle.append(wire)
        self._call_next()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _await_turn(self, *, at_front: bool) -> None:
        turn = asyncio.get_running_loop().create_future()
        (self._line.appendleft if at_front else self._line.append)(turn)
        try:
            await turn
        except asyncio.CancelledError:
            self._call_next()  # It may just have been called, and the turn would be lost.
            raise

    def _call_next(self) -> None:
        while self._line:
            if not (turn := self._line.popleft()).cancelled():
                turn.set_result(None)
                return

    def _reuse(self, route: _Route) -> Wire | None:
        while self._idle:
            if (wire := self._idle.pop()).is_reusable and wire.route == route:
                return wire
            wire.close()
        return None


async def _connect(route: _Route) -> Wire:
    server, name, tls = route
    url = URL(server)
    secure = url.scheme == "https"
    _, wire = await asyncio.get_running_loop().create_connection(
        partial(Wire, route),
        url.raw_host or "",
        url.port or 0,
        ssl=tls if secure else None,
        server_hostname=name if secure else None,
    )
    return wire
