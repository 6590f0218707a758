"""A proxy in front of the real API server, which injects failures that the server cannot."""

import asyncio
import base64
import json
import re
import ssl
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import aiohttp
import trustme
from aiohttp import web
from yarl import URL

from scheduler.cluster.kubernetes.event_loop_thread import EventLoopThread
from tests.support.processes import free_port

BINDS = "POST .*/binding"
ADMITS = r"PATCH .*/pods/\w+\?"
EVICTIONS = "POST .*/eviction"
# Succeeded pods, and those that are marked for eviction, have watches of their own.
_UNFINISHED = r"(?=.*status\.phase%21%3DFailed)"
LIST_PODS = rf"GET /api/v1/pods\?{_UNFINISHED}limit"
WATCH_PODS = rf"GET /api/v1/pods\?{_UNFINISHED}watch"
WATCH_NODES = r"GET /api/v1/nodes\?watch"


@dataclass
class Rule:
    pattern: str
    action: object
    times: float
    hits: int = 0

    def lift(self):
        self.times = 0


class Proxy:
    """Patterns are searched for in lines such as `GET /api/v1/pods?limit=500`.

    `cluster` is its entry for a kubeconfig, with TLS. At `url` it has none.
    """

    def __init__(self, kube):
        self._kube, self._authority = kube, trustme.CA()
        self._port, self._secure_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        trusted = base64.b64encode(self._authority.cert_pem.bytes()).decode()
        self.cluster = {
            "server": f"https://127.0.0.1:{self._secure_port}",
            "certificate-authority-data": trusted,
        }
        self._lines, self._rules, self._watches = [], [], set()
        self._listening = threading.Event()
        self._thread = EventLoopThread("proxy", self._serve)

    def intercept(self, pattern, action, times=float("inf")):
        """Have `action(request, forward)` answer. The earliest rule that has turns left wins."""
        self._rules.append(rule := Rule(pattern, action, times))
        return rule

    def seen(self, pattern):
        return [line for line in self._lines if re.search(pattern, line)]

    def cut_watches(self):
        self._thread.call(lambda: [watch.abort() for watch in self._watches])

    @contextmanager
    def serving(self):
        self._thread.start()
        assert self._listening.wait(10)
        try:
            yield self
        finally:
            self._thread.stop(10)

    async def _serve(self, stopping):
        tls = ssl.create_default_context(cafile=self._kube.ca_file)
        connector = aiohttp.TCPConnector(ssl=tls, limit=0)
        async with aiohttp.ClientSession(connector=connector) as self._session:
            server = web.Server(self._handle, handler_cancellation=True, access_log=None)
            runner = web.ServerRunner(server, shutdown_timeout=0.01)
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", self._port).start()
            own_tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            self._authority.issue_cert("127.0.0.1").configure_cert(own_tls)
            await web.TCPSite(runner, "127.0.0.1", self._secure_port, ssl_context=own_tls).start()
            self._listening.set()
            await stopping.wait()
            await runner.cleanup()

    async def _handle(self, request):
        await request.read()
        self._lines.append(line := f"{request.method} {request.raw_path}")
        for rule in self._rules:
            if rule.hits < rule.times and re.search(rule.pattern, line):
                rule.hits += 1
                return await rule.action(request, self._forward)
        return await self._forward(request)

    async def _forward(self, request, **replaced):
        headers = {**request.headers, **replaced}
        url = URL(self._kube.url + request.raw_path, encoded=True)
        options = {"data": await request.read(), "headers": headers}
        async with self._session.request(request.method, url, **options) as upstream:
            head = {"status": upstream.status, "headers": {"Content-Type": upstream.content_type}}
            if "watch" not in request.query:
                return web.Response(body=await upstream.read(), **head)
            self._watches.add(transport := request.transport)
            try:
                response = web.StreamResponse(**head)
                await response.prepare(request)
                async for chunk in upstream.content.iter_any():
                    await response.write(chunk)
                return response
            finally:
                self._watches.discard(transport)


def answer(status, text="", **headers):
    async def action(request, forward):
        return web.Response(status=status, text=text, headers=headers)

    return action


async def lose_request(request, forward):
    request.transport.abort()
    return web.Response()


async def lose_answer(request, forward):
    await forward(request)
    return await lose_request(request, forward)


class Hold:
    """Keeps requests from the server until it is released. The action `then` may answer instead."""

    def __init__(self, then=None):
        self._then = then
        self._released = threading.Event()
        self.release = self._released.set
        self.statuses = []

    async def __call__(self, request, forward):
        while not self._released.is_set():
            await asyncio.sleep(0.01)
        response = await (self._then(request, forward) if self._then else forward(request))
        self.statuses.append(response.status)
        return response


class Straggler(Hold):
    """Hangs up on the client, and yet passes its request on once it is released."""

    async def __call__(self, request, forward):
        self._passing = asyncio.create_task(super().__call__(request, forward))
        return await lose_request(request, forward)


def answer_instead(status):
    """The write lands, but the answer says otherwise, as a load balancer's may."""

    async def action(request, forward):
        await forward(request)
        return web.Response(status=status)

    return action


def slow_answer(seconds):
    async def action(request, forward):
        response = await forward(request)
        await asyncio.sleep(seconds)
        return response

    return action


async def silence(request, forward):
    """A watch that opens, and then neither says anything nor ends: a dead connection."""
    await web.StreamResponse().prepare(request)
    await asyncio.Event().wait()


async def stand_still(request, forward):
    """A watch that has no events and ends on time, as on a server whose cache is stuck."""
    await (response := web.StreamResponse()).prepare(request)
    await asyncio.sleep(int(request.query["timeoutSeconds"]))
    return response


def stream(*changes, tail=""):
    lines = [json.dumps({"type": kind, "object": body}) + "\n" for kind, body in changes]
    return answer(200, "".join(lines) + tail)


def unless_dry_run(action):
    """Passes the dry run of an eviction on, and gives the real one to `action`."""

    async def choose(request, forward):
        if (await request.json())["deleteOptions"]["dryRun"]:
            return await forward(request)
        return await action(request, forward)

    return choose
