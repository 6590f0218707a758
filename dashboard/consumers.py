"""The WebSocket that tells pages which topics have changed. It never carries the data."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host

from api.auth import tokens
from api.auth.access import Scope
from scheduler.runtime.broadcaster import GROUP
from scheduler.services.health import redis_problem

HEARTBEAT_SECONDS = 4.0
# Close codes.
SERVER_ERROR = 1011
SIGNED_OUT = 4401

Send = Callable[[Mapping[str, object]], Awaitable[None]]

log = logging.getLogger(__name__)


class LiveFeed(AsyncJsonWebsocketConsumer):
    heartbeat_task: asyncio.Task[None] | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        from redis import RedisError  # Imported here because it slows start-up.

        send = _until_closed(send)
        # Check Redis first. The channel layer leaks a queue for each failed subscription, and open
        # pages retry without end.
        if await asyncio.to_thread(redis_problem):
            await _reject_as_unavailable(send)
            return
        try:
            await super().__call__(scope, receive, send)
        except (DatabaseError, RedisError):  # These can escape only from the handshake.
            await _reject_as_unavailable(send)
        finally:
            # Channels never calls `disconnect` if a send finds that the client has gone.
            if self.heartbeat_task:
                self.heartbeat_task.cancel()
                with suppress(RedisError):
                    await self.channel_layer.group_discard(GROUP, self.channel_name)

    async def connect(self) -> None:
        if not (self.is_allowed_host() and self.is_allowed_origin() and await self.may_listen()):
            await self.close()
            return
        self.heartbeat_task = asyncio.create_task(self.send_heartbeats())
        await self.channel_layer.group_add(GROUP, self.channel_name)
        await self.accept()

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: object
    ) -> None:
        """Ignores whatever the client sends."""

    async def changed(self, message: Mapping[str, object]) -> None:
        await self.send_json(message)

    async def heartbeat(self, message: Mapping[str, object]) -> None:
        await self.send_json(message)

    async def send_heartbeats(self) -> None:
        try:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            while await self.may_listen():
                # A membership of the in-memory layer lapses after a day unless it is renewed.
                await self.channel_layer.group_add(GROUP, self.channel_name)
                # Heartbeats go through the channel layer, so they stop when changes cannot arrive.
                await self.channel_layer.send(self.channel_name, {"type": "heartbeat"})
                await asyncio.sleep(HEARTBEAT_SECONDS)
        except Exception as error:
            log.warning("Closing a live feed: %r", error)
            await self.close(SERVER_ERROR)
        else:
            await self.close(SIGNED_OUT)

    def header(self, name: bytes) -> str:
        return dict(self.scope["headers"]).get(name, b"").decode("latin-1")

    def is_allowed_host(self) -> bool:
        host, _port = split_domain_port(self.header(b"host"))
        return validate_host(host, settings.ALLOWED_HOSTS)

    def is_allowed_origin(self) -> bool:
        # Browsers always name an origin. Channels' own check compares it with ALLOWED_HOSTS,
        # which lets in every port of a host, and every site when that setting is "*".
        origin = self.header(b"origin")
        host = self.header(b"host")
        return origin in ("", f"http://{host}", f"https://{host}", *settings.CSRF_TRUSTED_ORIGINS)

    @database_sync_to_async
    def may_listen(self) -> bool:
        """Checks the database each time, so that revoking access also ends an open feed."""
        if tokens.is_offered(authorization := self.header(b"authorization")):
            secret = tokens.bearer_secret(authorization)
            user = tokens.user_for(secret) if secret else None
            return bool(user and Scope.of(user).visible)
        request = HttpRequest()
        key = self.scope["cookies"].get(settings.SESSION_COOKIE_NAME)
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
        return bool(Scope.of(get_user(request)).visible)


def _until_closed(send: Send) -> Send:
    """Makes it safe to close the socket at any moment, as the heartbeat task does."""
    closed = False

    async def send_unless_closed(message: Mapping[str, object]) -> None:
        nonlocal closed
        if closed:  # A change may still be on its way, and the server would raise an error for it.
            return
        if message["type"] == "websocket.close":
            closed = True
            with suppress(OSError):  # An ASGI server raises this if the client has already gone.
                await send(message)
        else:
            await send(message)

    return send_unless_closed


async def _reject_as_unavailable(send: Send) -> None:
    """Answers 503. Closing the socket would answer 403, which tells a script not to retry."""
    status = HTTPStatus.SERVICE_UNAVAILABLE.value
    await send({"type": "websocket.http.response.start", "status": status, "headers": []})
    await send({"type": "websocket.http.response.body", "body": b""})
