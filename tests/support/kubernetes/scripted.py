"""A server on loopback that answers each request with a test's own bytes."""

import asyncio
import re
import ssl
from contextlib import asynccontextmanager, suppress

import trustme

from scheduler.cluster.kubernetes.client.api import Answer, Api, Request
from scheduler.cluster.kubernetes.client.credentials import Credentials

WRITE = Request("POST", "/api/v1/things", {"name": "é"})
CREATED = b"HTTP/1.1 201 Created\r\nContent-Length: 2\r\n\r\n{}"
FINE = Answer(201, b"{}")
HANG_UP = None

_AUTHORITY = trustme.CA()
SERVER_TLS = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
_AUTHORITY.issue_cert("127.0.0.1").configure_cert(SERVER_TLS)
CLIENT_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_AUTHORITY.configure_trust(CLIENT_TLS)


class Server:
    """Each script answers one request, piece by piece. It is also the source of credentials."""

    def __init__(self, scripts):
        self.scripts, self.requests, self.connections = list(scripts), [], []
        self.current = None

    def credentials(self):
        return self.current

    async def serve(self, reader, writer):
        self.connections.append(writer)
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                self.requests.append(head)  # Headers that come with no body count too.
                length = int(re.search(rb"Content-Length: (\d+)", head)[1])
                self.requests[-1] += await reader.readexactly(length)
                for piece in self.scripts.pop(0) if self.scripts else [CREATED]:
                    if piece is HANG_UP:
                        writer.close()
                        return
                    writer.write(piece)
                    await writer.drain()
                    await asyncio.sleep(0.001)


@asynccontextmanager
async def serving(*scripts):
    server = Server(scripts)
    listener = await asyncio.start_server(server.serve, "127.0.0.1", 0)
    server.current = Credentials(
        server=f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/behind",
        namespace="default",
        tls=CLIENT_TLS,
        server_name=None,
        proxy=None,
        authorization="Bearer t",
        has_client_certificate=False,
        expires=None,
    )
    try:
        async with Api(server) as api:
            yield server, api
    finally:
        listener.close()
        for connection in server.connections:
            connection.close()
