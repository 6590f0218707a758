"""HTTP/2, which carries many requests at once and sends them in one system call.

The `h2` package would cost more CPU than that saves. It also drops the answers that follow a
`GOAWAY`, with which API servers shed load and shut down.
"""

import math
import struct

from msgspec import Struct

from scheduler.cluster.kubernetes.wires import frames
from scheduler.cluster.kubernetes.wires.exchange import LARGEST_ANSWER, Exchange, NotSentError
from scheduler.cluster.kubernetes.wires.frames import (
    ACK,
    CANCEL,
    END_HEADERS,
    END_STREAM,
    FIRST_WINDOW,
    LARGEST_FRAME,
    LARGEST_NUMBER,
    SETTING,
    WORD,
    Kind,
    Setting,
    frame,
)

_MOST_STREAMS = 100  # What the standard asks servers to allow.
_OUR_WINDOW = 2 * LARGEST_ANSWER  # No stream that we would hear out can use it up.
_OUR_SETTINGS = {
    Setting.HEADER_TABLE_SIZE: 0,
    Setting.ENABLE_PUSH: 0,
    Setting.INITIAL_WINDOW_SIZE: _OUR_WINDOW,
}


class _Stream(Struct):
    exchange: Exchange
    credit: int = 0  # What the server has granted, less what we have sent.
    sent: int = 0  # Of the body.


class Http2:
    def __init__(self) -> None:
        self.width = _MOST_STREAMS
        self.is_spent = False
        self._splitter = frames.Splitter()
        self._streams: dict[int, _Stream] = {}
        self._sending: dict[int, _Stream] = {}  # Those whose body has not gone whole.
        self._next_number = 1
        self._head = bytearray()  # As far as it has come. No other frame may interrupt it.
        self._head_ends_stream = False
        self._window = self._stream_window = FIRST_WINDOW
        self._consumed = 0  # Of our own window, since we last gave it back.
        settings = b"".join(SETTING.pack(*each) for each in _OUR_SETTINGS.items())
        self._output = [frames.PREFACE, frame(Kind.SETTINGS, 0, 0, settings)]
        self._grant(_OUR_WINDOW)

    @property
    def has_room(self) -> bool:
        return len(self._streams) < self.width

    @property
    def send_by(self) -> float:
        held = self._sending.values()
        return min((stream.exchange.message.send_by for stream in held), default=math.inf)

    def begin(self, exchange: Exchange) -> None:
        number, self._next_number = self._next_number, self._next_number + 2
        if self._next_number > LARGEST_NUMBER:
            self.is_spent = True
        self._streams[number] = self._sending[number] = stream = _Stream(exchange)
        self._output += frames.request_head(number, exchange.message)
        self._send_body(number, stream)

    def take_output(self) -> bytes:
        for number, stream in list(self._sending.items()):
            self._send_body(number, stream)
        output, self._output = self._output, []
        return b"".join(output)

    def receive(self, data: bytes) -> None:
        try:
            for kind, flags, number, payload in self._splitter.frames(data):
                if kind == Kind.DATA:
                    self._take_body(flags, number, payload)
                elif kind in (Kind.HEADERS, Kind.CONTINUATION):
                    self._take_head(kind, flags, number, payload)
                else:
                    self._obey(kind, flags, number, payload)
        except (ValueError, struct.error) as error:
            raise ConnectionError(f"the answer is not HTTP/2: {error}") from error

    def receive_close(self) -> None:
        """It ends no answer: each has an end of its own."""

    def fail_all(self, error: OSError) -> None:
        for stream in self._streams.values():
            stream.exchange.fail(error)

    def _send_body(self, number: int, stream: _Stream) -> None:
        body = stream.exchange.message.body
        while True:
            allowed = max(min(LARGEST_FRAME, self._window, self._stream_window + stream.credit), 0)
            piece = body[stream.sent : stream.sent + allowed]
            self._window -= len(piece)
            stream.credit -= len(piece)
            stream.sent += len(piece)
            if stream.sent == len(body):
                self._output.append(frame(Kind.DATA, END_STREAM, number, piece))
                del self._sending[number]
                return
            if not piece:
                return
            self._output.append(frame(Kind.DATA, 0, number, piece))

    def _take_head(self, kind: int, flags: int, number: int, payload: bytes) -> None:
        if not (stream := self._streams.get(number)):
            return
        stream.exchange.count(len(payload))
        if kind == Kind.HEADERS:
            self._head = bytearray(frames.content(kind, flags, payload))
            self._head_ends_stream = bool(flags & END_STREAM)
        else:
            self._head += payload
        if flags & END_HEADERS:
            if stream.exchange.reply.status < 200:  # Or these are trailers.
                frames.read_head(bytes(self._head), stream.exchange.reply)
            if self._head_ends_stream:
                self._deliver(number, stream)

    def _take_body(self, flags: int, number: int, payload: bytes) -> None:
        self._consumed += len(payload)
        if self._consumed > _OUR_WINDOW // 2:
            self._grant(self._consumed)
            self._consumed = 0
        if stream := self._streams.get(number):
            stream.exchange.count(len(payload))
            stream.exchange.reply.body += frames.content(Kind.DATA, flags, payload)
            if flags & END_STREAM:
                self._deliver(number, stream)

    def _obey(self, kind: int, flags: int, number: int, payload: bytes) -> None:
        match kind:
            case Kind.WINDOW_UPDATE if number == 0:
                self._window += WORD.unpack(payload)[0] & LARGEST_NUMBER
            case Kind.WINDOW_UPDATE if number in self._sending:
                self._sending[number].credit += WORD.unpack(payload)[0] & LARGEST_NUMBER
            case Kind.SETTINGS if not flags & ACK:
                given = dict(SETTING.iter_unpack(payload))
                self.width = min(given.get(Setting.MAX_CONCURRENT_STREAMS, self.width), self.width)
                self.is_spent |= not self.width
                self._stream_window = given.get(Setting.INITIAL_WINDOW_SIZE, self._stream_window)
                self._output.append(frame(Kind.SETTINGS, ACK, 0))
            case Kind.PING if not flags & ACK:
                self._output.append(frame(Kind.PING, ACK, 0, payload))
            case Kind.RST_STREAM if number in self._streams:
                # Even REFUSED_STREAM leaves a doubt: HAProxy sends it for what it has passed on.
                code = WORD.unpack(payload)[0]
                self._drop(number, ConnectionError(f"the server gave up, with code {code}"))
            case Kind.GOAWAY:
                self.is_spent = True
                last_heard = WORD.unpack_from(payload)[0] & LARGEST_NUMBER
                for unheard in [each for each in self._streams if each > last_heard]:
                    self._drop(unheard, NotSentError("the server is going away"))

    def _deliver(self, number: int, stream: _Stream) -> None:
        if stream.exchange.reply.status < 200:
            raise ValueError("it has no status")
        if self._sending.pop(number, None):
            self._output.append(frame(Kind.RST_STREAM, 0, number, WORD.pack(CANCEL)))
        self._streams.pop(number).exchange.deliver()

    def _drop(self, number: int, error: OSError) -> None:
        self._sending.pop(number, None)
        self._streams.pop(number).exchange.fail(error)

    def _grant(self, size: int) -> None:
        self._output.append(frame(Kind.WINDOW_UPDATE, 0, 0, WORD.pack(size)))
