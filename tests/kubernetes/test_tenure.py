"""No write leaves after its tenure, or lands after the Lease could have passed on."""

import asyncio
import re
import socket
import time

import pytest
from msgspec.structs import replace

from scheduler.cluster.kubernetes import LeaseTimings
from scheduler.cluster.kubernetes.api import NO_ANSWER, NOT_SENT
from scheduler.cluster.kubernetes.tenure import Tenure
from tests.kubernetes.driver import bind, pod
from tests.kubernetes.proxy import BINDS
from tests.kubernetes.test_wires import FINE, WRITE, serving
from tests.support.waiting import until


@pytest.mark.parametrize("left", [-20, -1, 0.5, 10, 3600])
def test_a_permit_ends_within_the_tenure_and_its_write_within_the_lease(left):
    ends = time.monotonic() + left
    send_by, seconds = Tenure(ends, ends + 5).permit(30)
    assert send_by <= ends
    assert send_by + seconds <= ends + 5.001
    assert 0 <= seconds <= 30
    assert (send_by > ends - left) == (left > 0)


def test_the_server_is_told_to_give_up_before_the_lease_expires(proxy, start):
    leader = start(timings=LeaseTimings(20, 19, 0.5)).synced()
    leader.carry_out(bind(leader.create(pod("a"))))
    line = until(lambda: proxy.seen(BINDS))[0]
    assert 0 < float(re.search(r"timeout=([\d.]+)s", line)[1]) < 20


@pytest.mark.parametrize("by_proxy", [False, True])
def test_a_write_frozen_while_it_waits_for_a_connection_is_not_sent(by_proxy):
    async def play():
        async with serving() as (server, api):
            if by_proxy:
                server.current = replace(server.current, proxy=server.current.server)
            asyncio.get_running_loop().call_soon(time.sleep, 0.2)
            late = await api.send(replace(WRITE, send_by=time.monotonic() + 0.1), 20)
            assert await api.send(WRITE, 20) == FINE
            return late.status, len(server.requests)

    assert asyncio.run(play()) == (NOT_SENT, 1)


def test_an_abandoned_write_is_not_delivered_when_the_network_heals():
    """A listener that reads nothing leaves the write in our own kernel, as a cut network does."""

    async def abandon(port):
        async with serving() as (server, api):
            server.current = replace(server.current, server=f"http://127.0.0.1:{port}")
            return await api.send(replace(WRITE, body="x" * 20_000), 0.5)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        assert asyncio.run(abandon(listener.getsockname()[1])).status == NO_ANSWER
        peer, _ = listener.accept()
    with peer, peer.makefile("rb") as stream, pytest.raises(ConnectionResetError):
        stream.read()
