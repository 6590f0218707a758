import asyncio
import json
from unittest.mock import AsyncMock

import pytest
from asgiref.sync import sync_to_async
from channels.layers import get_channel_layer
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import OperationalError
from django.utils import timezone

from api.auth import tokens
from api.models import Role, Token
from dashboard import consumers
from scheduler.runtime.broadcaster import GROUP
from tests.support.web.sockets import ending, in_a_loop, socket

SITE = "http://localhost:9080"
CHANGE = {"type": "changed", "topics": ["tasks"], "sequence": 7}
SIGNED_OUT = {"type": "websocket.close", "code": consumers.SIGNED_OUT}

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def credentials(admin_client, admin_user, settings):
    name, secret = settings.SESSION_COOKIE_NAME, tokens.new_secret()
    tokens.provision(admin_user, secret)
    return {
        "session": {"cookie": f"{name}={admin_client.cookies[name].value}"},
        "token": {"authorization": f"Bearer {secret}"},
        "stale session": {"cookie": f"{name}={'x' * 32}"},
        "wrong token": {"authorization": "Bearer wrong"},
        "none": {},
    }


@pytest.fixture
def fast_heartbeat(monkeypatch):
    monkeypatch.setattr(consumers, "HEARTBEAT_SECONDS", 0.01)


@pytest.mark.parametrize(
    ("who", "origin", "answer"),
    [
        ("session", SITE, "accept"),
        ("session", "https://queues.example.org", "accept"),
        ("token", SITE, "accept"),
        ("token", None, "accept"),
        ("none", SITE, "close"),
        ("stale session", SITE, "close"),
        ("wrong token", SITE, "close"),
        ("session", "http://localhost:3000", "close"),
        ("session", "https://other.example.org", "close"),
        ("session", "null", "close"),
        ("token", "https://other.example.org", "close"),
    ],
)
@in_a_loop
async def test_who_is_let_in(credentials, settings, who, origin, answer):
    settings.ALLOWED_HOSTS = ["*"]
    settings.CSRF_TRUSTED_ORIGINS = ["https://queues.example.org"]
    async with socket(**credentials[who], **({"origin": origin} if origin else {})) as heard:
        assert (await heard())["type"] == f"websocket.{answer}"


@in_a_loop
async def test_a_name_that_pages_refuse_is_refused(credentials):
    async with socket(**credentials["token"], host="other.example.org") as heard:
        assert (await heard())["type"] == "websocket.close"


@in_a_loop
async def test_another_path_is_refused(credentials):
    async with socket("/ws/other/", **credentials["token"]) as heard:
        assert (await heard())["type"] == "websocket.close"


@in_a_loop
async def test_changes_are_forwarded_until_the_socket_closes(credentials):
    async with socket(**credentials["session"]) as heard:
        await heard()
        await get_channel_layer().group_send(GROUP, CHANGE)
        assert json.loads((await heard())["text"]) == CHANGE
    assert not get_channel_layer().groups.get(GROUP)


@pytest.mark.parametrize("failing", ["websocket.accept", "websocket.send"])
@in_a_loop
async def test_a_client_that_vanishes_leaves_nothing_behind(credentials, fast_heartbeat, failing):
    token = credentials["token"]["authorization"].encode()
    headers = [(b"host", b"localhost"), (b"authorization", token)]
    incoming = asyncio.Queue()
    incoming.put_nowait({"type": "websocket.connect"})

    async def send(message):
        if message["type"] == failing:
            raise ConnectionResetError

    feed = consumers.LiveFeed()
    with pytest.raises(ConnectionResetError):
        await feed({"type": "websocket", "headers": headers}, incoming.get, send)
    await asyncio.wait([feed.heartbeat_task], timeout=20)
    assert feed.heartbeat_task.cancelled()
    assert not get_channel_layer().groups.get(GROUP)


@pytest.mark.parametrize(
    ("check", "code"),
    [(False, consumers.SIGNED_OUT), (OperationalError(), consumers.SERVER_ERROR)],
    ids=["signed out", "database down"],
)
@pytest.mark.parametrize("client_has_gone", [False, True])
@in_a_loop
async def test_closing_is_the_last_message_and_does_not_fail(
    fast_heartbeat, check, code, client_has_gone
):
    incoming, sent = asyncio.Queue(), asyncio.Queue()
    incoming.put_nowait({"type": "websocket.connect"})

    async def send(message):
        sent.put_nowait(message)
        if client_has_gone and message["type"] == "websocket.close":
            raise ConnectionResetError

    feed = consumers.LiveFeed()
    feed.may_listen = AsyncMock(side_effect=[True, check])
    scope = {"type": "websocket", "headers": [(b"host", b"localhost")]}
    serving = asyncio.create_task(feed(scope, incoming.get, send))
    assert (await sent.get())["type"] == "websocket.accept"
    await feed.heartbeat_task
    await feed.changed(CHANGE)
    incoming.put_nowait({"type": "websocket.disconnect", "code": code})
    await serving

    assert sent.get_nowait() == {"type": "websocket.close", "code": code}
    assert sent.empty()


@in_a_loop
async def test_a_quiet_feed_beats_until_its_user_signs_out(
    credentials, admin_client, fast_heartbeat
):
    async with socket(**credentials["session"]) as heard:
        await heard()
        assert json.loads((await heard())["text"]) == {"type": "heartbeat"}
        await sync_to_async(admin_client.logout)()
        assert await ending(heard) == SIGNED_OUT


@pytest.mark.parametrize(
    ("who", "end"),
    [
        ("token", lambda: Token.objects.all().adelete()),
        ("token", lambda: Token.objects.aupdate(expires=timezone.now())),
        ("session", lambda: Session.objects.aupdate(expire_date=timezone.now())),
        ("token", lambda: Role.objects.all().adelete()),
        ("session", lambda: Role.objects.all().adelete()),
    ],
    ids=["revoked", "expired", "login expired", "token with no role", "login with no role"],
)
@in_a_loop
async def test_a_feed_ends_with_its_readers_rights(
    credentials, admin_user, fast_heartbeat, who, end
):
    await admin_user.roles.acreate(queue="root.ml")
    await User.objects.aupdate(is_superuser=False)
    async with socket(**credentials[who]) as heard:
        assert (await heard())["type"] == "websocket.accept"
        await end()
        assert await ending(heard) == SIGNED_OUT
    async with socket(**credentials[who]) as heard:
        assert (await heard())["type"] == "websocket.close"
