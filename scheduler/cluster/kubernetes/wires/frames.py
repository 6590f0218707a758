"""The bytes of HTTP/2 (RFC 9113).

Neither end may keep a table of earlier headers, so each block of them can be read, cached or
skipped on its own.
"""

import struct
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

import hpack

from scheduler.cluster.kubernetes.wires.exchange import Headers, Message, Reply

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
LARGEST_FRAME = 2**14  # All peers take this much, and we allow no more.
FIRST_WINDOW = 2**16 - 1
LARGEST_NUMBER = 2**31 - 1  # Of a stream, or a window.
CANCEL = 8  # A reason for a reset.

END_STREAM = ACK = 0x1
END_HEADERS = 0x4
_PADDED = 0x8
_PRIORITY = 0x20

WORD = struct.Struct(">I")
SETTING = struct.Struct(">HI")
_HEAD = struct.Struct(">IBI")  # The length and the kind, the flags, the stream.
_NO_TABLE = b"\x20"
_LITERAL_PATH = b"\x14"  # `:path`, never indexed. Its length and its text follow.
_LONGEST_SHORT_PATH = 126  # Up to here, the length is one byte.
# How the API server opens a success. Nothing else in one is needed, and decoding is slow.
_SUCCESSES = ((b"\x0e\x82\x10\x03", 201), (b"\x88", 200))


class Kind(IntEnum):
    DATA = 0
    HEADERS = 1
    RST_STREAM = 3
    SETTINGS = 4
    PING = 6
    GOAWAY = 7
    WINDOW_UPDATE = 8
    CONTINUATION = 9


class Setting(IntEnum):
    HEADER_TABLE_SIZE = 1
    ENABLE_PUSH = 2
    MAX_CONCURRENT_STREAMS = 3
    INITIAL_WINDOW_SIZE = 4


def frame(kind: Kind, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return _HEAD.pack(len(payload) << 8 | kind, flags, stream) + payload


class Splitter:
    def __init__(self) -> None:
        self._unfinished = b""

    def frames(self, data: bytes) -> Iterator[tuple[int, int, int, bytes]]:
        """The kind, flags, stream and payload of each frame that `data` completes."""
        data, start = self._unfinished + data, 0
        while (body := start + _HEAD.size) <= len(data):
            lead, flags, stream = _HEAD.unpack_from(data, start)
            if (length := lead >> 8) > LARGEST_FRAME:
                raise ValueError("a frame is too long")
            if body + length > len(data):
                break
            start = body + length
            yield lead & 0xFF, flags, stream & LARGEST_NUMBER, data[body:start]
        self._unfinished = data[start:]


def content(kind: int, flags: int, payload: bytes) -> bytes:
    """What a `DATA` or `HEADERS` frame carries, less its padding and priority."""
    start, end = 0, len(payload)
    if flags & _PADDED:
        start, end = 1, end - int.from_bytes(payload[:1])
    if flags & _PRIORITY and kind == Kind.HEADERS:
        start += 5
    if start > end:
        raise ValueError("a frame is too short")
    return payload[start:end]


def request_head(stream: int, message: Message) -> Iterator[bytes]:
    shared = _shared_fields(message.method, message.host, message.headers, len(message.body))
    block = _NO_TABLE + _path_field(message.path) + shared
    kind = Kind.HEADERS
    while block:
        piece, block = block[:LARGEST_FRAME], block[LARGEST_FRAME:]
        yield frame(kind, 0 if block else END_HEADERS, stream, piece)
        kind = Kind.CONTINUATION


def read_head(block: bytes, reply: Reply) -> None:
    for opening, status in _SUCCESSES:
        if block.startswith(opening):
            reply.status = status
            return
    try:
        fields = dict(hpack.Decoder().decode(block, raw=True))
    except hpack.HPACKError as error:
        raise ValueError("its headers are garbled") from error
    reply.status = int(fields.get(b":status", 0))
    reply.retry_after = fields.get(b"retry-after", b"").decode("latin-1")


def _path_field(path: str) -> bytes:
    """Each request has its own, and an `Encoder` would take a tenth of the time of a write."""
    if len(text := path.encode()) > _LONGEST_SHORT_PATH:
        return _unindexed((":path", path))
    return _LITERAL_PATH + len(text).to_bytes() + text


@lru_cache(maxsize=256)
def _shared_fields(method: str, host: str, headers: Headers, length: int) -> bytes:
    target = (":method", method), (":scheme", "https"), (":authority", host)
    return _unindexed(*target, *headers, ("content-length", str(length)))


def _unindexed(*fields: tuple[str, str]) -> bytes:
    marked = [hpack.NeverIndexedHeaderTuple(name.lower(), value) for name, value in fields]
    return hpack.Encoder().encode(marked, huffman=False)
