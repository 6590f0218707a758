"""Kept-alive connections for small requests, at a fifth of aiohttp's cost for each.

In a burst, aiohttp's work for each request was the largest cost in the whole process.
"""

import asyncio
import time
from typing import cast

import httptools
from msgspec import Struct
from yarl import URL

from scheduler.cluster.kubernetes.credentials import Credentials

# Load balancers drop idle connections in silence.
_IDLE_SECONDS = 15.0


class Reply(Struct):
    status: int = 0
    body: bytes = b""
    retry_after: str = ""


class Wire(asyncio.Protocol):
    """One connection, which carries one request at a time. The `on_` methods are httptools'."""

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        self._reply = Reply()
        self._awaited: asyncio.Future[Reply] | None = None
        self._used_at = 0.0

    @property
    def is_reusable(self) -> bool:
        return not self._transport.is_closing() and time.monotonic() - self._used_at < _IDLE_SECONDS

    async def exchange(self, message: bytes, timeout: float) -> Reply:
        """Raises `OSError` if no whole answer comes."""
        loop = asyncio.get_running_loop()
        self._reply, self._awaited = Reply(), loop.create_future()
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

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(ConnectionError(str(exc or "") or "the server hung up"))

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self._fail(ConnectionError(f"the answer is not HTTP: {error}"))

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"retry-after":
            self._reply.retry_after = value.decode("latin-1")

    def on_body(self, body: bytes) -> None:
        self._reply.body += body

    def on_message_complete(self) -> None:
        self._reply.status, self._used_at = self._parser.get_status_code(), time.monotonic()
        if self._reply.status < 200:
            return
        unasked = not self._awaited or self._awaited.done()
        if self._awaited and not unasked:
            self._awaited.set_result(self._reply)
        if unasked or not self._parser.should_keep_alive():
            self.close()

    def _fail(self, error: OSError) -> None:
        if self._awaited and not self._awaited.done():
            self._awaited.set_exception(error)
        self.close()


class Wires:
    """The idle connections to the API server, for use on one event loop."""

    def __init__(self) -> None:
        self._idle: list[Wire] = []
        self._tls: object = None

    async def take(self, credentials: Credentials, timeout: float) -> Wire:
        """Raises `OSError` if no connection can be made."""
        if (
            credentials.tls is not self._tls
        ):  # A connection keeps the certificate that it began with.
            self.close()
            self._tls = credentials.tls
        while self._idle:
            if (wire := self._idle.pop()).is_reusable:
                return wire
            wire.close()
        url = URL(credentials.server)
        tls = credentials.tls if url.scheme == "https" else None
        name = credentials.server_name if tls else None
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(timeout):
            _, wire = await loop.create_connection(
                Wire, url.raw_host or "", url.port or 0, ssl=tls, server_hostname=name
            )
        return wire

    def give_back(self, wire: Wire, credentials: Credentials) -> None:
        if credentials.tls is self._tls:
            self._idle.append(wire)
        else:
            wire.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
