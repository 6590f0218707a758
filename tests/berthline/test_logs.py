"""Which errors of libraries reach a server's log."""

import asyncio
import logging
import select
import socket
import warnings
from contextlib import suppress

import pytest
import uvloop

from berthline import logs
from tests.support.kubernetes.scripted import CLIENT_TLS, SERVER_TLS


@pytest.fixture
def logged(monkeypatch):
    """The records that pass the filters. The process's own logging is left as it was."""
    records, handler = [], logging.Handler()
    handler.emit = records.append
    names = "api", "berthline", "dashboard", "scheduler", "django.request"
    levels = {name: logging.getLogger(name).level for name in names}
    with monkeypatch.context() as patch, warnings.catch_warnings():
        patch.setattr(logging.root, "handlers", [handler])
        logs.configure("info")
    logging.root.addHandler(handler)
    yield records
    logging.root.removeHandler(handler)
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


def test_a_connection_that_is_cancelled_as_its_handshake_ends_logs_nothing(logged):
    def accept(listener):
        with suppress(OSError):
            SERVER_TLS.wrap_socket(listener.accept()[0], server_side=True).close()

    async def play(listener):
        loop = asyncio.get_running_loop()
        accepting = loop.run_in_executor(None, accept, listener)
        client = socket.create_connection(listener.getsockname())
        connecting = asyncio.create_task(
            loop.create_connection(
                asyncio.Protocol, sock=client, ssl=CLIENT_TLS, server_hostname="127.0.0.1"
            )
        )
        for _ in range(2):  # The ClientHello is sent on the second turn of the event loop.
            await asyncio.sleep(0)
        # This blocks the event loop, so that the answer and the cancellation arrive together.
        assert select.select([client], [], [], 20)[0]
        connecting.cancel()
        await asyncio.wait([connecting, accepting])

    with socket.create_server(("127.0.0.1", 0)) as listener:
        uvloop.run(play(listener))

    assert logged == []


def test_any_other_error_in_a_tls_connection_keeps_its_traceback(logged):
    error = RuntimeError("A bug")
    logging.getLogger("asyncio").error("Fatal error on SSL protocol", exc_info=error)
    assert [record.exc_info[1] for record in logged] == [error]
