"""One connection, in whichever version of HTTP the server chooses."""

import asyncio
import socket
import ssl
import struct
import time
from typing import cast

from scheduler.cluster.kubernetes.wires.exchange import (
    TOO_LATE,
    Dialect,
    Exchange,
    Message,
    NotSentError,
    Reply,
)
from scheduler.cluster.kubernetes.wires.http1 import Http1
from scheduler.cluster.kubernetes.wires.http2 import Http2

# Load balancers drop idle connections in silence.
_IDLE_SECONDS = 15.0
_MOST_UNREAD = 2**24  # In bytes. Our requests come to far less, but each ping is answered too.
_HUNG_UP = "the server hung up"
_NO_LINGER = struct.pack("ii", 1, 0)

# A connection keeps the server and the certificate that it began with.
Route = tuple[str, str | None, ssl.SSLContext]


class Wire(asyncio.Protocol):
    """If one exchange is given up, all are: only a reset stops its bytes from arriving later."""

    _transport: asyncio.Transport
    _dialect: Dialect

    def __init__(self, route: Route) -> None:
        self.route = route
        self._loop = asyncio.get_running_loop()
        self._unsent: list[Exchange] = []
        self._retired = False
        self._exchanges = 0
        self._heard_at = 0.0

    @property
    def width(self) -> int:
        return self._dialect.width

    @property
    def is_full(self) -> bool:
        return self._exchanges >= self.width

    @property
    def is_reusable(self) -> bool:
        return not self._retired and time.monotonic() - self._heard_at < _IDLE_SECONDS

    async def exchange(self, message: Message, timeout: float) -> Reply:
        """Raises `OSError` if no whole answer comes."""
        if not self._unsent:  # All that this turn of the loop asks for leaves together.
            self._loop.call_soon(self._flush)
        self._unsent.append(exchange := Exchange(message, self._loop.create_future()))
        timer = self._loop.call_later(timeout, self._fail, TimeoutError())
        self._exchanges += 1
        try:
            return await exchange.awaited
        except asyncio.CancelledError:
            self.close()
            raise
        finally:
            timer.cancel()
            self._exchanges -= 1
            if self._retired:
                self.retire()

    def retire(self) -> None:
        """Close once the exchanges under way have ended."""
        self._retired = True
        if not self._exchanges:
            self.close()

    def close(self) -> None:
        self._fail(ConnectionError("the connection was given up"))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport, self._heard_at = cast(asyncio.Transport, transport), time.monotonic()
        self._transport.set_write_buffer_limits(_MOST_UNREAD)
        tls = transport.get_extra_info("ssl_object")
        self._dialect = Http2() if tls and tls.selected_alpn_protocol() == "h2" else Http1()
        # Or the kernel would deliver an abandoned write once a cut network heals.
        if sock := transport.get_extra_info("socket"):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)

    def connection_lost(self, exc: Exception | None) -> None:
        if not exc:
            self._dialect.receive_close()
        self._fail(ConnectionError(str(exc or "") or _HUNG_UP))

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        try:
            self._dialect.receive(data)
        except ConnectionError as error:
            self._fail(error)
        else:
            self._flush()

    def pause_writing(self) -> None:
        self._fail(ConnectionError("the server has stopped reading"))

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        send_by = self._dialect.send_by
        begun = [exchange for exchange in unsent if self._begin(exchange)]
        send_by = min([send_by, *(exchange.message.send_by for exchange in begun)])
        output = self._dialect.take_output()
        if time.monotonic() >= send_by:  # Last of all, since a freeze may come at any point.
            for exchange in begun:
                exchange.fail(NotSentError(TOO_LATE))
            self._fail(ConnectionError(TOO_LATE))
        elif output and not self._transport.is_closing():
            self._transport.write(output)
        if self._dialect.is_spent:
            self.retire()

    def _begin(self, exchange: Exchange) -> bool:
        if self._transport.is_closing() or self._dialect.is_spent:
            exchange.fail(NotSentError(_HUNG_UP))
        elif not self._dialect.has_room:
            exchange.fail(NotSentError("the server takes fewer requests at a time"))
        elif time.monotonic() >= exchange.message.send_by:
            exchange.fail(NotSentError(TOO_LATE))
        elif not exchange.awaited.cancelled():
            self._dialect.begin(exchange)
        return not exchange.awaited.done()

    def _fail(self, error: OSError) -> None:
        self._retired = True
        self._dialect.fail_all(error)
        self._transport.abort()
