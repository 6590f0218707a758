"""Which connection takes the next write, and when another is opened."""

import asyncio
import time
from collections import deque
from functools import partial

from yarl import URL

from scheduler.cluster.kubernetes.credentials import Credentials
from scheduler.cluster.kubernetes.wires.exchange import Message, NotSentError, Reply
from scheduler.cluster.kubernetes.wires.wire import Route, Wire

CONNECT_SECONDS = 4.0
HANDSHAKES = 8  # At a time. Hundreds would hold a burst's first request back by over a second.


class Wires:
    """The connections to the API server, for use on one event loop."""

    def __init__(self) -> None:
        self._idle: list[Wire] = []  # Each once for every exchange that it has room for.
        self._handshakes = 0
        self._line: deque[asyncio.Future[None]] = deque()  # Waiting for a wire, or to open one.

    async def exchange(
        self, credentials: Credentials, message: Message, timeout: float, *, again: bool = True
    ) -> Reply:
        """Raises `OSError` if no whole answer comes, and `NotSentError` if that leaves no doubt."""
        deadline = time.monotonic() + timeout
        try:
            wire = await self.take(credentials, min(timeout, CONNECT_SECONDS))
        except OSError as error:
            raise NotSentError(str(error) or "no connection in time") from error
        try:
            return await wire.exchange(message, deadline - time.monotonic())
        except NotSentError:
            if not again:
                raise
        finally:
            self.give_back(wire)
        # A healthy server sheds connections now and then, which is no cause to back off.
        return await self.exchange(credentials, message, deadline - time.monotonic(), again=False)

    async def take(self, credentials: Credentials, timeout: float) -> Wire:
        """Raises `OSError` if no connection can be made."""
        route = credentials.server, credentials.server_name, credentials.tls_for_writes
        if wire := self._reuse(route):
            return wire
        async with asyncio.timeout(timeout):
            overtaken = False
            while self._handshakes >= HANDSHAKES:
                await self._await_turn(at_front=overtaken)
                if wire := self._reuse(route):
                    return wire
                overtaken = True
            self._handshakes += 1
            try:
                wire = await _connect(route)
                for _ in range(wire.width - 1):
                    self.give_back(wire)
                return wire
            finally:
                self._handshakes -= 1
                self._call_next()

    def give_back(self, wire: Wire) -> None:
        self._idle.append(wire)
        self._call_next()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _await_turn(self, *, at_front: bool) -> None:
        turn = asyncio.get_running_loop().create_future()
        (self._line.appendleft if at_front else self._line.append)(turn)
        try:
            await turn
        except asyncio.CancelledError:
            self._call_next()  # It may just have been called, and the turn would be lost.
            raise

    def _call_next(self) -> None:
        while self._line:
            if not (turn := self._line.popleft()).cancelled():
                turn.set_result(None)
                return

    def _reuse(self, route: Route) -> Wire | None:
        while self._idle:
            if not (wire := self._idle.pop()).is_reusable or wire.route != route:
                wire.retire()
            elif not wire.is_full:  # Or the server has narrowed it.
                return wire
        return None


async def _connect(route: Route) -> Wire:
    server, name, tls = route
    url = URL(server)
    secure = url.scheme == "https"
    _, wire = await asyncio.get_running_loop().create_connection(
        partial(Wire, route),
        url.raw_host or "",
        url.port or 0,
        ssl=tls if secure else None,
        server_hostname=name if secure else None,
    )
    return wire
