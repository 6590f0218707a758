from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import CookieMiddleware
from django.urls import path, re_path

from dashboard.consumers import LiveFeed

application = CookieMiddleware(
    URLRouter([path("ws/live/", LiveFeed.as_asgi()), re_path("", WebsocketDenier.as_asgi())])
)
