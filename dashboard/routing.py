from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import CookieMiddleware
from django.urls import path, re_path

from dashboard.consumers import LiveFeed

# Channels routes with Django's `path`, whose stubs know only of HTTP views.
_routes = [
    path("ws/live/", LiveFeed.as_asgi()),  # type: ignore[arg-type]
    re_path("", WebsocketDenier.as_asgi()),  # type: ignore[arg-type]
]
application = CookieMiddleware(URLRouter(_routes))  # type: ignore[arg-type]
