"""The server's end of HTTP/2. The `h2` package speaks it, and hangs up on any breach of ours."""

import asyncio
import ssl
from dataclasses import dataclass, field

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from multidict import CIMultiDict
from yarl import URL


def offering_http2(authority):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    tls.set_alpn_protocols(["h2", "http/1.1"])
    return tls


@dataclass
class Stream:
    """A request, with the attributes that aiohttp's has."""

    server: "Http2Server"
    number: int
    fields: dict
    body: bytearray = field(default_factory=bytearray)
    whole: asyncio.Event = field(default_factory=asyncio.Event)
    was_reset: bool = False

    def __post_init__(self):
        self.method, self.raw_path = self.fields[":method"], self.fields[":path"]
        self.query, self.transport = URL(self.raw_path).query, self.server.transport
        self.headers = CIMultiDict(each for each in self.fields.items() if each[0][0] != ":")

    async def read(self):
        await self.whole.wait()
        return bytes(self.body)


class Http2Server(asyncio.Protocol):
    """Sends the `web.Response` that `handle(stream)` returns, if any. `http1` serves the rest."""

    transport = None

    def __init__(self, handle, http1=None, settings=None):
        self._handle, self._http1, self._settings = handle, http1, settings
        self.h2 = H2Connection(H2Configuration(client_side=False, header_encoding="utf-8"))
        self.streams, self.pongs, self.closed = {}, [], asyncio.Event()
        self._handlers, self._heard = set(), asyncio.Event()

    def connection_made(self, transport):
        self.transport = transport
        if transport.get_extra_info("ssl_object").selected_alpn_protocol() != "h2":
            transport.set_protocol(protocol := self._http1())
            protocol.connection_made(transport)
            return
        self.h2.initiate_connection()
        if self._settings:
            self.h2.update_settings(self._settings)
        self.flush()

    def connection_lost(self, error):
        self.closed.set()
        for handler in self._handlers:
            handler.cancel()

    def data_received(self, data):
        for event in self.h2.receive_data(data):
            match event:
                case events.RequestReceived(stream_id=number):
                    self.streams[number] = stream = Stream(self, number, dict(event.headers))
                    self._handlers.add(handler := asyncio.create_task(self._answer(stream)))
                    handler.add_done_callback(self._handlers.discard)
                case events.DataReceived(stream_id=number):
                    self.streams[number].body += event.data
                    self.h2.acknowledge_received_data(event.flow_controlled_length, number)
                case events.StreamEnded(stream_id=number):
                    self.streams[number].whole.set()
                case events.StreamReset(stream_id=number):
                    self.streams[number].was_reset = True
                case events.PingAckReceived():
                    self.pongs.append(event.ping_data)
        self._heard.set()
        self.flush()

    def hang_up(self):
        if self.transport:
            self.transport.abort()

    def flush(self, more=b""):
        if not self.transport.is_closing():
            self.transport.write(self.h2.data_to_send() + more)

    async def _answer(self, stream):
        if (response := await self._handle(stream)) is None:
            return
        number, body = stream.number, response.body or b""
        self.h2.send_headers(number, [(":status", str(response.status)), *response.headers.items()])
        for start in range(0, len(body), size := self.h2.max_outbound_frame_size):
            while self.h2.local_flow_control_window(number) < size:
                self._heard.clear()
                await self._heard.wait()
            self.h2.send_data(number, body[start : start + size])
            self.flush()
        self.h2.end_stream(number)
        self.flush()
