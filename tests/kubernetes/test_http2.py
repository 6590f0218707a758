"""Writes over HTTP/2, against a server on loopback that does whatever a test has it do."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest
import trustme
import uvloop
from aiohttp import web
from h2.errors import ErrorCodes
from h2.settings import SettingCodes
from hpack import Encoder
from hyperframe.frame import ContinuationFrame, DataFrame, GoAwayFrame, HeadersFrame, PingFrame
from msgspec.structs import replace

from scheduler.cluster.kubernetes import credentials
from scheduler.cluster.kubernetes.api import NO_ANSWER, NOT_SENT, Answer, Api, Request
from scheduler.cluster.kubernetes.wires import http2, wire
from scheduler.cluster.kubernetes.wires.exchange import LARGEST_ANSWER
from scheduler.cluster.kubernetes.wires.pool import HANDSHAKES
from tests.kubernetes.http2_server import Http2Server, offering_http2
from tests.kubernetes.test_wires import FINE, WRITE

AUTHORITY = trustme.CA()
TLS = offering_http2(AUTHORITY)
KUBECONFIG = """
current-context: test
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
users: [{{name: test, user: {{token: {token}}}}}]
clusters: [{{name: test, cluster: {{server: "{url}", certificate-authority: {authority}}}}}]
"""


class Server:
    """Each script answers one request, and `rest` the others. It also gives the credentials."""

    def __init__(self, scripts, rest):
        self.scripts, self.rest = list(scripts), rest
        self.requests, self.connections, self.current = [], [], None

    def credentials(self):
        return self.current

    async def handle(self, request):
        self.requests.append(request)
        return await (self.scripts.pop(0) if self.scripts else self.rest)(request)

    async def has_heard(self, count):
        while len(self.requests) < count:
            await asyncio.sleep(0.001)


async def created(request):
    await request.read()
    return web.Response(status=201, body=b"{}")


async def echo(request):
    return web.Response(body=await request.read())


async def never(request):
    await asyncio.Event().wait()


@pytest.fixture
def play(tmp_path):
    """Runs `scene(server, api)`."""
    AUTHORITY.cert_pem.write_to_path(authority := tmp_path / "ca.crt")

    @asynccontextmanager
    async def serving(server, settings, token):
        def accept():
            server.connections.append(Http2Server(server.handle, web.Server(echo), settings))
            return server.connections[-1]

        listener = await asyncio.get_running_loop().create_server(accept, "127.0.0.1", 0, ssl=TLS)
        url = f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}/behind/"
        kubeconfig = tmp_path / "kubeconfig"
        kubeconfig.write_text(KUBECONFIG.format(token=token, url=url, authority=authority))
        server.current = credentials.load(kubeconfig)
        try:
            async with Api(server) as api, asyncio.timeout(60):
                yield api
        finally:
            listener.close()

    def play(scene, *scripts, rest=created, settings=None, token="t"):
        async def main():
            async with serving(server := Server(scripts, rest), settings, token) as api:
                return await scene(server, api)

        return uvloop.run(main())

    return play


async def twice(server, api):
    """The first answer, and how many connections it and a sound one took."""
    first = await api.send(WRITE, 20)
    assert await api.send(WRITE, 20) == FINE
    return first, len(server.connections)


def head(*fields, flags=("END_HEADERS",), **options):
    return HeadersFrame(1, Encoder().encode(fields), flags=flags, **options)


def raw(*pieces, then_hang_up=False):
    async def script(request):
        await request.read()
        for piece in pieces:
            request.server.flush(piece if isinstance(piece, bytes) else piece.serialize())
            await asyncio.sleep(0.001)
        if then_hang_up:
            request.transport.close()

    return script


def reset(code):
    async def script(request):
        request.server.h2.reset_stream(request.number, code)
        request.server.flush()

    return script


CREATED = head((":status", "201"))
GOS_201 = bytes.fromhex("0e821003")
BODY = DataFrame(1, b"{}", flags=["END_STREAM"])
UNFINISHED = DataFrame(1, b"{}")
FULL = bytes(2**14)


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([CREATED, BODY], id="whole"),
        pytest.param([HeadersFrame(1, GOS_201, flags=["END_HEADERS"]), BODY], id="as-go-writes"),
        pytest.param([bytes([b]) for b in CREATED.serialize() + BODY.serialize()], id="trickling"),
        pytest.param([head((":status", "103"), ("retry-after", "9")), CREATED, BODY], id="interim"),
        pytest.param(
            [CREATED, UNFINISHED, head(("x", "y"), flags=["END_HEADERS", "END_STREAM"])],
            id="trailers",
        ),
        pytest.param(
            [
                head((":status", "201"), flags=["END_HEADERS", "PADDED", "PRIORITY"], pad_length=7),
                DataFrame(1, b"{}", flags=["END_STREAM", "PADDED"], pad_length=200),
            ],
            id="padded",
        ),
        pytest.param(
            [
                HeadersFrame(1, CREATED.data[:2]),
                ContinuationFrame(1, CREATED.data[2:], flags=["END_HEADERS"]),
                BODY,
            ],
            id="continued",
        ),
        pytest.param([b"\0\0\1\xf0\0\0\0\0\1?", CREATED, BODY], id="after-an-extension"),
        pytest.param([CREATED, BODY, CREATED, BODY], id="followed-by-another"),
    ],
)
def test_a_whole_answer_is_read_however_it_is_framed(play, pieces):
    assert play(twice, raw(*pieces)) == (FINE, 1)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        pytest.param(raw(then_hang_up=True), "hung up", id="nothing"),
        pytest.param(raw(CREATED, UNFINISHED, then_hang_up=True), "hung up", id="cut-in-the-body"),
        pytest.param(raw(GoAwayFrame(0, 1), then_hang_up=True), "hung up", id="gone-away"),
        pytest.param(raw(b"HTTP/1.1 201 Created\r\n"), "not HTTP/2", id="garbage"),
        pytest.param(raw(BODY), "no status", id="headless"),
        pytest.param(raw(head((":status", "fine")), BODY), "not HTTP/2", id="bad-status"),
        pytest.param(
            raw(HeadersFrame(1, b"\xff", flags=["END_HEADERS"])), "garbled", id="bad-head"
        ),
        pytest.param(raw(CREATED, b"\0\0\1\0\x09\0\0\0\1\x09"), "too short", id="bad-padding"),
        pytest.param(raw(b"\0\0\1\3\0\0\0\0\1?"), "not HTTP/2", id="bad-reset"),
        pytest.param(
            raw(CREATED, DataFrame(1, FULL).serialize() * 1025), "too long", id="endless-body"
        ),
        pytest.param(
            raw(HeadersFrame(1), ContinuationFrame(1, FULL).serialize() * 1025),
            "too long",
            id="endless-head",
        ),
    ],
)
def test_less_than_a_whole_answer_leaves_the_write_in_doubt(play, script, cause):
    answer, connections = play(twice, script)
    assert (answer.status, connections) == (NO_ANSWER, 2)
    assert cause in str(answer)


@pytest.mark.parametrize("code", [ErrorCodes.REFUSED_STREAM, ErrorCodes.INTERNAL_ERROR])
def test_a_reset_leaves_one_write_in_doubt_and_the_connection_open(play, code):
    answer, connections = play(twice, reset(code))
    assert (answer.status, connections) == (NO_ANSWER, 1)


def test_throttling_says_when_to_come_back(play):
    async def busy(request):
        return web.Response(status=429, body=b"slow", headers={"Retry-After": "3"})

    assert play(twice, busy) == (Answer(429, b"slow", 3.0), 1)


def test_a_request_goes_whole_below_the_servers_own_path_with_a_token_of_any_length(play):
    async def scene(server, api):
        assert await api.send(WRITE, 20) == FINE
        return server.requests[0]

    request = play(scene, token="t" * 40_000)
    assert (request.method, request.raw_path) == ("POST", "/behind/api/v1/things")
    assert request.headers["Authorization"] == "Bearer " + "t" * 40_000
    assert not request.server.h2.remote_settings.enable_push
    assert request.body.decode() == '{"name":"é"}'


@pytest.mark.parametrize("length", [126, 127, 128, 254, 255, 400])
def test_a_path_arrives_whole_on_either_side_of_where_its_length_takes_another_byte(play, length):
    whole = "/behind/".ljust(length, "p")

    async def scene(server, api):
        await api.send(replace(WRITE, path=whole.removeprefix("/behind")), 20)
        return server.requests[0].raw_path

    assert play(scene) == whole


def test_hundreds_of_writes_are_in_flight_on_a_few_connections_and_get_their_own_answers(play):
    everyone = asyncio.Barrier(350)

    async def together(request):
        await everyone.wait()
        return await echo(request)

    async def scene(server, api):
        answers = await asyncio.gather(*(api.send(replace(WRITE, body=n), 20) for n in range(350)))
        return [int(answer.body) for answer in answers], len(server.connections)

    numbers, connections = play(scene, rest=together)
    assert numbers == list(range(350))
    assert connections <= 2 * HANDSHAKES


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({}, id="default"),
        pytest.param({SettingCodes.INITIAL_WINDOW_SIZE: 1000}, id="small-window"),
        pytest.param({SettingCodes.INITIAL_WINDOW_SIZE: 2**20}, id="large-window"),
        pytest.param({SettingCodes.HEADER_TABLE_SIZE: 100}, id="small-table"),
    ],
)
def test_large_writes_keep_to_the_servers_limits(play, settings):
    bodies = [str(n) * 100_000 for n in range(5)]

    async def scene(server, api):
        await api.send(Request("POST", "/no-body"), 20)
        answers = await asyncio.gather(*(api.send(replace(WRITE, body=b), 20) for b in bodies))
        return [answer.body.decode().strip('"') for answer in answers], len(server.connections)

    assert play(scene, rest=echo, settings=settings) == (bodies, 1)


def test_a_connection_outlasts_its_first_window_for_answers(play):
    async def large(request):
        return web.Response(body=bytes(LARGEST_ANSWER - 1000))

    async def scene(server, api):
        return [(await api.send(WRITE, 20)).status for _ in range(3)], len(server.connections)

    assert play(scene, rest=large) == ([200] * 3, 1)


def test_an_early_answer_ends_the_rest_of_its_request(play):
    async def too_large(request):
        return web.Response(status=413)

    async def scene(server, api):
        answer = await api.send(replace(WRITE, body="x" * 2**22), 20)
        assert await api.send(WRITE, 20) == FINE
        return answer.status, server.requests[0].was_reset, len(server.connections)

    assert play(scene, too_large) == (413, True, 1)


def test_a_ping_is_answered(play):
    async def pinging(request):
        request.server.h2.ping(b"anybody?")
        return await created(request)

    async def scene(server, api):
        await twice(server, api)
        return server.connections[0].pongs

    assert play(scene, pinging) == [b"anybody?"]


def test_a_server_that_pings_and_never_reads_is_hung_up_on(play, monkeypatch):
    monkeypatch.setattr(wire, "_MOST_UNREAD", 2**16)

    async def pinging(request):
        request.transport.pause_reading()
        for _ in range(2000):
            request.server.flush(PingFrame().serialize() * 1000)
            await asyncio.sleep(0)

    answer, connections = play(twice, pinging)
    assert (answer.status, connections) == (NO_ANSWER, 2)
    assert "stopped reading" in str(answer)


def test_a_server_that_goes_away_answers_what_it_has_heard_and_the_rest_goes_elsewhere(play):
    async def scene(server, api):
        writes = []
        for count in (1, 2):
            writes.append(asyncio.create_task(api.send(WRITE, 20)))
            await server.has_heard(count)
        [leaving] = server.connections
        leaving.flush(GoAwayFrame(0, last_stream_id=1).serialize())
        assert await writes[1] == FINE

        leaving.flush(CREATED.serialize() + BODY.serialize())
        assert await writes[0] == FINE
        await leaving.closed.wait()
        return len(server.connections)

    assert play(scene, never, never) == 2


def test_a_connection_that_runs_out_of_numbers_gives_way_to_another(play, monkeypatch):
    monkeypatch.setattr(http2, "LARGEST_NUMBER", 3)

    async def scene(server, api):
        assert [await api.send(WRITE, 20) for _ in range(3)] == [FINE] * 3
        return [request.number for request in server.requests]

    assert play(scene) == [1, 3, 1]


@pytest.mark.parametrize("cancelled", [False, True], ids=["timed-out", "cancelled"])
def test_a_write_that_is_given_up_takes_its_connection_and_leaves_the_rest_in_doubt(
    play, cancelled
):
    async def scene(server, api):
        patient = asyncio.create_task(api.send(WRITE, 40))
        await server.has_heard(1)
        hasty = asyncio.create_task(api.send(WRITE, 40 if cancelled else 1))
        await server.has_heard(2)
        if cancelled:
            hasty.cancel()
        await server.connections[0].closed.wait()
        assert await api.send(WRITE, 20) == FINE
        return (await patient).status

    assert play(scene, never, never) == NO_ANSWER


@pytest.mark.parametrize("limit", [1, 3])
def test_a_server_that_takes_few_streams_gets_more_connections(play, limit):
    everyone = asyncio.Barrier(limit + 1)

    async def together(request):
        await everyone.wait()
        return await created(request)

    async def scene(server, api):
        await api.send(WRITE, 20)
        answers = await asyncio.gather(*(api.send(WRITE, 20) for _ in range(limit + 1)))
        return set(answers), len(server.connections)

    settings = {SettingCodes.MAX_CONCURRENT_STREAMS: limit}
    assert play(scene, created, rest=together, settings=settings) == ({FINE}, 2)


def test_a_write_that_is_given_up_before_its_turn_of_the_loop_ends_does_not_leave(play):
    async def scene(server, api):
        await api.send(WRITE, 20)
        abandoned = asyncio.create_task(api.send(WRITE, 20))
        asyncio.get_running_loop().call_soon(abandoned.cancel)
        await server.connections[0].closed.wait()
        return len(server.requests)

    assert play(scene) == 1


def test_a_connection_that_has_long_been_silent_is_not_used_again(play, monkeypatch):
    monkeypatch.setattr(wire, "_IDLE_SECONDS", 0)
    assert play(twice) == (FINE, 2)


def test_a_late_write_is_not_sent_and_spares_the_others(play):
    async def scene(server, api):
        await api.send(WRITE, 20)
        late = replace(WRITE, send_by=time.monotonic())
        answers = await asyncio.gather(api.send(late, 20), api.send(WRITE, 20))
        return [answer.status for answer in answers], len(server.requests)

    assert play(scene) == ([NOT_SENT, 201], 2)


def test_a_body_that_the_server_holds_up_past_its_permit_is_not_finished(play):
    async def stalling(request):
        await asyncio.sleep(0.6)
        request.server.h2.increment_flow_control_window(100, request.number)
        request.server.flush()
        return await created(request)

    async def scene(server, api):
        await api.send(Request("POST", "/no-body"), 20)
        late = await api.send(replace(WRITE, send_by=time.monotonic() + 0.5), 20)
        return late.status, server.requests[1].whole.is_set()

    closed_window = {SettingCodes.INITIAL_WINDOW_SIZE: 0}
    assert play(scene, created, stalling, settings=closed_window) == (NO_ANSWER, False)


def test_a_write_frozen_just_before_it_leaves_does_not_leave(play, monkeypatch):
    take_output = http2.Http2.take_output

    def frozen(self):
        time.sleep(0.6)
        return take_output(self)

    async def scene(server, api):
        await api.send(WRITE, 20)
        with monkeypatch.context() as patch:
            patch.setattr(http2.Http2, "take_output", frozen)
            late = await api.send(replace(WRITE, send_by=time.monotonic() + 0.5), 20)
        assert await api.send(WRITE, 20) == FINE
        return late.status, len(server.requests)

    assert play(scene) == (NOT_SENT, 2)


def test_http2_can_be_turned_off(play, monkeypatch):
    monkeypatch.setenv("DISABLE_HTTP2", "true")

    async def scene(server, api):
        return (await api.send(WRITE, 20)).body.decode(), server.requests

    assert play(scene) == ('{"name":"é"}', [])
