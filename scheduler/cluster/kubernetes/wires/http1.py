"""HTTP/1.1, which carries one request at a time."""

import math
from functools import lru_cache

import httptools

from scheduler.cluster.kubernetes.wires.exchange import Exchange, Headers, Reply


class Http1:
    """The `on_` methods are httptools'."""

    width = 1
    send_by = math.inf

    def __init__(self) -> None:
        self.is_spent = False
        self._parser = httptools.HttpResponseParser(self)
        self._exchange: Exchange | None = None
        self._reply = Reply()
        self._ends_at_close = True  # The reply has neither a length nor chunks.
        self._output = b""

    @property
    def has_room(self) -> bool:
        return self._exchange is None

    def begin(self, exchange: Exchange) -> None:
        self._exchange, self._reply, message = exchange, Reply(), exchange.message
        head = (
            f"{message.method} {message.path} HTTP/1.1\r\nHost: {message.host}\r\n"
            f"{_lines(message.headers)}Content-Length: {len(message.body)}\r\n\r\n"
        )
        self._output = head.encode() + message.body

    def take_output(self) -> bytes:
        output, self._output = self._output, b""
        return output

    def receive(self, data: bytes) -> None:
        if self._exchange:
            self._exchange.count(len(data))
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            raise ConnectionError(f"the answer is not HTTP: {error}") from error

    def receive_close(self) -> None:
        if self._ends_at_close:
            self._deliver()

    def fail_all(self, error: OSError) -> None:
        if self._exchange:
            self._exchange.fail(error)

    def on_message_begin(self) -> None:
        self._reply, self._ends_at_close = Reply(), True
        if not self._exchange:
            self.is_spent = True  # The next request would take this for its own answer.

    def on_header(self, name: bytes, value: bytes) -> None:
        match name.lower():
            case b"retry-after":
                self._reply.retry_after = value.decode("latin-1")
            case b"content-length" | b"transfer-encoding":
                self._ends_at_close = False

    def on_headers_complete(self) -> None:
        self._reply.status = self._parser.get_status_code()

    def on_body(self, body: bytes) -> None:
        self._reply.body += body

    def on_message_complete(self) -> None:
        if self._deliver() and not self._parser.should_keep_alive():
            self.is_spent = True

    def _deliver(self) -> bool:
        """Returns whether the reply is a final one, and was asked for."""
        if self._reply.status < 200 or not self._exchange:
            return False
        exchange, self._exchange = self._exchange, None
        exchange.reply = self._reply
        exchange.deliver()
        return True


@lru_cache(maxsize=8)
def _lines(headers: Headers) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in headers)
