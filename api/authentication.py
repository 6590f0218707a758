"""How a request proves who sent it, and what that user may then do."""

from typing import TYPE_CHECKING

from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from api.access import is_administrator
from api.tokens import bearer_secret, user_for

if TYPE_CHECKING:  # That module loads this one, through the settings.
    from rest_framework.views import APIView


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        if (secret := bearer_secret(request.headers.get("Authorization", ""))) is None:
            return None
        if user := user_for(secret):
            return user, None
        raise AuthenticationFailed("This token is unknown, revoked or expired.")

    def authenticate_header(self, request: Request) -> str:
        return 'Bearer realm="berthline"'


class ReadOrAdminister(BasePermission):
    message = "Only an administrator may change this."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if request.method in SAFE_METHODS:
            return request.user.is_authenticated
        return is_administrator(request.user)
