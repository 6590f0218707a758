"""A coroutine on a thread and an event loop of its own."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress

import uvloop


class Background:
    """Runs `main`, which is to return soon after the event that it is given is set."""

    def __init__(self, name: str, main: Callable[[asyncio.Event], Awaitable[None]]) -> None:
        self._main = main
        self._loop = uvloop.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def call(self, callback: Callable[[], object]) -> None:
        """From any thread, have `callback` run on this one, unless it has ended."""
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(callback)

    def stop(self, timeout: float) -> None:
        self.call(self._stopping.set)
        if self._thread.ident is None:
            self._loop.close()
        else:
            self._thread.join(timeout)

    def _run(self) -> None:
        async def main() -> None:
            await self._main(self._stopping)

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(main())
