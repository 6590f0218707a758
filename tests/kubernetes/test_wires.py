"""Writes over HTTP/1.1, against a server on loopback that answers with a test's own bytes."""

import asyncio
import math
import re
import ssl
from contextlib import asynccontextmanager, suppress

import pytest
from msgspec.structs import replace

from scheduler.cluster.kubernetes.api import NO_ANSWER, Answer, Api, Request
from scheduler.cluster.kubernetes.credentials import Credentials
from scheduler.cluster.kubernetes.wires import Message, NotSentError, Wires
from scheduler.cluster.kubernetes.wires.exchange import LARGEST_ANSWER
from scheduler.cluster.kubernetes.wires.pool import HANDSHAKES

WRITE = Request("POST", "/api/v1/things", {"name": "é"})
MESSAGE = Message("POST", "host", "/", (), b"", math.inf)
CREATED = b"HTTP/1.1 201 Created\r\nContent-Length: 2\r\n\r\n{}"
CHUNKED = b"HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n"
UNASKED = b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 4\r\n\r\nidle"
FINE = Answer(201, b"{}")
HANG_UP = None
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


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
                length = int(re.search(rb"Content-Length: (\d+)", head)[1])
                self.requests.append(head + await reader.readexactly(length))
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
    url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/behind/"
    server.current = Credentials(url, "default", TLS, TLS, None, None, "Bearer t", False, None)
    try:
        async with Api(server) as api:
            yield server, api
    finally:
        listener.close()
        for connection in server.connections:
            connection.close()


def twice(*pieces, timeout=20):
    """The answer that the pieces make, and how many connections it and a sound one took."""

    async def play():
        async with serving(pieces) as (server, api):
            first = await api.send(WRITE, timeout)
            assert await api.send(WRITE, 20) == FINE
            return first, len(server.connections)

    return asyncio.run(play())


@pytest.mark.parametrize(
    ("pieces", "connections"),
    [
        pytest.param([CREATED], 1, id="whole"),
        pytest.param([bytes([byte]) for byte in CREATED], 1, id="trickling"),
        pytest.param([CHUNKED, b"0\r\nTrailer: x\r\n\r\n"], 1, id="chunked"),
        pytest.param([b"HTTP/1.1 103 Hints\r\nRetry-After: 9\r\n\r\n", CREATED], 1, id="interim"),
        pytest.param([CREATED.replace(b"\r\n", b"\r\nConnection: close\r\n", 1)], 2, id="last"),
        pytest.param([b"HTTP/1.0 201 Created\r\n\r\n{", b"}", HANG_UP], 2, id="ended-by-closing"),
        pytest.param([CREATED + UNASKED], 2, id="followed-by-another"),
        pytest.param([CREATED + UNASKED[:-2]], 2, id="followed-by-part-of-another"),
        pytest.param([CREATED + b"\0"], 2, id="followed-by-garbage"),
    ],
)
def test_a_whole_answer_is_read_however_it_is_framed(pieces, connections):
    assert twice(*pieces) == (FINE, connections)


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        pytest.param([HANG_UP], "hung up", id="nothing"),
        pytest.param([CREATED[:25], HANG_UP], "hung up", id="cut-in-the-head"),
        pytest.param([CREATED[:-1], HANG_UP], "hung up", id="cut-in-the-body"),
        pytest.param([CHUNKED, HANG_UP], "hung up", id="cut-between-chunks"),
        pytest.param([b"HTTP/1.1 100 Continue\r\n\r\n", HANG_UP], "hung up", id="only-interim"),
        pytest.param([b"SSH-2.0-OpenSSH\r\n"], "not HTTP", id="garbage"),
        pytest.param([CHUNKED, b"zz\r\n"], "not HTTP", id="bad-chunk"),
        pytest.param([b"HTTP/1.1 200 OK\r\n\r\n", bytes(LARGEST_ANSWER)], "too long", id="endless"),
    ],
)
def test_less_than_a_whole_answer_leaves_the_write_in_doubt(pieces, cause):
    answer, connections = twice(*pieces)
    assert (answer.status, connections) == (NO_ANSWER, 2)
    assert cause in str(answer)


def test_a_connection_whose_answer_is_late_is_not_used_again():
    assert twice(CREATED[:-1], timeout=0.5) == (Answer(NO_ANSWER, b"no answer in time"), 2)


@pytest.mark.parametrize(("asked", "granted"), [(3, 3.0), (86_400, 32.0)])
def test_throttling_says_when_to_come_back(asked, granted):
    head = b"HTTP/1.1 429 Busy\r\nretry-after: %d\r\nContent-Length: 4\r\n\r\n" % asked
    assert twice(head + b"slow")[0] == Answer(429, b"slow", granted)


def test_a_request_goes_below_the_servers_own_path_with_its_length_in_bytes():
    async def play():
        async with serving() as (server, api):
            await api.send(WRITE, 20)
            return server.requests[0].decode().split("\r\n")

    lines = asyncio.run(play())
    assert (lines[0], lines[-1]) == ("POST /behind/api/v1/things HTTP/1.1", '{"name":"é"}')
    assert {"Authorization: Bearer t", "Content-Length: 13"} < set(lines)


def test_writes_follow_the_credentials_to_another_server():
    async def play():
        async with serving() as (old, api), serving() as (new, _):
            await api.send(WRITE, 20)
            old.current = new.current
            await api.send(WRITE, 20)
            return len(old.requests), len(new.requests)

    assert asyncio.run(play()) == (1, 1)


def test_a_connection_that_closed_before_its_first_request_fails_at_once():
    async def play():
        async with serving() as (server, _):
            wire = await Wires().take(server.current, 20)
            wire.close()
            await asyncio.sleep(0)
            await wire.exchange(MESSAGE, 3)

    with pytest.raises(NotSentError):
        asyncio.run(play())


@asynccontextmanager
async def congested():
    """Gives one connection in use, handshakes that never end, and a way to join the line."""
    async with serving() as (server, _):
        wires = Wires()
        wire = await wires.take(server.current, 20)
        await wire.exchange(MESSAGE, 20)
        mute = replace(server.current, server=server.current.server.replace("http", "https"))

        def take(credentials=server.current):
            return asyncio.create_task(wires.take(credentials, 5))

        yield wires, wire, [take(mute) for _ in range(HANDSHAKES)], take
        wire.close()


def test_a_write_that_a_newcomer_overtakes_keeps_its_place_in_the_line():
    async def play():
        async with congested() as (wires, wire, _, take):
            first, second = take(), take()
            await asyncio.sleep(0)
            newcomer = take()
            wires.give_back(wire)
            for each in (newcomer, first, second):
                assert await each is wire
                wires.give_back(wire)

    asyncio.run(play())


def test_a_write_that_is_given_up_passes_its_turn_on():
    async def play():
        async with congested() as (wires, wire, _, take):
            early, late, patient = take(), take(), take()
            await asyncio.sleep(0)
            wires.give_back(wire)
            early.cancel()
            late.cancel()
            assert await patient is wire

    asyncio.run(play())


def test_the_end_of_a_handshake_lets_the_next_write_connect():
    async def play():
        async with congested() as (_, wire, handshakes, take):
            waiting = take()
            await asyncio.sleep(0)
            handshakes[0].cancel()
            (opened := await waiting).close()
            assert opened is not wire

    asyncio.run(play())
