"""A request and its reply, and what a version of HTTP must do to carry them."""

import asyncio
from typing import Protocol

from msgspec import Struct, field

LARGEST_ANSWER = 2**24  # In bytes. A write is answered with one object, of a few MiB at most.
TOO_LATE = "the Lease was not renewed in time"

Headers = tuple[tuple[str, str], ...]


class NotSentError(ConnectionError):
    """The server has certainly not acted on the request."""


class Message(Struct, frozen=True, gc=False):
    method: str
    host: str
    path: str
    headers: Headers
    body: bytes
    send_by: float  # Monotonic.


class Reply(Struct, gc=False):
    status: int = 0  # Known once the head is whole.
    body: bytearray = field(default_factory=bytearray)
    retry_after: str = ""


class Exchange(Struct):
    message: Message
    awaited: asyncio.Future[Reply]
    reply: Reply = field(default_factory=Reply)
    received: int = 0

    def count(self, size: int) -> None:
        self.received += size
        if self.received > LARGEST_ANSWER:
            raise ConnectionError("the answer is too long")

    def deliver(self) -> None:
        if not self.awaited.done():
            self.awaited.set_result(self.reply)

    def fail(self, error: OSError) -> None:
        if not self.awaited.done():
            self.awaited.set_exception(error)


class Dialect(Protocol):
    """The state of one connection, with no I/O."""

    width: int  # How many exchanges it carries at a time.
    is_spent: bool  # It may end the exchanges that it has begun, but will begin no more.

    @property
    def has_room(self) -> bool: ...

    @property
    def send_by(self) -> float:
        """The earliest of the messages that it has had to hold back in part."""

    def begin(self, exchange: Exchange) -> None: ...

    def take_output(self) -> bytes: ...

    def receive(self, data: bytes) -> None:
        """Raises `ConnectionError` if nothing more from the server can be trusted."""

    def receive_close(self) -> None: ...

    def fail_all(self, error: OSError) -> None: ...
